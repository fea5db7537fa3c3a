"""The words of a set of conversations, from a sample that is spread over it and always the same."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

import msgspec
from msgspec.structs import asdict

from tonewire.analytics.database import Database
from tonewire.analytics.selection import Selection
from tonewire.models.words import Vocabulary, split_words

_LEAST_CONVERSATIONS = 3
_SURE = 2.5
"""Standard errors between a word's two shares."""
_NEW_WORD_LETTERS = 5


class Bag(NamedTuple):
    """The distinct words of one conversation."""

    customer: set[str]
    agent: set[str]


class Telling(msgspec.Struct, frozen=True):
    word: str
    share: float
    other_share: float


class _Picked(msgspec.Struct, frozen=True):
    key: int
    name: str
    minute: int
    minutes: int


class _Said(msgspec.Struct, frozen=True):
    key: int
    customer: str
    agent: str


class Words:
    """Takes the bundle's vocabulary, which has no stop words and gives Korean nouns without their particles."""

    def __init__(self, vocabulary: Sequence[str]) -> None:
        self._words, self._vocabulary = vocabulary, Vocabulary(vocabulary)
        self._known = {word: rank for rank, word in enumerate(vocabulary)}

    def sample(
        self,
        database: Database,
        selection: Selection,
        by: Literal["topic", "is_negative", "is_scored"],
        names: list[str],
        each: int,
    ) -> defaultdict[str, list[Bag]]:
        """Up to `each` conversations for each of these values of the column."""
        bags: defaultdict[str, list[Bag]] = defaultdict(list)
        if picked := database.rows("sample", _Picked, by=by, names=names, each=each, **asdict(selection)):
            name_of = {row.key: row.name for row in picked}
            starts, lengths = [row.minute for row in picked], [row.minutes for row in picked]
            for said in database.rows("said", _Said, keys=list(name_of), starts=starts, lengths=lengths):
                bags[name_of[said.key]].append(Bag(self._terms(said.customer), self._terms(said.agent)))
        return bags

    def commonest(self, bags: Sequence[set[str]], count: int) -> list[str]:
        counts = Counter(word for bag in bags for word in bag if word in self._known)
        return sorted(counts, key=lambda word: (-counts[word], self._known[word]))[:count]

    def telling(self, these: Sequence[Bag], others: Sequence[Bag], count: int) -> list[Telling]:
        """What customers say clearly more often in these conversations than in the others."""
        if not these or not others:
            return []
        here, there = (Counter(word for bag in bags for word in bag.customer) for bags in (these, others))
        found = []
        for word, times in here.items():
            # Outside the vocabulary are mostly stop words, but also new ones, such as a product's name.
            new = there[word] <= len(others) // 100 and len(word) >= _NEW_WORD_LETTERS
            if times >= _LEAST_CONVERSATIONS and (word in self._known or (new and times >= len(these) / 5)):
                pooled = (times + there[word]) / (len(these) + len(others))
                error = math.sqrt(pooled * (1 - pooled) * (1 / len(these) + 1 / len(others)))
                if (share := times / len(these)) - (other := there[word] / len(others)) > _SURE * error:
                    found.append(Telling(word, share, other))
        return sorted(found, key=lambda row: (row.other_share - row.share, row.word))[:count]

    def knows(self, word: str) -> bool:
        return bool(self._vocabulary.find([word]))

    def _terms(self, text: str) -> set[str]:
        words = set(split_words(text))
        known = {word for word in words if word in self._known}
        return known | {
            self._words[found[0]] if (found := self._vocabulary.find([word])) else word for word in words - known
        }
