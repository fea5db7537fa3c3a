"""From a document's headings and lines to passages."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from tonewire.models.knowledge.passage import Passage

MAX_PASSAGE_BYTES = 680
"""Of UTF-8, which tracks a subword tokenizer in both languages: about 110 English words, or 280 Korean characters."""
_MAX_TITLE_CHARACTERS = 200

_UNSEEN = re.compile("[\x00-\x08\x0e-\x1b\x7f\xad\u200b\u2060\ufeff\ud800-\udfff]")
_SHORTENED = r"""[A-Za-z] \d \d\.\s\d\d Mr|Ms|Dr|St|No|vs Mrs|[Mm]ax|[Mm]in|[Ee]xt|[Tt]el|inc|exc
    incl|excl|Sept [Aa]pprox Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sep|Oct|Nov|Dec Mon|Tue|Wed|Thu|Fri|Sat|Sun"""
_GOES_ON = "".join(rf"(?<!\b(?:{words})\.)" for words in _SHORTENED.split()) + r"(?!(?<=\d\.) \d)"
SENTENCE_END = re.compile(rf"(?:(?<=[.!?]){_GOES_ON}|(?<=[.!?][\"”’)])) (?![a-z])|(?<=[。！？])")
"""Not after an abbreviation, as in "$12 excl. VAT", nor inside the date "2026. 3. 15."."""
# Best first. Each matches where the next piece starts.
_CUTS = [
    SENTENCE_END,
    re.compile(r"(?<=[.;]) "),
    re.compile(r"(?<=[,:]) "),
    re.compile(" "),
    re.compile(f".{{{MAX_PASSAGE_BYTES // 16}}}"),
]


class Heading(NamedTuple):
    level: int
    text: str


class Line(NamedTuple):
    text: str
    listed: bool = False
    """A list's item or a table's row, which leans on the line before the list."""


Block = Heading | Line
END_OF_FOLD = Heading(7, "")
"""A folded answer's title, which ranks below every heading, says nothing of what follows the fold."""


def tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _UNSEEN.sub("", text)).split())


def cut(file: str, blocks: Iterable[Block]) -> list[Passage]:
    passages = []
    for heading, section in groupby(_under_headings(blocks), key=lambda pair: pair[0]):
        pieces = (piece for group in _groups(line for _, line in section) for piece in _fitted(group))
        passages += [Passage(file, heading[1], text) for text in _packed(pieces, "\n", MAX_PASSAGE_BYTES)]
    return passages


def _under_headings(blocks: Iterable[Block]) -> Iterator[tuple[tuple[int, str], Line]]:
    """Each line with its section's number and titles."""
    above: list[Heading] = []
    section, bare = (0, ""), False
    for number, block in enumerate([*blocks, None]):
        text = tidy(block.text) if block else ""
        if block and not text and block != END_OF_FOLD:
            continue
        if isinstance(block, Heading) and len(text) > _MAX_TITLE_CHARACTERS:
            block = Line(text)
        if isinstance(block, Line):
            yield section, Line(text, block.listed)
            bare = False
            continue
        # A subheading with nothing under it is a statement in large type, such as a telephone number.
        if bare and above[-1].level > 1 and (block is None or block.level <= above[-1].level):
            yield (-number, _path(above[:-1])), Line(above[-1].text)
        if block:
            above = [title for title in above if title.level < block.level]
            above += [Heading(block.level, text)] if text else []
            section, bare = (number, _path(above)), bool(text)


def _path(titles: Sequence[Heading]) -> str:
    return " > ".join(dict.fromkeys(title.text for title in titles))


def _groups(lines: Iterable[Line]) -> Iterator[list[Line]]:
    """Lines that belong together: a list with its lead-in, or a question with its answer."""
    group: list[Line] = []
    for line in lines:
        if group and not line.listed and not group[-1].text.endswith((":", "?")):
            yield group
            group = []
        group.append(line)
    yield group


def _fitted(group: Sequence[Line]) -> list[str]:
    """Where a group must be cut, each part repeats a short lead-in: "These cannot be returned:" decides its meaning."""
    first, *rest = texts = [line.text for line in group]
    if _size(whole := "\n".join(texts)) <= MAX_PASSAGE_BYTES:
        return [whole]
    leads = rest and not group[0].listed and _size(first) <= MAX_PASSAGE_BYTES // 3
    lead, texts = (f"{first}\n", rest) if leads else ("", texts)
    room = MAX_PASSAGE_BYTES - _size(lead)
    pieces = (piece.strip() for text in texts for piece in _evenly(text, room))
    return [lead + part for part in _packed(pieces, "\n", room)]


def _evenly(text: str, room: int) -> list[str]:
    """In the fewest parts, and those of like size, so that no last sentence is left without its subject."""
    pieces = list(_pieces(text, room, _CUTS))
    fewest = list(_packed(pieces, "", room))
    if len(fewest) > 1:
        for less in range(_size(text) // len(fewest), room, room // 16):
            if len(parts := list(_packed(pieces, "", less))) == len(fewest):
                return parts
    return fewest


def _pieces(text: str, room: int, cuts: Sequence[re.Pattern[str]]) -> Iterator[str]:
    if _size(text) <= room:
        yield text
        return
    start = 0
    for end in [*(found.end() for found in cuts[0].finditer(text)), len(text)]:
        if end > start:
            yield from _pieces(text[start:end], room, cuts[1:])
        start = end


def _packed(pieces: Iterable[str], glue: str, room: int) -> Iterator[str]:
    held: list[str] = []
    size = 0
    for piece in pieces:
        if held and size + _size(piece) > room:
            yield glue.join(held)
            held, size = [], 0
        held.append(piece)
        size += _size(piece) + len(glue)
    if held:
        yield glue.join(held)


def _size(text: str) -> int:
    return len(text.encode())
