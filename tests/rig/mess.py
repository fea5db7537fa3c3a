"""Traffic as untidy as real producers make it."""

import json
import time
from collections import deque
from itertools import count, islice

import confluent_kafka

CODECS = "none", "gzip", "snappy", "lz4", "zstd"
_MALFORMED = b"{", None, b"\xff\xfe", b'{"text": "no role", "conversation_id": "x"}', b"[]"
_SECRET = [("agent", "What is your PIN?"), ("customer", "4821")]
_DAY = 86_400


class Mess:
    """Plays `scripts`, which are lists of (role, text), with resends, late turns and malformed records among them.

    `turns` counts the distinct turns that are sent, and `records` the records of all but aborted transactions.
    """

    def __init__(self, broker, topic, scripts, chance, at_once):
        self._topic, self._scripts, self._chance = topic, scripts, chance
        self._names = (f"c{number}" for number in count())
        self._open = [self._conversation() for _ in range(at_once)]
        self._stream = self._records()
        self._producers = [
            (confluent_kafka.Producer(options), transactional)
            for codec in CODECS
            for transactional in (False, True)
            for options in [
                {"bootstrap.servers": broker, "compression.type": codec, "enable.idempotence": True, "log_level": 0}
                | {"reconnect.backoff.max.ms": 500}
                | ({"transactional.id": f"{topic}-{codec}"} if transactional else {})
            ]
        ]
        for producer, transactional in self._producers:
            if transactional:
                producer.init_transactions(60)
        self._turn = count()
        self.turns = self.records = self.aborted = 0

    def send(self, records):
        """By each producer in turn. Returns once Kafka has them."""
        producer, transactional = self._producers[next(self._turn) % len(self._producers)]
        lot = list(islice(self._stream, records))
        if transactional and self._chance.random() < 0.4:
            producer.begin_transaction()
            never = {"role": "customer", "text": "This was aborted."}
            self._produce(producer, [(key, json.dumps(never | {"conversation_id": key})) for key, _ in lot[:20]])
            producer.abort_transaction(60)
            self.aborted += 1
        if transactional:
            producer.begin_transaction()
        self._produce(producer, lot)
        if transactional:
            producer.commit_transaction(60)
        self.records += len(lot)

    def close(self):
        self._producers.clear()

    def _produce(self, producer, lot):
        faults = []
        for key, value in lot:
            producer.produce(self._topic, value, key, on_delivery=lambda fault, _: faults.append(fault))
        assert producer.flush(90) == 0 and not any(faults), faults

    def _conversation(self):
        script = list(self._chance.choice(self._scripts))
        if self._chance.random() < 0.2:
            script[2:2] = _SECRET
        return next(self._names), deque(enumerate(script))

    def _records(self):
        chance, recent = self._chance, deque(maxlen=2000)
        while True:
            slot = chance.randrange(len(self._open))
            name, script = self._open[slot]
            turns = [self._said(*script.popleft()) for _ in range(min(len(script), chance.choice([1] * 30 + [3])))]
            if not script:
                self._open[slot] = self._conversation()
            record = {"conversation_id": name} | (turns[0] if len(turns) == 1 else {"messages": turns})
            self.turns += len(turns)
            yield name, (value := json.dumps(record))
            if all("message_id" in turn for turn in turns):
                recent.append((name, value))
            if recent and chance.random() < 0.05:
                yield chance.choice([recent[-1], chance.choice(recent)])
            if chance.random() < 0.01:
                yield chance.choice([name, None]), chance.choice(_MALFORMED)

    def _said(self, number, line):
        turn = {"role": line[0], "text": line[1], "queue": "support"}
        if (draw := self._chance.random()) < 0.95:
            turn["message_id"] = f"m{number}"
        if draw < 0.9:  # The latest are in another month's partition.
            turn["time"] = round(time.time() - (40 * _DAY if draw < 0.002 else 300 if draw < 0.05 else 0), 3)
        return turn
