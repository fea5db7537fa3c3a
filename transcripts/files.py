"""Reading users' files, with each conversation in order. See docs/formats.md."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import chain, groupby, islice, starmap
from os import PathLike
from pathlib import Path
from typing import NoReturn

from msgspec.structs import replace

from tonewire.transcripts.decode import Decoder, Part
from tonewire.transcripts.errors import InvalidTurn, NoSpeaker, TonewireError
from tonewire.transcripts.file_check import FileCheck
from tonewire.transcripts.kinds import read_records
from tonewire.transcripts.order import SCHEMA, Numbered, Row, Sorter, with_ordinal
from tonewire.transcripts.paths import STDIN, find_files, is_live, name_of, size_of
from tonewire.transcripts.scratch import scratch_database
from tonewire.transcripts.settings import DEFAULT_READING, ReadSettings
from tonewire.transcripts.turn import Turn

__all__ = ["STDIN", "FileReader", "Row", "read_rows", "read_turns"]

log = logging.getLogger(__name__)


def _can_be_settled(error: InvalidTurn) -> bool:
    return isinstance(error, NoSpeaker) or error.reason in ("unknown_role", "invalid_time")


def _raise(error: TonewireError) -> NoReturn:
    raise error


def read_turns(
    path: str | PathLike[str],
    reading: ReadSettings = DEFAULT_READING,
    *,
    on_invalid: Callable[[InvalidTurn], None] = _raise,
) -> Iterator[Turn]:
    """The turns of a file, folder or glob. A bad row raises `InvalidTurn`, or goes to `on_invalid` and is left out."""
    return (each.row.turn for each in FileReader(reading, on_invalid=on_invalid).read(find_files([path])))


def read_rows(
    path: str | PathLike[str],
    reading: ReadSettings = DEFAULT_READING,
    *,
    on_invalid: Callable[[InvalidTurn], None] = _raise,
) -> Iterator[Row]:
    """Like `read_turns`, with every field."""
    return (each.row for each in FileReader(reading, fields=True, on_invalid=on_invalid).read(find_files([path])))


class FileReader:
    """`on_unreadable` hears of what is left out whole, and `on_progress` of the work done and its total.

    A conversation is held back if a bad row of it may ask for a secret, since the answer would go unmasked. With
    `storing`, so is one with any speaker or time that cannot be read: loading it again would not mend its labels.
    """

    def __init__(
        self,
        reading: ReadSettings,
        *,
        fields: bool = False,
        storing: bool = False,
        on_invalid: Callable[[InvalidTurn], None] = _raise,
        on_unreadable: Callable[[TonewireError], None] = _raise,
        on_progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> None:
        self._decoder, self._encoding = Decoder(reading), reading.encoding
        self._fields, self._storing = fields, storing
        self._on_invalid, self._on_unreadable, self._on_progress = on_invalid, on_unreadable, on_progress
        self._count = self._bytes_before = self._bytes = 0

    def read(self, files: Sequence[str]) -> Iterator[Numbered]:
        """Files are read to their ends and sorted together. A pipe's rows are given as they come."""
        for live, run in groupby(enumerate(files), key=lambda file: is_live(file[1])):
            together = list(run)
            yield from chain.from_iterable(starmap(self._as_it_comes, together)) if live else self._sorted(together)

    def _as_it_comes(self, file: int, path: str) -> Iterator[Numbered]:
        positions: Counter[str] = Counter()
        held: dict[str | None, int] = {}
        try:
            for part, place in self._parts(path):
                if isinstance(part, InvalidTurn):
                    if part.stand_in:
                        held.setdefault(part.conversation_id, 0)
                    continue
                turn = part.turn
                if turn.conversation_id in held:
                    held[turn.conversation_id] += 1
                    continue
                if turn.conversation_id is not None and turn.message_id is None and turn.time is None:
                    positions[turn.conversation_id] += 1
                    turn = with_ordinal(turn, positions[turn.conversation_id])
                self._count += 1
                yield Numbered(Row(turn, part.fields, place), self._count - 1, file)
        except TonewireError as error:
            self._on_unreadable(error)
        self._report_held(sum(held.values()))

    def _sorted(self, files: Sequence[tuple[int, str]]) -> Iterator[Numbered]:
        self._bytes_before, self._bytes = 0, sum(size_of(path) for _, path in files)
        with scratch_database(SCHEMA) as database:
            sorter = Sorter(database, self._count)
            for file, path in files:
                try:
                    sorter.add_file(file, self._checked(path, sorter))
                except TonewireError as error:
                    self._on_unreadable(error)
                self._bytes_before += size_of(path)
            self._report_held(sorter.drop_held())
            self._count += sorter.count
            for given, numbered in enumerate(sorter.sorted()):
                if given % 256 == 0:
                    self._on_progress(given, sorter.count)
                yield numbered

    def _report_held(self, turns: int) -> None:
        if turns:
            cause = "of conversations with a bad row that they may answer; settle those rows and run this again"
            self._on_invalid(InvalidTurn("missing_field", f"held back the other turns ({turns:,}) {cause}"))

    def _checked(self, path: str, sorter: Sorter) -> Iterator[tuple[Part, str]]:
        check = FileCheck(name_of(path), self._decoder.mapping)
        for part, place in self._parts(path):
            check.see(part, place)
            if isinstance(part, Part):
                yield (part if self._fields else replace(part, fields={})), place
            elif part.conversation_id and (part.stand_in or (self._storing and _can_be_settled(part))):
                sorter.hold_back(part.conversation_id)
        check.finish()

    def _parts(self, path: str) -> Iterator[tuple[Part | InvalidTurn, str]]:
        name, at = name_of(path), None
        origin = {"@file": Path(name.removesuffix(".gz")).stem}
        for at, record in read_records(path, self._decoder.mapping, self._encoding, self._read_up_to):
            parts = self._decoder.parts(record, datetime.now(UTC), origin)
            ahead = list(islice(parts, 2))
            for number, part in enumerate(chain(ahead, parts), start=1):
                place = f"{name}, {at}, turn {number}" if len(ahead) > 1 else f"{name}, {at}"
                if isinstance(part, InvalidTurn):
                    self._on_invalid(part.at(place))
                yield part, place
        if at is None and path != STDIN:
            log.warning("%r has no rows", name)

    def _read_up_to(self, position: int) -> None:
        self._on_progress(self._bytes_before + position, self._bytes)
