"""Labelling a part of the topic again as a run, by the worker's own steps.

Context comes from the turns that the worker stored, so any offset is a place to start, or to go on after a crash.
"""

import asyncio
import hmac
import secrets
from collections.abc import Callable, Sequence
from contextlib import closing, nullcontext, suppress
from pathlib import Path

import msgspec

from tonewire.analytics.database import StoreUnavailable
from tonewire.analytics.marks import microseconds
from tonewire.analytics.ranges import Offsets, Range
from tonewire.analytics.runs import Run, RunStore, add_run
from tonewire.analytics.settings import StoreSettings
from tonewire.analytics.store import Store
from tonewire.models.batching import by_size
from tonewire.models.labeller import Labeller
from tonewire.streams.delivery import Delivery
from tonewire.streams.records import Record, decode
from tonewire.streams.settings import KafkaSettings
from tonewire.streams.topic_reader import TopicReader
from tonewire.transcripts.decode import Decoder
from tonewire.transcripts.errors import TonewireError
from tonewire.transcripts.settings import ReadSettings

_OPEN_CONVERSATIONS = 20_000
_BATCH_BYTES = 2 * 2**20


class Replay(msgspec.Struct, frozen=True):
    """All that a process needs to do its part of a run."""

    run: Run
    kafka: KafkaSettings
    storing: StoreSettings
    reading: ReadSettings


class _Span(msgspec.Struct, frozen=True):
    partition: int
    is_held: int
    turns: int
    first: int
    end: int
    since: int
    until: int


def start_run(
    store: Store, reader: TopicReader, chosen: Range, bundle: str, folder: str | None, reading: ReadSettings
) -> tuple[Run, int]:
    """A run of the stored turns in this range that Kafka still holds, and the number of those that it does not."""
    held = reader.held()
    chosen.within(list(held))  # Refuses a partition that the topic lacks.
    firsts = [span.first for span in held.values()]
    found = store.database.rows("stored_spans", _Span, source=reader.source, held=firsts, **chosen.parameters())
    gone = sum(span.turns for span in found if not span.is_held)
    if not (spans := [span for span in found if span.is_held]):
        raise TonewireError(
            f"all {gone:,} turns of this range have left Kafka, so there is nothing to replay"
            if gone
            else "no worker has stored a turn of this topic in this range; --from and --to go by the turns' own times"
        )
    run = Run(
        run=f"r{secrets.token_hex(4)}",
        bundle=bundle,
        folder=folder and str(Path(folder).resolve()),
        reading=_fingerprint(reading, store.key),
        source=reader.source,
        spans=[(span.partition, span.first, span.end) for span in spans],
        since=min(span.since for span in spans),
        until=max(span.until for span in spans),
    )
    add_run(store.database, run)
    return run, gone


def check_resumable(run: Run, store: Store, reader: TopicReader, reading: ReadSettings) -> None:
    if reader.source != run.source:
        raise TonewireError(f"run {run.run} reads {run.source}, which is another topic or was deleted; check --topic")
    if _fingerprint(reading, store.key) != run.reading:
        raise TonewireError(f"run {run.run} began with other settings for reading, such as --map; give the same again")


def replay_spans(replay: Replay, open_labeller: Callable[[bytes], Labeller], spans: Sequence[Offsets]) -> None:
    with closing(RunStore(replay.storing, replay.run)) as store, closing(TopicReader(replay.kafka)) as reader:
        if (labeller := open_labeller(store.key)).bundle != replay.run.bundle:
            raise TonewireError(
                f"run {replay.run.run} began with bundle {replay.run.bundle}, not {labeller.bundle}; check --bundle"
            )
        with asyncio.Runner() as loop:
            for span in spans:
                with closing(Delivery(labeller, store, _OPEN_CONVERSATIONS, replay.reading)) as delivery:
                    _Partition(replay, store, delivery, loop).replay(reader, span)


class _Partition:
    def __init__(self, replay: Replay, store: RunStore, delivery: Delivery, loop: asyncio.Runner) -> None:
        self._run, self._decoder = replay.run, Decoder(replay.reading)
        self._store, self._delivery, self._loop = store, delivery, loop

    def replay(self, reader: TopicReader, span: Offsets) -> None:
        due = span.first
        for records, reached in reader.read(span):
            if records and records[0].place.offset > due:  # Retention may have taken turns of open conversations.
                self._delivery.reassigned()
            for batch in by_size(records, lambda record: len(record.value or b""), len(records), _BATCH_BYTES):
                self._label(batch)
                due = batch[-1].place.offset + 1
            # The next batch waits for ClickHouse, and notes its own end.
            with suppress(StoreUnavailable) if reached < span.end else nullcontext():
                self._store.note_progress(span.partition, reached)

    def _label(self, records: Sequence[Record]) -> None:
        """One late turn can stretch a span over days of other conversations, which are not worth labelling."""
        arrivals = decode(records, self._decoder)[0]
        names = {a.conversation_id for a in arrivals if self._run.takes(microseconds(a.turn.time or a.received))}
        if wanted := [arrival for arrival in arrivals if arrival.conversation_id in names]:
            self._store.at = records[0].place
            self._loop.run(self._delivery.deliver(wanted, []))
        if len(wanted) < len(arrivals):
            self._delivery.reassigned()


def _fingerprint(reading: ReadSettings, key: bytes) -> str:
    """Keyed, since a pattern to mask may spell a name."""
    return hmac.digest(key, b"reading " + msgspec.json.encode(reading), "sha256").hex()[:16]
