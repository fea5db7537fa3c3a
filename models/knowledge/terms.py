"""The terms by which English and Korean text is matched."""

import re
import unicodedata
from functools import lru_cache

import Stemmer

_WORD = re.compile(r"[가-힣]+|\d+|[^\W\d_가-힣]+")


def words_of(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text).casefold())


@lru_cache(200_000)
def terms_of(word: str) -> tuple[str, ...]:
    if "가" <= word[0] <= "힣":
        return (word[0], *(word[start : start + 2] for start in range(len(word) - 1)))
    return (Stemmer.Stemmer("english", 0).stemWord(word),)
