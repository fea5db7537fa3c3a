"""Telling when a question is one that the FAQ list spells out."""

import re
from collections.abc import Mapping, Sequence

from tonewire.models.knowledge.cutting import tidy
from tonewire.models.knowledge.passage import Passage
from tonewire.models.knowledge.terms import without_courtesy

_WORDS = re.compile(r"\d+(?:[.,:/-]\d+)+|[^\W_]+|[$€£₩¥%+<>]")
"""The signs that change a question are words: "1.5" is not "15", nor "$5" "5%"."""


class Wordings:
    def __init__(self, entries: Mapping[Passage, Sequence[str]]) -> None:
        self._entries: dict[str, Passage | None] = {}
        for entry, questions in entries.items():
            for key in filter(None, map(_key, questions)):
                if (known := self._entries.setdefault(key, entry)) and known.text != entry.text:
                    self._entries[key] = None  # Two answers to one question: neither is safe.

    def entry(self, question: str) -> Passage | None:
        """Case, spacing, punctuation, and a greeting or thanks do not count.

        A typo does, since one letter also tells "lock" from "block" and 입금 from 출금.
        """
        return self._entries.get(_key(question))


def _key(question: str) -> str:
    return "".join(_WORDS.findall(without_courtesy(tidy(question)).casefold()))
