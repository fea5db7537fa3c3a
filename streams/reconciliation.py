"""Accounting for every offset of a range: by ClickHouse's row for it, or else by what Kafka has there."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass

import msgspec
import numpy as np
from kafka import KafkaAdminClient
from numpy.typing import NDArray

from tonewire.analytics.database import Database
from tonewire.analytics.ranges import NO_END, Offsets, Range
from tonewire.streams.settings import KafkaSettings
from tonewire.streams.topic_reader import TopicReader
from tonewire.streams.topics import kafka_errors
from tonewire.transcripts.errors import TonewireError

SOUND = ("turn", "duplicate", "event", "rejected", "erased", "expired", "marker", "aborted")
UNREAD = ("lost", "compacted", "unknown")
KINDS = (*SOUND, "waiting", *UNREAD, "missing")
"""docs/replay.md says what each means."""
_CODES = {kind: code for code, kind in enumerate(KINDS, start=1)}
_AT_ONCE = 2_000_000
_SPANS_NAMED = 20


class Account(msgspec.Struct):
    partition: int
    first: int
    end: int
    counts: Counter[str]
    spans: dict[str, list[tuple[int, int]]]
    """For each kind that is not sound, its first few spans of offsets, with both ends included."""


class _Outcome(msgspec.Struct, frozen=True):
    outcome: str
    offsets: list[int]


def reconcile(
    database: Database, kafka: KafkaSettings, group: str, chosen: Range, report: Callable[[int, int], None]
) -> list[Account]:
    """Safe under traffic: a worker stores before it commits, and the commits are read first."""
    with closing(TopicReader(kafka)) as reader:
        committed, held = _committed(kafka, group), reader.held()
        source = reader.source
        if not committed:  # Kafka forgets an idle group.
            stored = database.rows("last_stored", dict[str, int], source=source)
            committed = {row["partition"]: row["end"] for row in stored}
        losses = database.rows("lost_spans", Offsets, source=source, since=0, until=NO_END)
        noticed = database.rows("lost_spans", Offsets, source=source, since=chosen.since, until=chosen.until)
        horizon = database.row("furthest_horizon", dict[str, float])["horizon"]
        books = _Books(database, reader, committed, losses, horizon)

        spans = []
        for span in chosen.within(list(held)):
            kept = held[span.partition]
            first, end = _by_time(reader, kept, chosen)
            if chosen.offsets:
                first = max(first, span.first) if chosen.since else span.first
            elif first == kept.first:  # Losses lie just before what Kafka holds.
                earlier = [loss.first for loss in noticed if loss.partition == span.partition]
                first = min(first, committed.get(span.partition, first), *earlier)
            spans.append(Offsets(span.partition, first, max(first, min(end, span.end))))
        total, done, accounts = sum(span.end - span.first for span in spans), 0, []
        if chosen != Range() and not total:
            raise TonewireError("the topic has no offset in this range; --from and --to go by the records' timestamps")
        for span in spans:
            accounts.append(account := Account(span.partition, span.first, span.end, Counter(), {}))
            for first in range(span.first, span.end, _AT_ONCE):
                codes = books.account(Offsets(span.partition, first, min(first + _AT_ONCE, span.end)))
                _add(account, first, codes)
                report(done := done + len(codes), total)
        return accounts


@dataclass
class _Books:
    database: Database
    reader: TopicReader
    committed: dict[int, int]
    losses: list[Offsets]
    horizon: float

    def account(self, span: Offsets) -> NDArray[np.uint8]:
        """Each offset's code. The first explanation found holds."""
        codes, committed = np.zeros(span.end - span.first, np.uint8), self.committed.get(span.partition)

        def explain(kind: str, first: int, end: int) -> None:
            part = codes[max(first - span.first, 0) : max(end - span.first, 0)]
            part[part == 0] = _CODES[kind]

        for row in self.database.rows("outcomes", _Outcome, source=self.reader.source, **msgspec.structs.asdict(span)):
            codes[row.offsets] = _CODES[row.outcome]
        unexplained = (np.flatnonzero(codes == 0) + span.first).tolist()
        for record in self.reader.fetch(self.reader.held()[span.partition], unexplained, explain):
            offset = record.place.offset
            read = committed is not None and offset < committed
            kind = "waiting" if not read else "expired" if record.timestamp < self.horizon else "missing"
            codes[offset - span.first] = _CODES[kind]
        for loss in self.losses:
            if loss.partition == span.partition:
                explain("lost", loss.first, loss.end)
        oldest = self.reader.held()[span.partition].first  # Read again, since retention went on meanwhile.
        explain("lost", oldest if committed is None else committed, oldest)
        explain("unknown", 0, oldest)
        explain("compacted", oldest, span.end)
        return codes


def _committed(kafka: KafkaSettings, group: str) -> dict[int, int]:
    with kafka_errors(kafka), closing(KafkaAdminClient(**kafka.client_options())) as admin:
        offsets = admin.list_group_offsets(group)[group]
    return {at.partition: each.offset for at, each in offsets.items() if at.topic == kafka.topic and each.offset >= 0}


def _by_time(reader: TopicReader, held: Offsets, chosen: Range) -> tuple[int, int]:
    def at(microseconds: int) -> int:
        found = reader.offset_at(held.partition, microseconds)
        return held.end if found is None else min(found, held.end)

    return at(chosen.since) if chosen.since else held.first, at(chosen.until) if chosen.until < NO_END else held.end


def _add(account: Account, first: int, codes: NDArray[np.uint8]) -> None:
    for kind, code in _CODES.items():
        if count := int(np.count_nonzero(found := codes == code)):
            account.counts[kind] += count
            if kind not in SOUND:
                named = account.spans.setdefault(kind, [])
                named += list(_spans(found, first))[: _SPANS_NAMED - len(named)]


def _spans(found: NDArray[np.bool_], first: int) -> Iterator[tuple[int, int]]:
    edges = (np.flatnonzero(np.diff(found, prepend=False, append=False))[: 2 * _SPANS_NAMED] + first).tolist()
    return ((start, end - 1) for start, end in zip(edges[::2], edges[1::2], strict=True))
