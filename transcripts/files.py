"""Reading JSON Lines, plain or gzipped, from a file or standard input."""

import codecs
import gzip
import sys
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from io import BufferedIOBase
from os import PathLike
from typing import NamedTuple, NoReturn

from msgspec.structs import replace

from tonewire.transcripts.decode import MAX_RECORD_BYTES, Fields, decode_fields, to_turn
from tonewire.transcripts.errors import InvalidTurn, TonewireError
from tonewire.transcripts.settings import DEFAULT_READING, ReadSettings
from tonewire.transcripts.turn import Turn

STDIN = "-"
_GZIP_MAGIC = b"\x1f\x8b"
_MAX_SKIPPED_BYTES = 64 * MAX_RECORD_BYTES


class Row(NamedTuple):
    turn: Turn
    fields: Fields
    place: str
    """File and line, for messages."""


def _raise(error: InvalidTurn) -> NoReturn:
    raise error


def read_turns(
    path: str | PathLike[str],
    reading: ReadSettings = DEFAULT_READING,
    *,
    on_invalid: Callable[[InvalidTurn], None] = _raise,
) -> Iterator[Turn]:
    """The file's turns, in order. A bad line raises `InvalidTurn`, or goes to `on_invalid` while reading goes on."""
    return (row.turn for row in read_rows(path, reading, on_invalid=on_invalid))


def read_rows(
    path: str | PathLike[str],
    reading: ReadSettings = DEFAULT_READING,
    *,
    on_invalid: Callable[[InvalidTurn], None] = _raise,
    on_progress: Callable[[int], None] | None = None,
) -> Iterator[Row]:
    """Like `read_turns`, with every field. `on_progress` hears how many of the file's bytes have been read."""
    name = "standard input" if path == STDIN else str(path)
    zone = reading.zone()
    positions: Counter[str] = Counter()
    for number, line in enumerate(_lines(path, name, on_progress), start=1):
        # Files joined with `cat` carry a mark at each seam.
        if not (line := line.removeprefix(codecs.BOM_UTF8)).strip():
            continue
        if number == 1 and line.strip() in (b"[", b"{", b"[{"):
            raise TonewireError(f"{name}: this is JSON spread over many lines; write one turn a line, as `jq -c` does")
        place = f"{name}, line {number}"
        try:
            fields = decode_fields(line)
            turn = to_turn(fields, zone, received=datetime.now(UTC))
        except InvalidTurn as error:
            on_invalid(error.at(place))
            continue
        if turn.conversation_id is not None and turn.message_id is None and turn.time is None:
            positions[turn.conversation_id] += 1
            turn = replace(turn, message_id=f"#{positions[turn.conversation_id]}")
        yield Row(turn, fields, place)


def _lines(path: str | PathLike[str], name: str, on_progress: Callable[[int], None] | None) -> Iterator[bytes]:
    try:
        with open(sys.stdin.fileno() if path == STDIN else path, "rb", closefd=path != STDIN) as raw:
            stream: BufferedIOBase = gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(_GZIP_MAGIC) else raw
            report = on_progress if raw.seekable() else None
            count = 0
            while line := stream.readline(MAX_RECORD_BYTES + 1):
                yield line
                if len(line) > MAX_RECORD_BYTES and not line.endswith(b"\n"):
                    _skip_rest_of_line(stream, name)
                if report and (count := count + 1) % 256 == 0:
                    report(raw.tell())
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise TonewireError(f"{name}: the gzip data is damaged or cut short; copy the file again") from None
    except OSError as error:
        raise TonewireError(f"{name}: {error.strerror}") from None


def _skip_rest_of_line(stream: BufferedIOBase, name: str) -> None:
    rest = stream.readline(_MAX_SKIPPED_BYTES)
    if len(rest) == _MAX_SKIPPED_BYTES:
        raise TonewireError(f"{name}: a line runs past 64 MB, so this is not JSON Lines; write one turn a line")
