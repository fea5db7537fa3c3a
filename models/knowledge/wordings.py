"""Telling when a question is one that the FAQ list spells out."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from tonewire.models.knowledge.passage import Passage

_COURTESY = (
    r"hi(?: there)?|hello(?: there)?|hey(?: there)?|good (?:morning|afternoon|evening)|excuse me|quick question"
    r"|please|pls|plz|thanks|thank you|thx|안녕하세요|안녕하십니까|저기요|혹시|감사합니다|고맙습니다|[ㅠㅜㅎㅋ]+"
)
_WORDS = re.compile(r"[ㄱ-ㅣ]+|\d+(?:[.,:/-]\d+)+|[^\Wㄱ-ㅣ_]+|[$€£₩¥%+<>]")
"""The signs that change a question are words: "1.5" is not "15", nor "$5" "5%"."""
_OPENING, _CLOSING = re.compile(rf"^(?:(?:{_COURTESY}) ){{1,3}}"), re.compile(rf"(?: (?:{_COURTESY})){{1,3}}$")


class Wordings:
    def __init__(self, entries: Mapping[Passage, Sequence[str]]) -> None:
        self._entries: dict[str, Passage | None] = {}
        for entry, questions in entries.items():
            for key in filter(None, map(_key, questions)):
                if (known := self._entries.setdefault(key, entry)) and known.text != entry.text:
                    self._entries[key] = None  # Two answers to one question: neither is safe.

    def entry(self, question: str) -> Passage | None:
        """Case, spacing, punctuation, and a greeting or thanks around it do not count.

        A typo does, since one letter also tells "lock" from "block" and 입금 from 출금.
        """
        return self._entries.get(_key(question))


def _key(question: str) -> str:
    words = " ".join(_WORDS.findall(unicodedata.normalize("NFC", question).casefold()))
    return _CLOSING.sub("", _OPENING.sub("", words)).replace(" ", "")
