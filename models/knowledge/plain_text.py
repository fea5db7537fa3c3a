"""The headings, paragraphs and lists of a text file, going by how people lay them out."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from tonewire.models.knowledge.cutting import Block, Heading, Line
from tonewire.models.knowledge.tables import Cell, row_lines

_RULE = re.compile(r"([-=_*~─━])(?: ?\1){2,}")
_BULLET = re.compile(r"(?:[-*+–·○]|\(?\d\d?\)|\d\d?\.(?! \d\d?\.))\s+|[•▪◦‣●ㆍ①-⑳]\s*")
_MARKED_HEADING = re.compile(r"(#+) (.+?)[ #]*|[■□▶◆◇]\s*([^:]+)|[\[【]([^\]】]+)[\]】]|={2,} *([^=]+?) *={2,}")
_TITLE_WORDS = re.compile(r"(?:\d\d?[.)] |\d\d?(?:\.\d\d?)+\.? |제\d+[장조] ?)?([^\W\d][^\d:;.!@]*)(?<![,다요])")
_TABLE_RULE = re.compile(r"[-+|:= ]+")
_MAX_TITLE_COLUMNS, _MIN_WRAP_COLUMNS, _MAX_WRAP_COLUMNS = 50, 40, 132


def text_blocks(text: str) -> Iterator[Block]:
    paragraphs = [part.strip("\n").splitlines() for part in re.split(r"\n\s*\n", text) if part.strip()]
    for number, paragraph in enumerate(paragraphs):
        if lines := [line.strip() for line in paragraph if line.strip()]:
            if _RULE.fullmatch(lines[0]) and len(lines) > 1:
                del lines[0]
            if heading := _heading(lines, 1 if number == 0 else 2):
                yield heading
                del lines[0]
            yield from _table(lines) or _unwrapped([line for line in lines if not _RULE.fullmatch(line)])


def _heading(lines: Sequence[str], level: int) -> Heading | None:
    """A marked or underlined line, or a few words with no figures that make no sentence."""
    first, below = lines[0], lines[1] if len(lines) > 1 else ""
    if len(first) <= _MAX_WRAP_COLUMNS and (marked := _MARKED_HEADING.fullmatch(first)):
        return Heading(min(len(marked[1] or "") or level, 6), marked[marked.lastindex or 0])
    if _columns(first) > _MAX_TITLE_COLUMNS or "|" in first or "\t" in first:
        return None
    if _RULE.fullmatch(below) and not first.endswith("."):
        return Heading(level, first)
    if not _TITLE_WORDS.fullmatch(first) or _continues(first, below, max(map(_columns, lines))):
        return None
    if first.isupper() or not below or (below.endswith(".") and not _BULLET.match(below)):
        return Heading(level, first)
    return None


def _table(lines: Sequence[str]) -> list[Line]:
    """Rows of cells between bars, or between tabs as a spreadsheet pastes them. The first may name the columns."""
    if any(_BULLET.fullmatch(line[: line.find("\t") + 1]) for line in lines):  # A list, as Word pastes it.
        return []
    rows = [re.split(r"[|\t]", line.strip("|")) for line in lines if not _TABLE_RULE.fullmatch(line)]
    if len(rows) < 2 or len(rows[0]) < 2 or any(len(row) != len(rows[0]) for row in rows):
        return []
    # Two columns need no names, and "Monday, Closed" would pass for them.
    wordy = len(rows[0]) > 2 and not any(map(str.isdigit, "".join(rows[0])))
    header = wordy or any(map(_TABLE_RULE.fullmatch, lines[1:2]))
    cells = [[Cell(text.strip(), header and row is rows[0]) for text in row] for row in rows]
    return [Line(line, listed=True) for line in row_lines(cells)]


def _unwrapped(lines: Sequence[str]) -> Iterator[Line]:
    width = max(map(_columns, lines), default=0)
    held: list[str] = []
    listed, before = False, ""
    for line in lines:
        if (bullet := _BULLET.match(line)) or not _continues(before, line, width):
            yield Line(" ".join(held), listed)
            held, listed = [], bullet is not None
        held.append(line[bullet.end() :] if bullet else line)
        before = line
    yield Line(" ".join(held), listed)


def _continues(before: str, line: str, width: int) -> bool:
    """Whether only the margin ended the line before, as opposed to the lines of an address or of opening hours."""
    if not before or not line or re.match(r"[^\W\d][\w ]{0,20}: ", line):
        return False
    if line[0].islower() and before[-1] not in ".:!?":
        return True
    full = _columns(f"{before} {line.split()[0]}") > 0.85 * width
    return full and _MIN_WRAP_COLUMNS <= width <= _MAX_WRAP_COLUMNS


def _columns(text: str) -> int:
    return len(text) if text.isascii() else sum(1 + (unicodedata.east_asian_width(letter) == "W") for letter in text)
