"""A table's rows as lines that can be understood alone: "Plan: Basic; Price: $9 a month"."""

from collections.abc import Iterator, Sequence
from itertools import takewhile, zip_longest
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
    header = list(takewhile(_is_header, grid[:-1]))
    columns = zip_longest(*([cell.text for cell in row] for row in header), fillvalue="")
    names = [" ".join(dict.fromkeys(filter(None, column))) for column in columns]
    for row in grid[len(header) :]:
        if len(row) > 1 and row[0].columns >= len(row):  # A note across the whole table.
            yield row[0].text
        elif not any(names) and len(row) == 2 and row[0].text and row[1].text:
            yield _named(row[0].text, row[1].text)
        else:
            pairs = zip_longest(names, (cell.text for cell in row), fillvalue="")
            yield "; ".join(_named(name, text) for name, text in pairs if text)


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
