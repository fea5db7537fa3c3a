"""Putting each conversation's turns in order, and results back in the order of the input, in bounded memory."""

import pickle
import sqlite3
from array import array
from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import accumulate, groupby, islice, pairwise
from operator import itemgetter
from typing import NamedTuple

import msgspec
from msgspec.structs import replace

from tonewire.transcripts.decode import Part
from tonewire.transcripts.errors import TonewireError
from tonewire.transcripts.limits import MAX_CONVERSATION_TURNS
from tonewire.transcripts.scratch import scratch_database
from tonewire.transcripts.turn import Turn
from tonewire.transcripts.values import Fields

SCHEMA = """
CREATE TABLE contents (number INTEGER PRIMARY KEY, content BLOB);
CREATE TABLE marks (number INTEGER PRIMARY KEY, file, conversation, time, sequence, precise, words);
CREATE TABLE held (conversation PRIMARY KEY) WITHOUT ROWID;
CREATE TABLE changes (slot INTEGER PRIMARY KEY, number, ordinal);
"""
_WRITE_ROWS, _WRITE_BYTES = 1024, 4_000_000
_pack, _unpack = msgspec.msgpack.Encoder().encode, msgspec.msgpack.Decoder(Turn).decode  # Quicker than pickling it.


class Row(NamedTuple):
    turn: Turn
    fields: Fields
    """The record's own fields, and ours under our names."""
    place: str
    """File and line, for messages."""


class Numbered(NamedTuple):
    row: Row
    number: int
    """The row's position in the input, among those that are given."""
    file: int
    """Rises from one file's share of the turns to the next's."""


class Mark(NamedTuple):
    """What ordering needs to know of a turn."""

    number: int
    file: int
    conversation: str | None
    time: float | None
    sequence: float | None
    precise: bool
    words: int | None
    """A hash of the role and text. None for a turn with a message id."""


def mark_of(part: Part, number: int, file: int = 0) -> Mark:
    turn, sequence = part.turn, part.sequence
    if sequence is None and turn.time and turn.message_id and turn.message_id.isdecimal():
        sequence = float(turn.message_id)
    words = hash((turn.role, turn.text)) if turn.message_id is None else None
    time = turn.time.timestamp() if turn.time else None
    return Mark(number, file, turn.conversation_id, time, sequence, part.precise, words)


def in_order(marks: Sequence[Mark]) -> list[Mark]:
    """One conversation by time, then by sequence, then as listed. A turn that lacks one stays after its neighbour."""
    times = [mark.time for mark in marks if mark.time is not None]
    if len(times) < len(marks) and all(mark.sequence is not None for mark in marks):
        return sorted(marks, key=lambda mark: mark.sequence or 0)
    if times and times[0] > times[-1] and all(one >= other for one, other in pairwise(times)):
        marks = marks[::-1]  # Listed newest first, so turns within one minute are too.
    keys = zip(_filled(mark.time for mark in marks), _filled(mark.sequence for mark in marks), strict=True)
    return [mark for _, mark in sorted(zip(keys, marks, strict=True), key=itemgetter(0))]


def _tied(marks: Sequence[Mark]) -> bool:
    return len(marks) > 1 and all(mark.time is not None and mark.time == marks[0].time for mark in marks)


def _filled(values: Iterable[float | None]) -> Iterator[float]:
    filled = accumulate(values, lambda last, value: last if value is None else value, initial=float("-inf"))
    return islice(filled, 1, None)


def _ordinals(marks: Sequence[Mark]) -> Iterator[int | None]:
    """A number for each turn that would otherwise pass for a resend. It counts within the file, which may be resent."""
    # Different turns that all have one time bear the conversation's time, not their own.
    coarse = not any(mark.precise for mark in marks) or (_tied(marks) and len({mark.words for mark in marks}) > 1)
    positions: Counter[int] = Counter()
    repeats: defaultdict[object, dict[float, int]] = defaultdict(dict)
    for mark in marks:
        if mark.words is not None and mark.time is None:
            positions[mark.file] += 1
            yield positions[mark.file]
        elif mark.words is not None and (coarse or mark.sequence is not None):
            said = repeats[mark.file, mark.time, mark.words]
            ordinal = said.setdefault(mark.number if mark.sequence is None else mark.sequence, len(said) + 1)
            yield ordinal if ordinal > 1 else None
        else:
            yield None


def with_ordinal(turn: Turn, ordinal: int) -> Turn:
    return replace(turn, message_id=f"{turn.time.isoformat() if turn.time else ''}#{ordinal}")


