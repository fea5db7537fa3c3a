"""Which language a turn is in."""

import re
from collections.abc import Sequence
from functools import lru_cache

import pycld2

from tonewire.transcripts.turn import Turn

_CODES = {name.lower(): code.partition("-")[0] for name, code in pycld2.LANGUAGES}
_CODES |= {code: code for code in _CODES.values()}
_CODES = {name: code for name, code in _CODES.items() if len(code) == 2 and code not in ("un", "xx")}

# Names, slang and order codes fool the detector on less than this, and it needs no more than the second figure.
_MIN_WORDS = 4
_MAX_WORDS = 200
_GALICIAN = "gl"
"""What the detector calls short Spanish and Portuguese sentences."""
_HANGUL = re.compile("[가-힣ㄱ-ㅣ]")
_MIN_HANGUL_SHARE = 0.2
_MASK = re.compile(r"\[[A-Z_]+\]")


@lru_cache(maxsize=256)
def declared_language(name: str | None) -> str | None:
    """The two-letter code for `en`, `ko-KR`, `pt_BR` or `English`. None for anything unknown."""
    return _CODES.get(re.split("[-_]", name.lower())[0]) if name else None


def detected_language(words: Sequence[str]) -> str | None:
    """None unless the detector is sure."""
    distinct = dict.fromkeys(words[:_MAX_WORDS])
    if len(distinct) < _MIN_WORDS:
        return None
    reliable, _, guesses = pycld2.detect(" ".join(distinct), isPlainText=True)
    return declared_language(guesses[0][1]) if reliable and guesses[0][1] != _GALICIAN else None


def is_korean(text: str) -> bool:
    """Korean borrows English names for things but ends in its own words, and an English sentence may hold a name."""
    hangul = [bool(_HANGUL.search(word)) for word in _words(text)]
    return bool(hangul) and (hangul[-1] or sum(hangul) >= _MIN_HANGUL_SHARE * len(hangul))


def likely_language(turn: Turn, expected: Sequence[str]) -> str:
    """Also for a few words, which are taken to be in the first expected language that is written so."""
    if is_korean(turn.text):
        return "ko"
    words = _words(turn.text)
    known = declared_language(turn.language) or detected_language(words)
    if known and (known in expected or len(words) >= _MIN_WORDS):
        return known
    return next((language for language in expected if language != "ko"), "ko")


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", _MASK.sub(" ", text))
