"""Markdown, read as the page that it renders to."""

import html
import re

from markdown_it import MarkdownIt
from markdown_it.token import Token
from selectolax.lexbor import LexborHTMLParser

from tonewire.models.knowledge.cutting import Block, Heading
from tonewire.models.knowledge.page import page_blocks

_MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])
_FRONT_MATTER = re.compile(
    r"\s*(---|\+\+\+)[ \t]*\n((?=\s*(?:#.*\n\s*)*+[\w-]+ *[:=])(?s:.*?))\n(?:\1|\.\.\.)[ \t]*$", re.M
)
_TITLE = re.compile(r"^title *[:=] *([\"']?)(.*)\1", re.M | re.I)
_DOTTED_YEAR = re.compile(r"(?<=\b\d{4}\.) (?=\d\d?\.)")
_TAG = re.compile(r"<([A-Za-z][\w-]*)")
_NEVER_CLOSED = frozenset(["br", "hr", "img", "wbr", "input", "p", "li"])
_LEFT_BOLD = re.compile(r"\*\*(?=[^\s*])([^*]+)(?<=\S)\*\*(?=[가-힣])")
_MARKS = re.compile(r"^(?:\[[ xX]\]|\[![A-Z]+\])(?: |$)|^:::\w* ?| \{#[\w-]+\}$")
"""A task's box, the kind of a call-out, and a heading's id."""


def markdown_blocks(text: str) -> list[Block]:
    titles: list[Block] = []
    text = text.replace("\xa0", " ")  # Typed by accident after a "#", it would undo the heading.
    if front := _FRONT_MATTER.match(text):
        text = text[front.end() :]
        titles += [Heading(0, title[2]) for title in _TITLE.finditer(front[2])][:1]
    # With a plain space, a line that opens with the date "2026. 3. 1." is three empty lists.
    tokens = _MARKDOWN.parse(_DOTTED_YEAR.sub("\xa0", text))
    closed = _NEVER_CLOSED | {name.lower() for name in re.findall(r"</([\w-]+)", text)}
    for token in tokens:
        _keep_stars_in_figures(token.children or [])
        for inline in token.children or ():
            _as_meant(inline, closed)
    page = _MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {})
    return titles + page_blocks(LexborHTMLParser(f"<body><main>{page}"))


def _keep_stars_in_figures(tokens: list[Token]) -> None:
    """To CommonMark the stars of "60*40*30 cm" and "*135*2#" are emphasis, which would leave other numbers."""
    opened = []
    for place, token in enumerate(tokens):
        if token.type == "em_open":
            opened.append(place)
        elif token.type == "em_close":
            pair = opened.pop(), place
            if any(tokens[at + 1].content[:1].isdigit() for at in pair if _follows_a_word(tokens, at)):
                for at in pair:
                    tokens[at] = Token("text", "", 0, content=token.markup)


def _follows_a_word(tokens: list[Token], at: int) -> bool:
    return 0 < at < len(tokens) - 1 and tokens[at - 1].content[-1:].isalnum()


def _as_meant(token: Token, closed: frozenset[str]) -> None:
    if token.type == "text":  # CommonMark leaves the stars of "**50%**를", where a particle follows a sign.
        token.content = _MARKS.sub("", _LEFT_BOLD.sub(r"\1", token.content))
    elif token.type == "html_inline" and (tag := _TAG.match(token.content)) and tag[1].lower() not in closed:
        token.content = "" if token.content.endswith("/>") else html.escape(token.content)  # "<order number>"
