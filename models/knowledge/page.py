"""What a person reads on an HTML page."""

import re

from selectolax.lexbor import LexborHTMLParser, LexborNode

from tonewire.models.knowledge.cutting import END_OF_FOLD, Block, Heading, Line, tidy
from tonewire.models.knowledge.tables import Cell, row_lines
from tonewire.models.knowledge.unseen import CONTENT, remove_unseen

_LEVELS = {f"h{level}": level for level in range(1, 7)} | {"summary": END_OF_FOLD.level}
_BLOCKS = re.compile(
    "p|div|section|article|main|header|footer|aside|blockquote|address|figure|figcaption|details|form|fieldset|legend"
    "|center|hr|ul|ol|li|dl|dd|pre|table|caption|tr|td|th"
)
RAISED = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_TYPED_BULLET = re.compile(r"^[•·▪◦●]\s*")


def page_blocks(page: LexborHTMLParser) -> list[Block]:
    title = page.css_first("head > title")
    remove_unseen(page)
    walk = _Walk([Heading(1, title.text())] if title else [])
    if root := page.css_first(CONTENT) or page.body:
        walk.visit(root)
    walk.end_line()
    return walk.blocks


class _Walk:
    def __init__(self, blocks: list[Block]) -> None:
        self.blocks = blocks
        self._words: list[str] = []
        self._term = ""
        self._lists = 0

    def visit(self, node: LexborNode) -> None:
        tag = node.tag or ""
        if tag == "-text":
            self._words.append(node.text_content or "")
        elif tag == "sup":  # Or a footnote would make "$91" of "$9".
            self._words.append(_text_inside(node).translate(RAISED))
        elif tag == "br":
            self.end_line()
        elif tag in _LEVELS or (tag == "button" and "aria-expanded" in node.attrs):
            self.end_line()
            self.blocks.append(Heading(_LEVELS.get(tag, _LEVELS["summary"]), _text_inside(node)))
        elif tag == "dt":
            self.end_line()
            self._term = _text_inside(node)
        elif tag == "pre":
            self.end_line()
            self.blocks += [Line(line, listed=True) for line in node.text().splitlines()]
        elif tag == "table" and (rows := _cells(node)):
            self.end_line()
            self.blocks += [Line(_text_inside(caption)) for caption in node.css("caption")]
            self.blocks += [Line(line, listed=True) for line in row_lines(rows)]
        elif _BLOCKS.fullmatch(tag):
            self.end_line()
            self._lists += tag == "li"
            self.visit_children(node)
            self.end_line()
            self._lists -= tag == "li"
        else:
            self.visit_children(node)

    def visit_children(self, node: LexborNode) -> None:
        for child in node.iter(include_text=True):
            self.visit(child)
        if node.tag in ("details", "dl"):
            self.end_line()
            self._term = ""
            self.blocks += [END_OF_FOLD] if node.tag == "details" else []

    def end_line(self) -> None:
        text, bullets = _TYPED_BULLET.subn("", "".join(self._words).strip())
        if text:
            if self._term.endswith("?"):
                self.blocks.append(Line(self._term))
                self._term = ""
            text = f"{self._term.removesuffix(':')}: {text}" if self._term else text
            self.blocks.append(Line(text, listed=bool(self._lists or bullets)))
        self._words.clear()


def _text_inside(node: LexborNode, between_lines: str = " ") -> str:
    walk = _Walk([])
    walk.visit_children(node)
    walk.end_line()
    return tidy(between_lines.join(block.text for block in walk.blocks))


def _cells(table: LexborNode) -> list[list[Cell]]:
    """Nothing for a table that only lays out the page."""
    if table.attrs.get("role") == "presentation" or table.css_first("td :is(table, h1, h2, h3)"):
        return []
    rows = [
        [_cell(node, first=number == 0) for node in row.iter() if node.tag in ("td", "th")]
        for number, row in enumerate(table.css("tr"))
    ]
    return rows if any(len(row) > 1 for row in rows) else []


def _cell(node: LexborNode, first: bool) -> Cell:
    """One that shows only a picture, such as a tick or a cross, says what the picture's `alt` does."""
    text = _text_inside(node, " / ") or tidy(" ".join(image.attrs.sget("alt") for image in node.css("img")))
    group = node.parent.parent if node.parent else None
    bold = first and (strong := node.css_first("b, strong")) is not None and tidy(strong.text()) == text
    spans = (node.attrs.sget(name).strip() for name in ("colspan", "rowspan"))
    names = node.tag == "th" or bold or (group is not None and group.tag == "thead")
    return Cell(text, names, *(int(span) if span.isdecimal() and len(span) < 6 else 1 for span in spans))
