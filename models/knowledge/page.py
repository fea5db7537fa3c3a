"""What a person reads on an HTML page."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser, LexborNode

from tonewire.models.knowledge.cutting import END_OF_FOLD, Block, Heading, Line, tidy
from tonewire.models.knowledge.tables import Cell, row_lines

_NEVER_READ = """script, style, template, noscript, iframe, object, svg, canvas, video, audio, select, textarea, rt,
    del, s, strike, [style*="line-through" i], dialog, nav, [role=navigation], [role=search], [role=dialog],
    [role=alertdialog], [role=menu], [role=contentinfo], [role=complementary], [class*=breadcrumb], .navbar, .nav,
    .menu, .sidebar, .toc, #nav, #menu, #sidebar, #toc, #footer, .skip-link, .skip-navigation, .headerlink, .hash-link,
    [class*=cookie-banner], [id*=cookie-banner], [class*=cookie-consent], #onetrust-consent-sdk, #comments, .comments,
    .article-comments, .article-votes, .article-relatives, .article-sidebar, .article-author, .related-articles"""
"""Code, text that was struck out, navigation, and what help centres put around an article, such as users' comments."""
_HIDDEN = "[hidden], [aria-hidden=true], .hidden, .d-none, .sr-only, .visually-hidden, .visibility-hidden"
_HIDING = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I)
_STYLE_PARTS = re.compile(r"([^{}]*+)([{}]|$)")
_SIMPLE_SELECTOR = re.compile(r"(?:[a-z]+)?[.#][A-Za-z_][\w-]*")
_LEVELS = {f"h{level}": level for level in range(1, 7)} | {"summary": END_OF_FOLD.level}
_BLOCKS = re.compile(
    "p|div|section|article|main|header|footer|aside|blockquote|address|figure|figcaption|details|form|fieldset|legend"
    "|center|hr|ul|ol|li|dl|dd|pre|table|caption|tr|td|th"
)


def page_blocks(page: LexborHTMLParser) -> list[Block]:
    title = page.css_first("head > title")
    _remove_unseen(page)
    walk = _Walk([Heading(1, title.text())] if title else [])
    if root := page.css_first("main, [role=main]") or page.body:
        walk.visit(root)
    walk.end_line()
    return walk.blocks


def _remove_unseen(page: LexborHTMLParser) -> None:
    hidden = page.css(", ".join([_HIDDEN, *_hidden_by_styles(page)]))
    hidden += [node for node in page.css("[style]") if _HIDING.search(node.attrs.sget("style"))]
    # A click shows a folded answer or a tab.
    folded = {name for node in page.css("[aria-controls]") for name in node.attrs.sget("aria-controls").split()}
    unseen = [node for node in hidden if node.id not in folded and node.attrs.get("hidden") != "until-found"]
    own = set(page.css(":is(main, [role=main], article, section, blockquote) :is(header, footer, aside)"))
    for node in page.css("header, footer, aside, [role=banner]"):
        if node not in own:  # The site's, though a header may hold the page's title.
            unseen += node.css("a") if node.css_first("h1") else [node]
    unseen += page.css("button:not([aria-expanded], [aria-controls], :is(p, li, td, h2, h3, h4, h5, h6, dt) *)")
    for node in {*unseen, *page.css(_NEVER_READ)}:
        if node.tag not in ("html", "body"):  # Some pages stay hidden until their scripts have run.
            node.decompose(recursive=False)


def _hidden_by_styles(page: LexborHTMLParser) -> Iterator[str]:
    """Classes and ids that the page's own style sheets hide on every screen."""
    for sheet in page.css("style:not([media=print])"):
        inside: list[str] = []
        for text, brace in _STYLE_PARTS.findall(re.sub(r"/\*.*?(?:\*/|$)", "", sheet.text(), flags=re.S)):
            if brace == "{":
                inside.append(text)
            elif inside and (selectors := inside.pop()) and not inside and _HIDING.search(text):
                yield from filter(_SIMPLE_SELECTOR.fullmatch, map(str.strip, selectors.split(",")))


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
        if text := "".join(self._words).strip():
            if self._term.endswith("?"):
                self.blocks.append(Line(self._term))
                self._term = ""
            self.blocks.append(Line(f"{self._term.removesuffix(':')}: {text}" if self._term else text, self._lists > 0))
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
    rows = [[_cell(node) for node in row.iter() if node.tag in ("td", "th")] for row in table.css("tr")]
    return rows if any(len(row) > 1 for row in rows) else []


def _cell(node: LexborNode) -> Cell:
    text = _text_inside(node, " / ")
    row = node.parent
    group = row.parent if row else None
    first = row is not None and group is not None and row == next(group.iter())
    bold = first and (strong := node.css_first("b, strong")) is not None and tidy(strong.text()) == text
    spans = (node.attrs.sget(name).strip() for name in ("colspan", "rowspan"))
    names = node.tag == "th" or bold or (group is not None and group.tag == "thead")
    return Cell(text, names, *(int(span) if span.isdecimal() and len(span) < 6 else 1 for span in spans))
