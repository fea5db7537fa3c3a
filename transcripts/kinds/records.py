"""What every kind of file gives, and how the rows of a table become that."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from tonewire.transcripts.errors import InvalidTurn, TonewireError
from tonewire.transcripts.mapping import FieldMap

Records = Iterator[tuple[str, object]]
"""Each record's place in its file, and the record or an `InvalidTurn`."""
Item = TypeVar("Item")

_ROWS_ABOVE_HEADER = 50
SURE_HEADER = 3
"""A row that names this many fields ends the search. One that names fewer could be a title, such as "Messages"."""


def header_score(cells: Sequence[object], mapping: FieldMap) -> int:
    found = mapping.found([str(cell) for cell in cells if cell != ""])
    return len(found) if "text" in found or ("turns" in found and len(found) > 1) else 0


def best_header(rows: Iterable[tuple[int, Item]]) -> tuple[int, list[Item]]:
    """From rows and their scores: the header's score, and the rows from the header to the last that was looked at."""
    seen: list[tuple[int, Item]] = []
    for score, row in rows:
        seen.append((score, row))
        if score >= SURE_HEADER or len(seen) > _ROWS_ABOVE_HEADER:
            break
    best = max(range(len(seen)), key=lambda index: seen[index][0], default=0)
    return (seen[best][0] if seen else 0), [row for _, row in seen[best:]]


def no_header() -> TonewireError:
    return TonewireError(
        f"no header in the first {_ROWS_ABOVE_HEADER} rows names the column of messages; name it with --map text=COLUMN"
    )


def table_records(rows: Iterator[tuple[str, Sequence[object] | InvalidTurn]], *, ragged: bool) -> Records:
    """The first row is the header. Unless `ragged`, a value beyond its last name means a wrongly split row."""
    place, header = next(rows)
    if isinstance(header, InvalidTurn):
        raise header.at(place)
    columns: dict[str, int] = {}
    for index, cell in enumerate(header):
        if name := str(cell).strip():
            # A repeated name is kept apart, for the mapping to object if it matters.
            columns[f"{name} ({index + 1})" if name in columns else name] = index
    width = max(columns.values(), default=0) + 1
    for place, cells in rows:
        if isinstance(cells, InvalidTurn):
            yield place, cells
        elif not any(str(cell).strip() for cell in cells) or cells == header:
            continue
        elif not ragged and len(cells) > width and any(str(cell).strip() for cell in cells[width:]):
            yield place, InvalidTurn("invalid_field", "more cells than the header; quote a cell that holds a separator")
        else:
            padded = cells if len(cells) >= width else [*cells, *[None] * (width - len(cells))]
            yield place, {name: padded[index] for name, index in columns.items()}
