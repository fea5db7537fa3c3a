"""Fetching rejected records from Kafka, and sending them again once they can be read.

What is sent is the turns as they were read here, under the ids that the original record would have given them. So the
workers' settings do not matter, and a turn counts once however often it is sent, or the original is read again.
"""

import json
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec.structs import asdict, replace

from tonewire.analytics.marks import SECOND, moment
from tonewire.analytics.ranges import NO_END, Offsets, Range
from tonewire.analytics.rejections import Choice, Rejection, Status, mark, read_rejections
from tonewire.analytics.store import Place, Store
from tonewire.models.batching import by_size
from tonewire.streams.producer import Producer
from tonewire.streams.records import Record, decode
from tonewire.streams.settings import KafkaSettings
from tonewire.streams.topic_reader import TopicReader
from tonewire.transcripts.addressing import conversation_key
from tonewire.transcripts.decode import Decoder, Part
from tonewire.transcripts.errors import InvalidTurn, TonewireError
from tonewire.transcripts.settings import ReadSettings
from tonewire.transcripts.values import parse_json

Found = tuple[Rejection, Record]
_RECORDS_AT_ONCE, _BYTES_AT_ONCE = 2000, 8 * 2**20


class _Line(msgspec.Struct, frozen=True):
    source: str
    partition: Annotated[int, msgspec.Meta(ge=0, lt=NO_END)]
    offset: Annotated[int, msgspec.Meta(ge=0, lt=NO_END)]
    key: str | None
    value: Any


@dataclass
class Repairs:
    store: Store
    kafka: KafkaSettings
    reading: ReadSettings
    complain: Callable[[str], None]
    outcomes: Counter[str] = field(default_factory=Counter)
    """Records that were `exported`, `resent`, or left as `bad`, `erased`, `gone` from Kafka or `resent before`."""

    def from_kafka(self, choice: Choice, status: Status) -> Iterator[list[Found]]:
        with closing(TopicReader(self.kafka)) as reader:
            held = reader.held()
            for lot in read_rejections(self.store.database, choice, status):
                waiting = {each.place: each for each in lot}
                current = (each for each in lot if each.source == reader.source)
                for partition, rejections in groupby(current, key=lambda each: each.partition):
                    records = reader.fetch(held[partition], (each.offset for each in rejections))
                    for batch in _in_batches(map(self._in_utf8, records)):
                        yield self._not_erased([(waiting.pop(record.place), record) for record in batch])
                self.outcomes["gone"] += len(waiting)

    def from_file(self, path: Path) -> Iterator[list[Found]]:
        """A record may have become several lines. The file is read whole first, so a slip in it sends nothing."""
        for _ in _read_lines(path):
            pass
        sent_now: set[Place] = set()
        for batch in _in_batches(_read_lines(path)):
            known = self._rejections(batch)
            found = []
            for record in batch:
                if (rejection := known.get(place := record.place)) is None:
                    self._refuse(place, f"no rejection of {self.kafka.topic} has this source, partition and offset")
                elif rejection.status == "resent" and place not in sent_now:
                    self.outcomes["resent before"] += 1
                else:
                    sent_now.add(place)
                    found.append((rejection, replace(record, timestamp=rejection.received / SECOND)))
            yield self._not_erased(found)

    def export(self, batches: Iterable[Sequence[Found]], path: Path) -> None:
        try:
            output = open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))  # noqa: SIM115
        except FileExistsError:
            raise TonewireError(f"{path} exists, and may hold your repairs; name a new file") from None
        try:
            with output:
                for batch in batches:
                    output.writelines(_line(*found) for found in batch)
                    self.outcomes["exported"] += len(batch)
        finally:
            if not self.outcomes["exported"]:
                path.unlink()

    def resend(self, batches: Iterable[Sequence[Found]], *, dry_run: bool) -> None:
        """A record is sent whole or not at all, and marked once Kafka has confirmed it."""
        decoder, keyed = Decoder(self.reading), self.reading.mapping().sources.get("conversation_id") == "@key"
        for batch in batches:
            turns, good, bad = [], [], set()
            for rejection, record in batch:
                arrivals, skipped = decode([record if record.key or keyed else replace(record, key=b"-")], decoder)
                if skipped:
                    self._refuse(record.place, skipped[0].detail)
                    bad.add(record.place)
                    continue
                good.append(record.place)
                # Beside its conversation's other turns, whatever key and partitioner put them there.
                partition = None if rejection.reason == "no_key" else rejection.partition
                turns += [(replace(a.turn, time=a.turn.time or a.received), partition) for a in arrivals]
            if turns and not dry_run:
                with Producer(self.kafka) as producer:
                    for turn, partition in turns:
                        producer.send(turn, partition)
                mark(self.store.database, set(good) - bad, "resent")
            self.outcomes["resent"] += len(good)

    def _rejections(self, records: Sequence[Record]) -> dict[Place, Rejection]:
        places = {record.place for record in records}
        ordered = sorted((place.partition, place.offset) for place in places)
        firsts, lasts = dict(reversed(ordered)), dict(ordered)
        spans = tuple(Offsets(partition, first, lasts[partition] + 1) for partition, first in firsts.items())
        choice = Choice(self.kafka.topic, Range(offsets=spans))
        lots = read_rejections(self.store.database, choice, "open", "resent", "dismissed")
        return {each.place: each for lot in lots for each in lot if each.place in places}

    def _refuse(self, place: Place, why: str) -> None:
        self.outcomes["bad"] += 1
        self.complain(f"{place.partition}:{place.offset}: {why}")

    def _in_utf8(self, record: Record) -> Record:
        """A producer that wrote another encoding is mended with --encoding."""
        for encoding in ("utf-8", self.reading.encoding):
            with suppress(UnicodeError):
                return replace(record, value=(record.value or b"").decode(encoding).encode())
        return record

    def _not_erased(self, batch: Sequence[Found]) -> list[Found]:
        decoder = Decoder(self.reading)
        names = [_names(record, decoder) for _, record in batch]
        erased = self.store.standing(set().union(*names)).erased
        kept = [
            found
            for found, named in zip(batch, names, strict=True)
            if not any(conversation_key(name, self.store.key) in erased for name in named)
        ]
        self.outcomes["erased"] += len(batch) - len(kept)
        return kept