class Sorter:
    """Each conversation's turns, in order, take the slots that its rows had. So sorted input stays as it is."""

    def __init__(self, database: sqlite3.Connection, first_number: int) -> None:
        self._database, self._first = database, first_number
        self._dropped = array("q")
        self.count = 0

    def add_file(self, file: int, parts: Iterable[tuple[Part, str]]) -> None:
        """Keeps nothing of a file whose reading raises."""
        start = number = self._first + self.count
        contents, marks, size = [], [], 0
        try:
            for part, place in parts:
                contents.append((number, content := pickle.dumps((_pack(part.turn), part.fields, place))))
                marks.append(mark_of(part, number, file))
                number += 1
                if (size := size + len(content)) > _WRITE_BYTES or len(marks) == _WRITE_ROWS:
                    self._write(contents, marks)
                    contents, marks, size = [], [], 0
        except TonewireError:
            for table in ("contents", "marks"):
                self._database.execute(f"DELETE FROM {table} WHERE number >= ?", (start,))
            raise
        self._write(contents, marks)
        self.count = number - self._first

    def hold_back(self, conversation: str) -> None:
        self._database.execute("INSERT OR IGNORE INTO held VALUES (?)", (conversation,))

    def drop_held(self) -> int:
        """Returns how many turns that leaves out."""
        numbers = self._database.execute("SELECT number FROM marks WHERE conversation IN held ORDER BY number")
        self._dropped.extend(number for (number,) in numbers)
        if self._dropped:
            self._database.execute("DELETE FROM marks WHERE conversation IN held")
        self.count -= len(self._dropped)
        return len(self._dropped)

    def _write(self, contents: Sequence[tuple[int, bytes]], marks: Sequence[Mark]) -> None:
        self._database.executemany("INSERT INTO contents VALUES (?, ?)", contents)
        self._database.executemany("INSERT INTO marks VALUES (?, ?, ?, ?, ?, ?, ?)", marks)

    def sorted(self) -> Iterator[Numbered]:
        self._database.executemany("INSERT INTO changes VALUES (?, ?, ?)", self._changes())
        for file, number, ordinal, content in self._database.execute(
            """SELECT marks.file, contents.number, ordinal, content
            FROM marks LEFT JOIN changes ON slot = marks.number
            CROSS JOIN contents ON contents.number = coalesce(changes.number, marks.number)
            ORDER BY marks.number"""
        ):
            packed, fields, place = pickle.loads(content)
            turn = _unpack(packed)
            row = Row(with_ordinal(turn, ordinal) if ordinal else turn, fields, place)
            yield Numbered(row, number - bisect(self._dropped, number), file)

    @cached_property
    def _newest_first(self) -> set[int]:
        """The files in which time falls within some conversation, and rises within none."""
        files = self._database.execute(
            """SELECT file FROM (
                SELECT file, time - lag(time) OVER (PARTITION BY file, conversation ORDER BY number) AS step
                FROM marks WHERE conversation NOT NULL AND time NOT NULL
            ) GROUP BY file HAVING min(step) < 0 AND max(step) <= 0"""
        )
        return {file for (file,) in files}

    def _changes(self) -> Iterator[tuple[int, int, int | None]]:
        rows = self._database.execute("SELECT * FROM marks WHERE conversation NOT NULL ORDER BY conversation, number")
        for _, conversation in groupby(rows, key=itemgetter(2)):
            listed = list(map(Mark._make, islice(conversation, MAX_CONVERSATION_TURNS + 1)))
            if len(listed) > MAX_CONVERSATION_TURNS:
                raise TonewireError(
                    f"a conversation is over the limit of {MAX_CONVERSATION_TURNS:,} turns; "
                    "name the column that tells conversations apart with --map conversation_id=COLUMN"
                )
            backwards = _tied(listed) and all(mark.file in self._newest_first for mark in listed)
            ordered = in_order(listed[::-1] if backwards else listed)
            for slot, mark, ordinal in zip(listed, ordered, _ordinals(ordered), strict=True):
                if ordinal or mark is not slot:
                    yield slot.number, mark.number, ordinal


def in_input_order(batches: Iterable[Iterable[tuple[int, bytes]]]) -> Iterator[bytes]:
    """Takes a result for every number from 0 up, and gives them by number as soon as it can, in joined runs."""
    due = 0
    with scratch_database("CREATE TABLE early (number INTEGER PRIMARY KEY, result BLOB)") as database:
        for batch in batches:
            database.executemany("INSERT INTO early VALUES (?, ?)", batch)
            while True:
                rows = database.execute("SELECT * FROM early ORDER BY number LIMIT ?", (_WRITE_ROWS,))
                run = []
                for number, result in rows:
                    if number != due:
                        break
                    run.append(result)
                    due += 1
                rows.close()
                if not run:
                    break
                database.execute("DELETE FROM early WHERE number < ?", (due,))
                yield b"".join(run)
