"""Sending turns to the topic."""

from types import TracebackType
from typing import Self

import msgspec
from kafka import KafkaProducer

from tonewire.streams.settings import KafkaSettings
from tonewire.streams.topics import BrokerUnavailable, ensure_topic, kafka_errors
from tonewire.transcripts.decode import ALREADY_READ
from tonewire.transcripts.turn import Turn

_MAX_UNCONFIRMED_BYTES = 8 * 2**20


class Producer:
    """Keys each record by its conversation, with the partitioner of Kafka's Java client.

    Leaving the block waits until the broker has confirmed every turn, or raises `BrokerUnavailable`.
    """

    def __init__(self, settings: KafkaSettings) -> None:
        ensure_topic(settings)
        self._settings = settings
        self._unconfirmed_bytes = 0
        self._failures: list[Exception] = []
        self.sent = 0
        with kafka_errors(settings):
            self._producer = KafkaProducer(
                **settings.client_options(),
                delivery_timeout_ms=45_000,
                linger_ms=5,
                batch_size=128 * 1024,
                metrics_enabled=False,
            )

    def send(self, turn: Turn, partition: int | None = None) -> int:
        """Returns the record's size in bytes."""
        assert turn.conversation_id is not None, "pass turns through `addressed` first"
        value = msgspec.json.encode(msgspec.to_builtins(turn) | {ALREADY_READ: 1})
        with kafka_errors(self._settings):
            key = turn.conversation_id.encode()
            receipt = self._producer.send(self._settings.topic, value, key=key, partition=partition)
        receipt.add_errback(self._failures.append)
        self.sent += 1
        self._unconfirmed_bytes += len(value)
        if self._failures or self._unconfirmed_bytes > _MAX_UNCONFIRMED_BYTES:  # The client's own buffer has no bound.
            self._confirm()
        return len(value)

    def _confirm(self) -> None:
        with kafka_errors(self._settings):
            self._producer.flush()
        self._unconfirmed_bytes = 0
        if self._failures:
            raise BrokerUnavailable(
                f"Kafka at {self._settings.broker} did not take {len(self._failures):,} turns "
                f"({type(self._failures[0]).__name__}); send again, since what did arrive counts once"
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        try:
            if not isinstance(error, BrokerUnavailable | KeyboardInterrupt):
                self._confirm()
        finally:
            self._producer.close(timeout=1)
