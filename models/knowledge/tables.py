"""A table's rows as lines that can be understood alone: "Plan: Basic; Price: $9 a month"."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import NamedTuple

_MAX_COLUMNS = 100


class Cell(NamedTuple):
    text: str
    names: bool
    """It is set as a header."""
    columns: int = 1
    rows: int = 1


def row_lines(table: Sequence[Sequence[Cell]]) -> Iterator[str]:
    grid = list(_spread(table))
    names: list[str] = []
    section, in_header = "", False
    for row in grid:
        across, more = len(row) > 1 and row[0].columns >= len(row), row is not grid[-1]
        if across and more and row[0].names:  # A title, which holds until the next.
            section, in_header = row[0].text, False
        elif across:  # A note.
            yield row[0].text
        elif more and _is_header(row) and (in_header or not names or section):
            pairs = zip_longest(names if in_header else [], (cell.text for cell in row), fillvalue="")
            names = [top if f" {top}".endswith(f" {own}") else f"{top} {own}".strip() for top, own in pairs]
            in_header = True
        else:
            in_header = False
            yield "; ".join(filter(None, [section, *_values(names, row)]))


def _values(names: Sequence[str], row: Sequence[Cell]) -> list[str]:
    if not any(names) and len(row) == 2 and row[0].text and row[1].text:
        return [_named(row[0].text, row[1].text)]
    return [_named(name, text) for name, text in zip_longest(names, (cell.text for cell in row), fillvalue="") if text]


def _is_header(row: Sequence[Cell]) -> bool:
    return all(cell.names or not cell.text for cell in row) and any(cell.names for cell in row[1:] or row)


def _named(name: str, text: str) -> str:
    return f"{name.removesuffix(':')}: {text}" if name else text


def _spread(table: Sequence[Sequence[Cell]]) -> Iterator[list[Cell]]:
    """A merged cell stands in every place that it covers."""
    above: dict[int, Cell] = {}
    for cells in table:
        row = {column: cell._replace(rows=cell.rows - 1) for column, cell in above.items() if cell.rows > 1}
        column = 0
        for cell in cells:
            for _ in range(max(1, min(cell.columns, _MAX_COLUMNS - column))):
                while column in row:
                    column += 1
                row[column] = cell
        above = row
        yield [row.get(column, Cell("", False)) for column in range(max(row, default=-1) + 1)]
