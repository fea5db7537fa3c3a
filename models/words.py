"""Readable words, for the bags that the topic models read."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from tonewire.transcripts.redaction import MASK

_WORD = re.compile(r"[가-힣]+|[^\W\d_가-힣]+(?:['’][^\W\d_가-힣]+)*")
_MAX_COUNT = np.iinfo(np.uint8).max


def split_words(text: str) -> list[str]:
    """Runs of letters, in lower case. Redaction masks are not words."""
    return _WORD.findall(MASK.sub(" ", text).lower())


def is_hangul(word: str) -> bool:
    return "가" <= word[0] <= "힣"


class Vocabulary:
    def __init__(self, words: Sequence[str]) -> None:
        self._index = {word: index for index, word in enumerate(words)}
        self._longest = max(map(len, words), default=0)

    def find(self, words: Iterable[str]) -> list[int]:
        """Indices of the known words.

        Korean writes particles and endings onto the noun, so there the longest known start of a word counts:
        환불을 and 환불해주세요 are both 환불.
        """
        found = []
        for word in words:
            index = self._index.get(word)
            if index is None and is_hangul(word):
                for length in range(min(len(word) - 1, self._longest), 1, -1):
                    if (index := self._index.get(word[:length])) is not None:
                        break
            if index is not None:
                found.append(index)
        return found


def add_words(bag: NDArray[np.uint8], words: Iterable[int]) -> None:
    """Counts them in place. A count stops at 255."""
    counts = bag.data
    for word in words:
        if counts[word] < _MAX_COUNT:
            counts[word] += 1
