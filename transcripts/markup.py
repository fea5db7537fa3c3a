"""A message's own words, without HTML, Markdown, control codes or the mail that it quotes.

Every pattern stops at the next opening of its own kind, so that hostile text takes linear time.
"""

import html
import re

_BLOCKS = "p|div|br|hr|li|ul|ol|dl|dt|dd|tr|table|tbody|thead|tfoot|h[1-6]|blockquote|pre|section|header|footer|o:p"
_INLINE = (
    "a|b|i|u|s|em|strong|span|font|img|code|sub|sup|small|big|strike|del|ins|mark|center|td|th|col|colgroup|html|body"
    "|meta|link|button|label|wbr|speak|break|prosody|emphasis|say-as"
)
# Only known tags, so that "<sigh>", "<3" and "a < b" stay.
_TAG = re.compile(rf"</?({_BLOCKS}|{_INLINE})(?:\s++[\w:-]++\s*+=[^<>]*+|\s*+/?)>|<[!?](?:doctype|xml)[^<>]*+>", re.I)
_ALSO_WORDS = frozenset(["<a>", "<b>", "<i>", "<u>", "<s>", "<small>", "<big>"])
"""Sizes and choices, unless they are closed."""
_BLOCKQUOTE = re.compile(r"<(/?)blockquote\b[^<>]*+>", re.I)
_BLOCK_NAMES = re.compile(_BLOCKS, re.I)
_UNSEEN = re.compile(r"<(head|style|script|title)\b[^<>]*+>(?:(?!<\1).)*?</\1>|<!--(?:(?!<!--).)*?-->", re.I | re.S)
_ENTITY = re.compile(r"&(?:[a-zA-Z]\w{1,30}|#\d{1,7}|#[xX][0-9a-fA-F]{1,6});")
_LINK = re.compile(r"!?\[([^\[\]\n]*+)\]\((?:https?://|mailto:|tel:|/)[^\[\s)]*+(?: \"[^\"\[\n]*+\")?\)")
# Not inside a word or around symbols, so that "f**k", "****1234", "snake_case" and "*^^*" stay.
_EMPHASIS = [
    re.compile(rf"(?<![\w{mark}])({mark}{{1,3}})(?=[\w\"'\[$#])([^{mark}\n]++)(?<!\s)\1(?![a-zA-Z0-9@{mark}])")
    for mark in (r"\*", "_", "`")
]
_CONTROL = re.compile(r"\x1b\[[0-9;]{0,40}[a-zA-Z]|[\x00-\x08\x0e-\x1f\x7f\xad\u200b\ufeff\ud800-\udfff]")
_SUSPECT = re.compile(r"[<&*_`\]\x00-\x08\x0a-\x1f\x7f\xa0\xad\u200b\ufeff\ud800-\udfff]")
_SENT, _SUBJECT = r"[ \t]*+(?:Sent|Date|보낸 ?날짜) ?: .*+", r"[ \t]*+(?:Subject|제목) ?:.*+"
_QUOTE_OPENING = re.compile(
    r"^[ \t]*+(?:On (?=.{0,80}\d:\d\d).{10,200}\n?.{0,100}wrote:[ \t]*+$"
    r"|\d{4}[년.] ?\d(?=.{0,40}\d:\d\d).{10,200}작성:[ \t]*+$"
    r"|-{2,20} ?(?:Original Message|원본 메시지|원본 메일) ?-{2}"
    rf"|(?:From|보낸 ?사람) ?: .{{1,200}}\n(?:{_SENT}\n(?:.++\n){{0,6}}?{_SUBJECT}|{_SUBJECT}\n{_SENT}))",
    re.M,
)
_QUOTED_LINE = re.compile(r"^[ \t]*+>.*\n?", re.M)


def plain(text: str) -> str:
    if not _SUSPECT.search(text):
        return text.strip()
    words = _words(text)
    if _BLOCKQUOTE.search(text) and _QUOTE_OPENING.search(words):
        return _QUOTED_LINE.sub("", _unquoted(_words(_blockquotes_as_marks(text)))).strip() or words.strip()
    return _unquoted(words).strip() or words.strip()


def _words(text: str) -> str:
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if "<" in text and (bared := _untagged(_UNSEEN.sub("", text))) != text:
        text = "\n".join(filter(None, (" ".join(line.split()) for line in bared.split("\n"))))
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)
    text = _LINK.sub(r"\1", _CONTROL.sub("", text).replace("\xa0", " "))
    for emphasis in _EMPHASIS:
        text = emphasis.sub(r"\2", text)
    return text


def _untagged(text: str) -> str:
    lower = text.lower()
    kept = {tag for tag in _ALSO_WORDS if f"</{tag[1:]}" not in lower}
    return _TAG.sub(lambda tag: tag[0] if tag[0].lower() in kept else _gap(tag), text)


def _blockquotes_as_marks(text: str) -> str:
    """Each becomes one empty quoted line, so that a reply below it stays."""
    first, *pieces = _BLOCKQUOTE.split(text)
    outside, depth = [first], 0
    for closing, piece in zip(pieces[::2], pieces[1::2], strict=True):
        depth = max(depth - 1, 0) if closing else depth + 1
        outside.append("<br>&gt;<br>" if depth else piece)
    return "".join(outside)


def _gap(tag: re.Match[str]) -> str:
    name = tag[1] or ""
    return "\n" if _BLOCK_NAMES.fullmatch(name) else " " if name.lower() in ("td", "th", "img", "break") else ""


def _unquoted(text: str) -> str:
    """Where the quoted lines are marked, replies may stand between them. Otherwise the quote runs to the end."""
    if "\n" not in text or not (opening := _QUOTE_OPENING.search(text)):
        return text
    before, after = text[: opening.start()], text[opening.end() :].lstrip()
    return before + _QUOTED_LINE.sub("", after) if after.startswith(">") else before
