"""Results on standard output: a table on a terminal, and JSON Lines elsewhere."""

import sys
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

import msgspec

from tonewire.app.terminal import printable


def show_rows(rows: Sequence[Mapping[str, object]]) -> None:
    if sys.stdout.isatty():
        show_table(rows)
    else:
        show_json(rows)


def show_json(values: Iterable[object]) -> None:
    sys.stdout.buffer.write(msgspec.json.Encoder().encode_lines(values))
    sys.stdout.buffer.flush()


def show_table(rows: Sequence[Mapping[str, object]]) -> None:
    """A float is a share."""
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    if rows:
        numeric = {name: any(isinstance(row[name], int | float) for row in rows) for name in rows[0]}
        columns = (
            Column(name.replace("_", " "), justify="right" if number else "left", overflow="fold")
            for name, number in numeric.items()
        )
        table = Table(*columns, box=None, pad_edge=False)
        for row in rows:
            table.add_row(*(Text(_cell(name, value)) for name, value in row.items()))
        Console().print(table)


def _cell(name: str, value: object) -> str:
    if isinstance(value, datetime):
        return f"{value:%Y-%m-%d %H:%M}Z"
    if isinstance(value, float):
        return f"{value:.1%}"
    if isinstance(value, int) and "offset" not in name:  # An offset gets pasted into a command.
        return f"{value:,}"
    return "" if value is None else printable(str(value))
