"""A page's table as CSV that a spreadsheet opens safely."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, tzinfo
from itertools import islice

import msgspec

_TIMES = frozenset({"time", "started", "ended", "began", "opened", "resolved", "written_at", "undone_at"})
_FORMULA_STARTS = tuple("=+-@＝＋－＠")
_ROWS_AT_ONCE = 5000


def csv_parts(table: Iterable[msgspec.Struct | Mapping[str, object]], zone: tzinfo) -> Iterator[bytes]:
    rows = (msgspec.structs.asdict(row) if isinstance(row, msgspec.Struct) else row for row in table)
    first = True
    while (part := list(islice(rows, _ROWS_AT_ONCE))) or first:
        text = io.StringIO()
        # Quoted, or a spreadsheet that splits at semicolons would start a new cell inside a customer's text.
        writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
        if first and part:
            writer.writerow(part[0])
        writer.writerows([_cell(name, value, zone) for name, value in row.items()] for row in part)
        yield text.getvalue().encode("utf-8-sig" if first else "utf-8")  # Excel needs the mark to read Korean.
        first = False


def _cell(name: str, value: object, zone: tzinfo) -> object:
    if name in _TIMES and isinstance(value, int | float):
        value = datetime.fromtimestamp(value, zone)
    if isinstance(value, tuple):
        value = "/".join(value)
    if isinstance(value, datetime):
        return value.isoformat(" ", "seconds")
    if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS):
        return "'" + value
    return round(value, 4) if isinstance(value, float) else value
