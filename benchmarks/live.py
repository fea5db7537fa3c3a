"""A contact centre's traffic for a live worker, and what the worker makes of it."""

import argparse
import random
import sys
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import count, islice
from pathlib import Path
from subprocess import Popen

import confluent_kafka
import msgspec
import psutil
import rich
from rich.table import Table

from benchmarks.sets import find_sets
from tests.rig.broker import apache_kafka
from tests.rig.pipeline import Pipeline, metrics
from tonewire.transcripts import read_turns

Script = Sequence[tuple[str, str]]
Said = tuple[str, int, tuple[str, str]]
"""The conversation, the turn's number in it, and its role and text."""
Rows = Iterator[tuple[str, str, str, bool]]
"""What was measured, its figure, the target and whether that was met."""


def read_scripts(files: Iterable[Path]) -> list[Script]:
    scripts: dict[tuple[Path, str | None], list[tuple[str, str]]] = {}
    for file in files:
        for turn in read_turns(file):
            scripts.setdefault((file, turn.conversation_id), []).append((turn.role, turn.text))
    return list(scripts.values())


def centre(scripts: Sequence[Script], at_once: int) -> Iterator[Said]:
    """Endless. Each call gives the same texts in the same order, in conversations of its own."""
    chance = random.Random(0)

    def line() -> Iterator[Said]:
        while True:
            name = str(uuid.uuid4())  # Names in sequence would lie together in the tables, and be cheaper to look up.
            yield from ((name, *turn) for turn in enumerate(chance.choice(scripts)))

    lines = [line() for _ in range(at_once)]
    while True:
        yield next(chance.choice(lines))


class Feed:
    def __init__(self, pipeline: Pipeline) -> None:
        self._topic, self._options = pipeline.name, {"bootstrap.servers": pipeline.broker, "log_level": 0}

    def backlog(self, turns: Iterable[Said], workers: Sequence[Popen]) -> tuple[float, int]:
        """Hands them over at once, as one transaction. Returns the seconds until they are stored, and their number."""
        options = {"transactional.id": self._topic, "transaction.timeout.ms": 900_000}
        with confluent_kafka.Producer(self._options | options) as producer:
            producer.init_transactions()
            producer.begin_transaction()
            sent, before, turns = 0, sum(map(stored, workers)), iter(turns)
            while lot := list(islice(turns, 50_000)):
                for turn in lot:
                    self._send(producer, turn)
                producer.flush()
                sent += len(lot)
            producer.commit_transaction()
            start = time.monotonic()
            while (left := before + sent - sum(map(stored, workers))) > 0:
                time.sleep(0.1 if left < 3000 else 0.5)  # Each look costs both sides some CPU.
            return time.monotonic() - start, sent

    @contextmanager
    def flowing(self, turns: Iterator[Said], rate: float) -> Iterator[None]:
        """At that many a second, whatever the workers do, until the block ends."""
        stop = threading.Event()

        def send() -> None:
            with confluent_kafka.Producer(self._options) as producer:
                producer.list_topics(self._topic)
                start = time.monotonic()
                for number in count():
                    if stop.wait(max(0, start + number / rate - time.monotonic())):
                        break
                    self._send(producer, next(turns))
                    producer.poll(0)

        (thread := threading.Thread(target=send)).start()
        try:
            yield
        finally:
            stop.set()
            thread.join()

    def _send(self, producer: confluent_kafka.Producer, said: Said) -> None:
        name, number, (role, text) = said
        turn = {"conversation_id": name, "role": role, "text": text, "message_id": f"m{number}", "time": time.time()}
        producer.produce(self._topic, msgspec.json.encode(turn), name)


class Window:
    """What a worker has done in the `seconds` after this is made."""

    def __init__(self, worker: Popen, seconds: float) -> None:
        before, cpu = metrics(worker), cpu_seconds(worker)
        time.sleep(seconds)
        self._done = {name: value - before.get(name, 0) for name, value in metrics(worker).items()}
        self.records = self._done["tonewire_latency_seconds_count"]
        self.cpu_us = (cpu_seconds(worker) - cpu) / max(self.records, 1) * 1e6
        self.mean_ms = self._done["tonewire_latency_seconds_sum"] / max(self.records, 1) * 1000

    def p99_ms(self) -> float:
        """The upper edge of its bucket."""
        buckets = {name.partition(":")[2]: n for name, n in self._done.items() if "latency_seconds_bucket" in name}
        return 1000 * min(float(edge) for edge, within in buckets.items() if within >= 0.99 * self.records)


def stored(worker: Popen) -> float:
    return metrics(worker)["tonewire_latency_seconds_count"]


def cpu_seconds(worker: Popen) -> float:
    return sum(psutil.Process(worker.pid).cpu_times()[:2])


def run_parts(about: str, parts: Sequence[Callable[[Pipeline, Sequence[Script], float], Rows]]) -> int:
    """Each on a topic and a database of its own."""
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=[part.__name__ for part in parts])
    parser.add_argument("--scale", type=float, default=1, help="The share of the full sizes and times.")
    given = parser.parse_args()
    scripts, rows = read_scripts(find_sets(given.data)["star"]), []
    with tempfile.TemporaryDirectory() as scratch, apache_kafka(Path(scratch), lasting=True) as broker:
        for part in parts:
            if not given.only or part.__name__ in given.only:
                (folder := Path(scratch) / part.__name__).mkdir()
                with closing(Pipeline(broker, folder, device="cpu")) as pipeline:
                    for row in part(pipeline, scripts, given.scale):
                        print(f"{row[0]}: {row[1]}", file=sys.stderr)  # A long run may be cut short.
                        rows.append(row)
    return report(rows)


def report(rows: Iterable[tuple[str, str, str, bool]]) -> int:
    """Returns the exit status."""
    table, missed = Table("", "measured", "target", "", box=None), []
    for name, figure, target, met in rows:
        table.add_row(name, figure, target, "" if met else "MISSED")
        missed += [] if met else [name]
    rich.print(table)
    print(f"MISSED: {'; '.join(missed)}" if missed else "met: every target")
    return int(bool(missed))
