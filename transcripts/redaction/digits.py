"""Numbers however they are spelt. A spoken digit is padded with NUL to its word's length, so positions hold."""

import re

_FOLD = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # Full-width ASCII.
_FOLD |= str.maketrans("\xa0\u2009\u202f\u3000\u200b‐‑‒–—−’İ", "     ------'i")  # Lower-case İ is two characters.
_ONES = "zero|one|two|three|four|five|six|seven|eight|nine"
_TEENS = "ten|eleven|twelve|thirteen|fourteen|fifteen|sixteen|seventeen|eighteen|nineteen"
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_NATIVE = "영|하나|둘|셋|넷|다섯|여섯|일곱|여덟|아홉"
_VALUES = {
    word: str(first + step * place)
    for words, first, step in [(f"{_ONES}|{_TEENS}", 0, 1), (_TENS, 20, 10), (_NATIVE, 0, 1)]
    for place, word in enumerate(words.split("|"))
} | {"oh": "0", "o": "0", "hundred": "00", "thousand": "000", "dash": "-", "다시": "-", "에": "-"}
_VALUES |= zip("공일이삼사오육륙칠팔구", "01234566789", strict=True)
ENGLISH = f"{_TEENS}|{_TENS}|{_ONES}|oh|o|double|triple|hundred|thousand"
KOREAN = f"{_NATIVE}|공|일|이|삼|사|오|육|륙|칠|팔|구"
# Korean digits are also everyday syllables: it takes three in a row that end where a word or its stem ends.
_KOREAN_END = "(?![가-힣])|이?(?:요|에요|예요|고|구요|라|야|랑)|입니|인데|번|으?로"
_ENGLISH_PAUSE = "[ ,.-]{1,3}(?:dash |u[hm],? |(?<=thousand )and )?"
_KOREAN_PAUSE = "(?:에| ?다시)?[ ,.-]{0,2}(?!이[요에고라야랑]|이구요)"
_SPOKEN = re.compile(
    r"(?<![a-z])(?=[zotfsend공영일이삼사오육륙칠팔구하둘셋넷다여아])"  # Only for speed.
    rf"(?:\b(?:{ENGLISH})(?:{_ENGLISH_PAUSE}(?:{ENGLISH})\b)++|^(?:{_ONES}|{_TEENS}|{_TENS})(?=\.?$)"
    rf"|(?:\b|(?<=[는은호]))(?:{KOREAN})(?:{_KOREAN_PAUSE}(?:{KOREAN})){{2,40}}(?={_KOREAN_END}))"
)
_WORD = re.compile(rf"(?:(double|triple|{_TENS})[ -])?({_TEENS}|{_TENS}|{_ONES}|{_NATIVE}|다시|[a-z]+|[가-힣])")
GAP = r"\x00*+[ \t\n,.()\x00-]{0,8}+"
NUMBER = rf"\d(?:{GAP}\d)*+\x00*+"
_NOT_DIGIT = re.compile(r"\D+")


def folded(text: str) -> str:
    """Lower case, with plain digits, spaces and hyphens, at the same length."""
    return (text if text.isascii() else text.translate(_FOLD)).lower()


def in_figures(view: str) -> str:
    return _SPOKEN.sub(lambda phrase: _WORD.sub(_figures, phrase[0]), view)


def _figures(word: re.Match[str]) -> str:
    before, value = word[1], _VALUES.get(word[2], "")
    if before in ("double", "triple"):
        value *= 2 if before == "double" else 3
    elif before:
        value = _VALUES[before][: 1 if len(value) == 1 else 2] + value
    return value.ljust(len(word[0]), "\0")


def digits_of(number: str) -> str:
    return _NOT_DIGIT.sub("", number)
