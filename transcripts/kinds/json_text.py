"""JSON Lines, and JSON whose lists of records are read one record at a time."""

import io
import json
import re
from collections.abc import Iterable

from tonewire.transcripts.errors import InvalidTurn
from tonewire.transcripts.kinds.records import Records
from tonewire.transcripts.kinds.text import TOO_LONG, UNDECODED, UnreadableAt, not_encoded, undecoded
from tonewire.transcripts.limits import MAX_DEPTH, MAX_ROW_CHARACTERS
from tonewire.transcripts.mapping import FieldMap
from tonewire.transcripts.remains import remains
from tonewire.transcripts.values import TOO_DEEP, json_fault, parse_json, too_deep

_BETWEEN = re.compile(r"[\s,\ufeff]*")
_CHUNK_CHARACTERS = 2**20
_decode = json.JSONDecoder().raw_decode


def json_lines(lines: Iterable[tuple[int, str]], encoding: str) -> Records:
    for number, line in lines:
        if not line or line.isspace():
            continue
        try:
            record = InvalidTurn("not_json", not_encoded(encoding)) if undecoded(line) else parse_json(line)
        except InvalidTurn as error:
            record = error
        if isinstance(record, InvalidTurn):
            record.remains = remains(line)
        yield f"line {number}", record


def json_documents(start: str, text: io.TextIOWrapper, line: int, mapping: FieldMap) -> Records:
    """`start` is what has already been read of `text`, from line number `line` on."""
    cursor = _Cursor(start, text, line)
    while opening := cursor.peek():
        if opening == "[":
            yield from _items(cursor)
            continue
        try:
            yield f"line {cursor.line}", cursor.value()
        except _TooLong as error:
            yield from _members(cursor, mapping, error)


def _items(cursor: "_Cursor") -> Records:
    cursor.take("[")
    while cursor.peek() != "]":
        yield f"line {cursor.line}", cursor.value()
    cursor.take("]")


def _members(cursor: "_Cursor", mapping: FieldMap, too_long: "_TooLong") -> Records:
    """An object that is too long to hold may only wrap an export's list, as in `{"data": [...]}`."""
    if cursor.peek() != "{":
        raise too_long
    cursor.take("{")
    wraps, members = False, 0
    while cursor.peek() != "}" and (members := members + 1) <= 1000:
        name = str(cursor.value())
        cursor.take(":")
        if cursor.peek() == "[" and mapping.found([name]) & {"rows", "turns"}:
            wraps = True
            yield from _items(cursor)
        else:
            cursor.value()
    if not wraps:
        raise too_long
    cursor.take("}")


class _TooLong(UnreadableAt):
    pass


class _Cursor:
    def __init__(self, start: str, text: io.TextIOWrapper, line: int) -> None:
        self._text, self._held, self._at = text, "", 0
        self.line = line
        self._hold(start)

    def peek(self) -> str:
        """The next character that is no space or comma, or nothing at the end."""
        while True:
            between = _BETWEEN.match(self._held, self._at)
            self._move(between.end() if between else self._at)
            if self._at < len(self._held) or not self._read_on():
                return self._held[self._at : self._at + 1]

    def take(self, character: str) -> None:
        if self.peek() != character:
            raise UnreadableAt(self.line, f"not JSON: Expecting {character!r}")
        self._at += 1

    def value(self) -> object:
        while True:
            try:
                value, end = _decode(self._held, self._at)
                break
            except json.JSONDecodeError as error:
                cut_short = error.msg.startswith("Unterminated") or error.pos > len(self._held) - 16
                if cut_short and len(self._held) - self._at > MAX_ROW_CHARACTERS:
                    raise _TooLong(self.line, TOO_LONG) from None
                if not (cut_short and self._read_on()):
                    line = self.line + self._held.count("\n", self._at, error.pos)
                    raise UnreadableAt(line, json_fault(error)) from None
            except ValueError:
                raise UnreadableAt(self.line, "a number has thousands of digits") from None
            except RecursionError:
                raise UnreadableAt(self.line, TOO_DEEP) from None
        if sum(self._held.count(bracket, self._at, end) for bracket in "[{") > MAX_DEPTH and too_deep(value):
            raise UnreadableAt(self.line, TOO_DEEP)
        self._move(end)
        return value

    def _move(self, to: int) -> None:
        self.line += self._held.count("\n", self._at, to)
        self._at = to

    def _read_on(self) -> bool:
        """Each try parses the value from its start, so what is held grows steeply."""
        left = len(self._held) - self._at
        if more := self._text.read(min(max(_CHUNK_CHARACTERS, 31 * left), MAX_ROW_CHARACTERS + 1 - left)):
            self._hold(more)
        return bool(more)

    def _hold(self, more: str) -> None:
        self._held, self._at = self._held[self._at :] + more, 0
        if undecoded(more) and (byte := UNDECODED.search(self._held)):
            raise UnreadableAt(self.line + self._held.count("\n", 0, byte.start()), not_encoded(self._text.encoding))
