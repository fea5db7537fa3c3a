"""Reading users' files, with each conversation in order. See docs/formats.md."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import chain, groupby, islice, starmap
from os import PathLike
from pathlib import Path
from typing import NoReturn

from msgspec.structs import replace

from tonewire.transcripts.decode import Decoder, Part
from tonewire.transcripts.errors import InvalidTurn, TonewireError
from tonewire.transcripts.file_check import FileCheck
from tonewire.transcripts.kinds import read_records
from tonewire.transcripts.order import SCHEMA, Numbered, Row, Sorter, with_ordinal
from tonewire.transcripts.paths import STDIN, find_files, is_live, name_of, size_of
from tonewire.transcripts.scratch import scratch_database
from tonewire.transcripts.settings import DEFAULT_READING, ReadSettings
from tonewire.transcripts.turn import Turn

__all__ = ["STDIN", "FileReader", "Row", "read_rows", "read_turns"]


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
    """`on_unreadable` hears of a file that is left out whole, and `on_progress` of the work done and its total."""

    def __init__(
        self,
        reading: ReadSettings,
        *,
        fields: bool = False,
        on_invalid: Callable[[InvalidTurn], None] = _raise,
        on_unreadable: Callable[[TonewireError], None] = _raise,
        on_progress: Callable[[int, int], None] = lambda done, total: None,
    ) -> None:
        self._decoder, self._encoding, self._fields = Decoder(reading), reading.encoding, fields
        self._on_invalid, self._on_unreadable, self._on_progress = on_invalid, on_unreadable, on_progress
        self._count = 0

    def read(self, files: Sequence[str]) -> Iterator[Numbered]:
        """Files are read to their ends and sorted together. A pipe's rows are given as they come."""
        for live, run in groupby(enumerate(files), key=lambda file: is_live(file[1])):
            together = list(run)
            yield from chain.from_iterable(starmap(self._as_it_comes, together)) if live else self._sorted(together)

    def _as_it_comes(self, file: int, path: str) -> Iterator[Numbered]:
        positions: Counter[str] = Counter()
        try:
            for part, place in self._parts(path, lambda _: None, live=True):
                turn = part.turn
                if turn.conversation_id is not None and turn.message_id is None and turn.time is None:
                    positions[turn.conversation_id] += 1
                    turn = with_ordinal(turn, positions[turn.conversation_id])
                self._count += 1
                yield Numbered(Row(turn, part.fields, place), self._count - 1, file)
        except TonewireError as error:
            self._on_unreadable(error)

    def _sorted(self, files: Sequence[tuple[int, str]]) -> Iterator[Numbered]:
        sizes = [size_of(path) for _, path in files]
        done, total = 0, sum(sizes)
        with scratch_database(SCHEMA) as database:
            sorter = Sorter(database, self._count)
            for (file, path), size in zip(files, sizes, strict=True):
                try:
                    sorter.add_file(file, self._parts(path, lambda at: self._on_progress(done + at, total)))  # noqa: B023
                except TonewireError as error:
                    self._on_unreadable(error)
                done += size
            self._count += sorter.count
            for given, numbered in enumerate(sorter.sorted()):
                if given % 256 == 0:
                    self._on_progress(given, sorter.count)
                yield numbered

    def _parts(self, path: str, on_progress: Callable[[int], None], live: bool = False) -> Iterator[tuple[Part, str]]:
        name = name_of(path)
        check = FileCheck(name, self._decoder.mapping.sources)
        origin, now = {"@file": Path(name.removesuffix(".gz")).stem}, datetime.now(UTC)
        for at, record in read_records(path, self._decoder.mapping, self._encoding, on_progress):
            now = datetime.now(UTC) if live else now
            parts = iter([record]) if isinstance(record, InvalidTurn) else self._decoder.parts(record, now, origin)
            ahead = list(islice(parts, 2))
            for number, part in enumerate(chain(ahead, parts), start=1):
                place = f"{name}, {at}, turn {number}" if len(ahead) > 1 else f"{name}, {at}"
                if isinstance(part, InvalidTurn):
                    self._on_invalid(part.at(place))
                if not live:
                    check.see(part, place)
                if isinstance(part, Part):
                    yield (part if self._fields else replace(part, fields={})), place
        if not live:
            check.finish()