def _in_batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    return by_size(records, lambda record: len(record.value or b""), _RECORDS_AT_ONCE, _BYTES_AT_ONCE)


def _text(raw: bytes | None) -> str:
    """A stray byte becomes an escape that JSON refuses, so it cannot be sent on unnoticed."""
    return (raw or b"").decode(errors="backslashreplace").removeprefix("\ufeff")


def _names(record: Record, decoder: Decoder) -> set[str]:
    """Its key, and each conversation's id as far as it can be read."""
    names: set[str | None] = {key := _text(record.key)}
    with suppress(InvalidTurn):
        for part in decoder.parts(
            parse_json(_text(record.value)), moment(int(record.timestamp * SECOND)), {"@key": key}
        ):
            names.add(part.turn.conversation_id if isinstance(part, Part) else part.conversation_id)
    return {name for name in names if name}


def _line(rejection: Rejection, record: Record) -> bytes:
    """The value is JSON where the record was, for tools such as jq, and otherwise a string of its text."""
    value: object = (text := _text(record.value))
    with suppress(msgspec.DecodeError, RecursionError):
        if text.lstrip().startswith(("{", "[")):
            value = msgspec.Raw(msgspec.json.format(text.encode(), indent=-1))
    about = asdict(rejection) | {"received": moment(rejection.received)}
    return msgspec.json.encode(about | {"key": record.key and _text(record.key), "value": value}) + b"\n"


def _read_lines(path: Path) -> Iterator[Record]:
    with path.open("rb") as lines:
        for number, raw in enumerate(lines, start=1):
            try:
                if not (text := raw.decode("utf-8-sig")).strip():
                    continue
                line = msgspec.convert(parse_json(text), _Line)
                value = line.value if isinstance(line.value, str) else json.dumps(line.value, ensure_ascii=False)
                yield Record(
                    Place(line.source, line.partition, line.offset), 0, (line.key or "").encode(), value.encode()
                )
            except (InvalidTurn, msgspec.ValidationError, UnicodeError) as error:
                cause = "it is not UTF-8" if isinstance(error, UnicodeError) else error
                raise TonewireError(
                    f"{path}:{number}: {cause}; keep each record on one line, as `tonewire rejected export` wrote it"
                ) from None
