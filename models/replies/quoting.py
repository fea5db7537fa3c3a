"""Quoting a passage so that the quotation says what the passage does."""

import re

_WORD = re.compile(r"[$€£¥₩]?(?:[^\W가-힣]|(?<=\d)[.,:/–~](?=\d)|(?<=[A-Za-z0-9])[-.@/'’](?=[a-z0-9]))+%?")
"""Not Hangul, whose particles are rightly left behind."""
_LOOSE_END = re.compile(r"(?:입니다|이에요|이며|이다)?[\s.,;]*$")
_SENTENCE_END = re.compile(r"\n|(?<=[.!?])(?<!\b\w\.)(?<!\b(?:Mr|Ms|Dr|St|No|vs)\.)(?<!\bMrs\.) +(?![a-z])|(?<=。)")


def whole_words(text: str, start: int, end: int) -> tuple[int, int]:
    """Widened, or "$19.99" could come out as "9.99" and "can't" as "can"; and without what ends its clause."""
    quoted = text[start:end]
    start, end = start + len(quoted) - len(quoted.lstrip()), start + len(_LOOSE_END.sub("", quoted))
    for word in _WORD.finditer(text):
        if word.start() < end and start < word.end():
            start, end = min(start, word.start()), max(end, word.end())
    return start, end


def sentence_around(text: str, start: int, end: int) -> str:
    """One that ends in a colon brings the lines that it introduces."""
    breaks = list(_SENTENCE_END.finditer(text))
    first = max((each.end() for each in breaks if each.end() <= start), default=0)
    last = min((each.start() for each in breaks if each.start() >= end), default=len(text))
    return text[first:] if text[:last].endswith(":") else text[first:last]
