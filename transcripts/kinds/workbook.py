"""Excel workbooks: every visible sheet that holds a table of messages."""

import logging
import warnings
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain
from typing import Any, BinaryIO

from tonewire.transcripts.errors import TonewireError
from tonewire.transcripts.kinds.records import SURE_HEADER, Records, best_header, header_score, no_header, table_records
from tonewire.transcripts.limits import check_expansion
from tonewire.transcripts.mapping import FieldMap

log = logging.getLogger(__name__)

_MAX_SHEET_ROWS = 2**20
"""Excel's own limit."""
_MAX_HELD_BYTES = 400_000_000
"""Sheets are streamed, but the other XML parts, with the table of shared strings, are held in memory."""


def workbook_records(stream: BinaryIO, mapping: FieldMap) -> Records:
    import openpyxl

    warnings.filterwarnings("ignore", module="openpyxl")  # They are about styles, or they quote a cell.
    try:
        _check_archive(stream)
        with closing(openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)) as book:
            yield from _tables([sheet for sheet in book.worksheets if sheet.sheet_state == "visible"], mapping)
    except TonewireError:
        raise
    except Exception:  # openpyxl passes on whatever its zip and XML readers raise.
        raise TonewireError("the workbook is damaged or cut short; save it again as .xlsx") from None


def _check_archive(stream: BinaryIO) -> None:
    """zipfile reads no further than these stated sizes."""
    with zipfile.ZipFile(stream) as archive:
        parts = archive.infolist()
    if not any(part.filename.startswith("xl/") and part.filename.endswith("workbook.xml") for part in parts):
        raise TonewireError("it is a zip archive but no .xlsx workbook; unpack it, or save it as .xlsx")
    for part in parts:
        check_expansion(part.compress_size, part.file_size)
    held = (part for part in parts if not part.filename.startswith(("xl/worksheets/", "xl/media/")))
    if sum(part.file_size for part in held) > _MAX_HELD_BYTES:
        raise TonewireError(f"its text is over the limit of {_MAX_HELD_BYTES:,} bytes for a workbook; save it as CSV")


def _tables(sheets: Sequence[Any], mapping: FieldMap) -> Records:
    tables = []
    for number, sheet in enumerate(sheets, start=1):
        rows = _rows(sheet, f"sheet {number}, " if len(sheets) > 1 else "")
        score, ahead = best_header((header_score(row[1], mapping), row) for row in rows)
        tables.append((number, score, ahead, rows))
    # Beside a real table, a sheet of notes may also have a cell that says "Comment".
    if not (enough := min(max((score for _, score, *_ in tables), default=0), SURE_HEADER - 1)):
        raise no_header()
    for number, score, ahead, rows in tables:
        if score >= enough:
            yield from table_records(chain(ahead, rows), ragged=True)
        elif any(sum(cell != "" for cell in cells) > 1 for _, cells in ahead):
            log.warning("left out sheet %d of a workbook: it has no header that names its messages", number)


def _rows(sheet: Any, lead: str) -> Iterator[tuple[str, list[object]]]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # Some programs state too few rows.
    for number, cells in enumerate(sheet.iter_rows(values_only=True), start=1):
        if number > _MAX_SHEET_ROWS:
            raise TonewireError(f"a sheet is over the limit of {_MAX_SHEET_ROWS:,} rows; save it as CSV")
        if cells:
            values = ["" if cell is None else unescape(cell) if isinstance(cell, str) else cell for cell in cells]
            yield f"{lead}row {number}", values
