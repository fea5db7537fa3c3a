"""Quoting a passage so that the quotation says what the passage does."""

import re

from tonewire.models.knowledge.cutting import SENTENCE_END

_SIGNS = r"(?:(?<![^\s(])[-−+](?=[$€£¥₩]?\d))?[$€£¥₩]?"
_INSIDE = r"(?<=\d)[.,:/–~*](?=\d)|(?<=[A-Za-z0-9])[-.@/'’](?=[a-z0-9])|(?<=\b[Nn]on)-"
_WORD = re.compile(rf"{_SIGNS}(?:[^\W가-힣]|{_INSIDE})+%?")
"""Not Hangul, whose particles are rightly left behind."""
_LOOSE_END = re.compile(r"(?:입니다|이에요|이며|이다)?[\s.,;]*$")

_BREAK = re.compile(rf"\n|{SENTENCE_END.pattern}")
_PROSE = r".*(?:[.!?。][\"”’)]?|[니한된있없]다|[세어아에예해]요)$"
_ITEM = rf"(?!{_PROSE}).+$"
_ROW = r"[^:.\n]{1,60}: "
_UNBROKEN = re.compile(
    rf"""
    :\n{_PROSE}(?s:.*)  # A list of sentences, whose end cannot be told.
    | :(?:\n{_ITEM} | \n{_PROSE}(?=\n{_ITEM}(?<!:)))+ (?:(?:(?<=[,;])|(?<=\bor)|(?<=\band))\n.+)?
    | (?:\n(?!(?-x:{_ROW})){_ITEM}(?<!:))+  # A list that no colon announces.
    | ^(?-x:{_ROW}).*(?<!:)$
    | \?\s  # A question and its answer.
    | \s(?=(?:However|But|Except|Unless|Otherwise|다만|하지만|그러나)\b | 단, | ※)
    """,
    re.M | re.X,
)
_QUALIFYING = re.compile(
    r"\d|: |n['’]t\b|\b(?:no|not|cannot|never|neither|nor|without|only|if|unless|however|but|except|excl\w*|plus|extra"
    r"|up to|at (?:least|most)|than|over|under|above|below|from|within|until|before|after|between|max\w*|min(?:imum)?"
    r"|about|around|approx\w*|usually|per|an? (?:minute|hour|day|night|week|month|year)|hundred|thousand|[mb]illion)\b"
    r"|않|없|아[니닙닌]|불가|제외|별도|이상|이하|이내|미만|초과|최대|최소|까지|부터|경우|다만|단,|※|\b[안못약월]\b|[면만]\b",
    re.I,
)
"""Another figure, a row's other values, a negation, a limit or a condition."""


def whole_words(text: str, start: int, end: int) -> tuple[int, int]:
    """Widened, or "$19.99" could come out as "9.99" and "can't" as "can"; and without what ends its clause."""
    quoted = text[start:end]
    start, end = start + len(quoted) - len(quoted.lstrip()), start + len(_LOOSE_END.sub("", quoted))
    for word in _WORD.finditer(text):
        if word.start() < end and start < word.end():
            start, end = min(start, word.start()), max(end, word.end())
    return start, end


def sentence_around(text: str, start: int, end: int) -> str:
    """With what decides its meaning: its whole row, a list with its lead-in, or a "However" that follows."""
    return text[slice(*_around(text, start, end))]


def stands_alone(text: str, start: int, end: int) -> bool:
    """Whether the span is still true without its sentence, as "Sundays" of "We never deliver on Sundays" is not."""
    first, last = _around(text, start, end)
    rest = f"{text[first:start]} {text[end:last]}"
    return "\n" not in text[first:last] and not _QUALIFYING.search(rest)


def _around(text: str, start: int, end: int) -> tuple[int, int]:
    unbroken = {place for each in _UNBROKEN.finditer(text) for place in range(*each.span())}
    breaks = [each for each in _BREAK.finditer(text) if each.start() not in unbroken]
    first = max((each.end() for each in breaks if each.end() <= start), default=0)
    return first, min((each.start() for each in breaks if each.start() >= end), default=len(text))
