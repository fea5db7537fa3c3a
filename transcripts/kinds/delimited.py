"""CSV and TSV. The separator is whichever one makes a header of a line."""

import csv
from collections.abc import Iterator, Sequence
from copy import copy
from itertools import chain, dropwhile, islice, tee

from tonewire.transcripts.errors import InvalidTurn
from tonewire.transcripts.kinds.records import Records, best_header, header_score, no_header, table_records
from tonewire.transcripts.kinds.text import TOO_LONG, UnreadableAt, not_encoded, undecoded
from tonewire.transcripts.limits import MAX_ROW_CHARACTERS
from tonewire.transcripts.mapping import FieldMap

Lines = Iterator[tuple[int, str]]
_SEPARATORS = ",;\t|"
_MAX_HEADER_CHARACTERS, _MAX_HEADER_LINES = 20_000, 50


def delimited_records(lines: Lines, mapping: FieldMap, encoding: str) -> Records:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
    lines, ahead = tee(_decoded(lines, encoding))
    score, starts = best_header(_splits(ahead, mapping))
    if not score:
        raise no_header()
    first, separator = starts[0]
    return table_records(_rows(dropwhile(lambda line: line[0] < first, lines), separator), ragged=False)


def _decoded(lines: Lines, encoding: str) -> Lines:
    for number, line in lines:
        if undecoded(line):
            raise UnreadableAt(number, not_encoded(encoding))
        yield number, line


def _splits(lines: Lines, mapping: FieldMap) -> Iterator[tuple[int, tuple[int, str]]]:
    """For each line: its score as a header, its number and its best separator. `lines` comes from `tee`."""

    def merit(line: str, separator: str) -> tuple[int, int]:
        below = (text for _, text in islice(copy(lines), _MAX_HEADER_LINES))  # Read only if a cell is wrapped.
        row = (text[:_MAX_HEADER_CHARACTERS] for text in chain([line], below))
        cells = next(csv.reader(row, delimiter=separator, skipinitialspace=True), [])
        return header_score(cells, mapping), len(cells)

    for number, line in lines:
        merits = {separator: merit(line, separator) for separator in _SEPARATORS}
        best = max(merits, key=merits.__getitem__)
        yield merits[best][0], (number, best)


def _rows(lines: Lines, separator: str) -> Iterator[tuple[str, Sequence[str] | InvalidTurn]]:
    taken: list[tuple[int, str]] = []
    size = 0

    def feed() -> Iterator[str]:
        nonlocal size
        for number, line in lines:
            taken.append((number, line))
            if (size := size + len(line)) > MAX_ROW_CHARACTERS:
                raise UnreadableAt(taken[0][0], f"a quote is never closed, or the row is {TOO_LONG}")
            yield line

    # Unless it is strict, a stray quote silently swallows the rows after it.
    reader = csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True)
    width = 0
    while True:
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            yield from _misquoted(taken, separator, width)
        else:
            if len(taken) > 1 and _unquoted(taken, separator, width):  # Two stray quotes have paired up.
                yield from _misquoted(taken, separator, width)
            else:
                width = width or len(cells)
                yield f"line {taken[0][0]}", cells
        taken.clear()
        size = 0


def _unquoted(lines: Sequence[tuple[int, str]], separator: str, width: int) -> bool:
    """Many programs write TSV with no quoting at all, and then a quote is only a character."""
    return separator == "\t" and all(line.count("\t") + 1 == width for _, line in lines if line.strip())


def _misquoted(
    lines: Sequence[tuple[int, str]], separator: str, width: int
) -> Iterator[tuple[str, Sequence[str] | InvalidTurn]]:
    if _unquoted(lines, separator, width):
        yield from ((f"line {number}", line.rstrip("\r\n").split("\t")) for number, line in lines)
        return
    first, last = lines[0][0], lines[-1][0]
    cause = "a quote is out of place or never closed; inside a quoted cell, write each quote twice"
    yield f"line {first}" if first == last else f"lines {first} to {last}", InvalidTurn("invalid_field", cause)
