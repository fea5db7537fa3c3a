"""From a file of any kind to its records. The first bytes tell the kind, so standard input needs no name."""

import gzip
import io
import re
import shutil
import sys
import tempfile
import zlib
from collections.abc import Callable
from contextlib import ExitStack
from itertools import chain
from typing import BinaryIO, cast

from tonewire.transcripts.errors import TonewireError
from tonewire.transcripts.kinds.delimited import delimited_records
from tonewire.transcripts.kinds.json_text import json_documents, json_lines
from tonewire.transcripts.kinds.parquet import parquet_records
from tonewire.transcripts.kinds.records import Records
from tonewire.transcripts.kinds.text import UnreadableAt, lines, not_encoded
from tonewire.transcripts.kinds.workbook import workbook_records
from tonewire.transcripts.limits import MAX_ROW_CHARACTERS, check_expansion
from tonewire.transcripts.mapping import FieldMap
from tonewire.transcripts.paths import JSON_SUFFIXES, STDIN, name_of, suffix_of

_GZIP, _ZIP, _PARQUET = b"\x1f\x8b", b"PK\x03\x04", b"PAR1"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"
_OTHER_ARCHIVES = (b"BZh9", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf")
_OPENS_A_LIST = re.compile(r"\[\s*(?:[{\[\]]|$)")


def read_records(path: str, mapping: FieldMap, encoding: str, on_progress: Callable[[int], None]) -> Records:
    """`on_progress` hears how many bytes have been read. Raises `TonewireError` for a file that cannot be read."""
    try:
        with open(sys.stdin.fileno() if path == STDIN else path, "rb", closefd=path != STDIN) as raw:
            for count, record in enumerate(_by_kind(raw, suffix_of(path), mapping, encoding)):
                if count % 256 == 0 and raw.seekable():
                    on_progress(raw.tell())
                yield record
    except UnreadableAt as error:
        raise TonewireError(f"{name_of(path)}, {error}") from None
    except (TonewireError, EOFError, zlib.error, UnicodeError, OSError) as error:
        raise TonewireError(f"{name_of(path)}: {_cause(error, encoding)}") from None


def _cause(error: Exception, encoding: str) -> object:
    if isinstance(error, EOFError | zlib.error | gzip.BadGzipFile):
        return "the gzip data is damaged or cut short; copy the file again"
    if isinstance(error, UnicodeError):
        return not_encoded(encoding)
    return error.strerror if isinstance(error, OSError) else error


def _by_kind(raw: io.BufferedReader, suffix: str, mapping: FieldMap, encoding: str) -> Records:
    with ExitStack() as stack:
        stream: BinaryIO = raw
        start = raw.peek(8)
        if start.startswith((_GZIP, _ZIP, _PARQUET)) and not raw.seekable():
            shutil.copyfileobj(raw, stream := stack.enter_context(tempfile.TemporaryFile()))
            stream.seek(0)
        if start.startswith(_GZIP):
            stream = stack.enter_context(_unpacked(stream))
            start = stream.read(8)
            stream.seek(0)
            if start.startswith((_GZIP, _ZIP, _PARQUET)):
                raise TonewireError("it is compressed twice; unpack it first")
        if start.startswith(_OLD_OFFICE):
            raise TonewireError("it is an .xls or password-protected workbook; save it as .xlsx, without a password")
        if start.startswith(_OTHER_ARCHIVES):
            raise TonewireError("only gzip is unpacked; unpack it first")
        if start.startswith(_PARQUET):
            yield from parquet_records(stream)
        elif start.startswith(_ZIP):
            yield from workbook_records(stream, mapping)
        else:
            # Undecodable bytes are kept for now, so that the message can name their line.
            text = io.TextIOWrapper(stream, encoding, errors="surrogateescape", newline="")
            yield from _text_records(stack.enter_context(text), suffix, mapping)


def _unpacked(stream: BinaryIO) -> BinaryIO:
    """Unpacking is far quicker than reading rows, so a first pass finds a bomb or damage early."""
    unpacked = gzip.GzipFile(fileobj=stream, mode="rb")
    while unpacked.read(2**20):
        check_expansion(stream.tell(), unpacked.tell())
    unpacked.seek(0)
    return cast(BinaryIO, unpacked)


def _text_records(text: io.TextIOWrapper, suffix: str, mapping: FieldMap) -> Records:
    number, first = 1, text.readline(MAX_ROW_CHARACTERS + 1).removeprefix("\ufeff")
    while first.isspace():
        number, first = number + 1, text.readline(MAX_ROW_CHARACTERS + 1)
    if not (opening := first.strip()):
        return
    numbered = lines(chain([first], iter(lambda: text.readline(MAX_ROW_CHARACTERS + 1), "")), number)
    if _OPENS_A_LIST.match(opening):
        spread = True
    elif opening[0] == "{":
        spread = opening[-1] in "{[,:" or len(first) > MAX_ROW_CHARACTERS
    elif suffix in JSON_SUFFIXES:
        spread = suffix not in (".jsonl", ".ndjson")  # There a bad first line spoils only itself.
    else:
        yield from delimited_records(numbered, mapping, text.encoding)
        return
    yield from json_documents(first, text, number, mapping) if spread else json_lines(numbered, text.encoding)
