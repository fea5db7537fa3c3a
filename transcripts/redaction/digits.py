"""Numbers however they are spelt. A spoken digit is padded with NUL to its word's length, so positions hold."""

import re

_FOLD = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)}  # Full-width ASCII.
_FOLD |= str.maketrans("\xa0\u2009\u202f\u3000\u200b‐‑‒–—−ㅡ·…‘’“”İ", "     -------..''\"\"i")  # İ lowers to two.
_UNUSUAL = re.compile(r"[^\x00-\x7f가-힣]")
_HANGUL = re.compile("[ㄱ-ㅣ가-힣]")
_ONES = "zero|one|two|three|four|five|six|seven|eight|nine"
_TEENS = "ten|eleven|twelve|thirteen|fourteen|fifteen|sixteen|seventeen|eighteen|nineteen"
_TENS = "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety"
_NATIVE = "빵|하나|둘|셋|넷|다섯|여섯|일곱|여덟|아홉"
_SINO = "공영일이삼사오육륙칠팔구"
_MISHEARD = {"won": "1", "to": "2", "too": "2", "tree": "3", "for": "4", "fore": "4", "ate": "8"}
_VALUES = {
    word: str(first + step * place)
    for words, first, step in [(f"{_ONES}|{_TEENS}", 0, 1), (_TENS, 20, 10), (_NATIVE, 0, 1)]
    for place, word in enumerate(words.split("|"))
} | {"oh": "0", "o": "0", "nought": "0", "niner": "9", "fourty": "40", "hundred": "00", "thousand": "000", **_MISHEARD}
_VALUES |= zip(_SINO, "001234566789", strict=True)
_PLACES = {"십": 10, "백": 100, "천": 1000}

ENGLISH = f"{_TEENS}|{_TENS}|{_ONES}|oh|o|nought|niner|fourty|double|triple|treble|hundred|thousand"
KOREAN = f"{_NATIVE}|[{_SINO}십백천]"
_ENGLISH = rf"(?!one (?:sec|mo|min|more|of|time|thing)|o')(?:{ENGLISH})(?![a-z])"
_SOUNDS_LIKE = rf"(?:{'|'.join(_MISHEARD)})\b"
_ENGLISH_RUN = (
    rf"(?!oh[,!.] (?!oh|zero))(?:(?:^|(?<=\bis )|(?<='s )){_SOUNDS_LIKE} (?=(?:{_ENGLISH} ){{2}}))?{_ENGLISH}"
    rf"(?:[ ,.-]{{1,5}}(?:(?<=[dn]d |ed )and |{_SOUNDS_LIKE},? ){{0,3}}{_ENGLISH})*+(?: {_SOUNDS_LIKE}(?=[.,]|$))?"
)
# Korean digits are also everyday syllables, so a run must end where a word or its stem ends.
_KOREAN_END = "(?![가-힣])|[요에예고라야랑인입였었번으로하맞이가은는을를과와도까죠거네]|구요|다시|국"
_KOREAN_RUN = rf"(?:{KOREAN})(?:(?:[ ,.-]{{1,5}}(?!이[요에고거번게]|일[단이]\b|사[용실]))?(?:{KOREAN})){{0,40}}"
_IN_ENGLISH = re.compile(rf"(?<![a-z])(?=[zotfsendhwa]){_ENGLISH_RUN}")
_IN_KOREAN = re.compile(
    rf"(?:(?<![가-힣])|(?<=[는은호에시네])|(?=[{_SINO}]{{4}}))(?!(?<=\d)일이){_KOREAN_RUN}(?={_KOREAN_END})"
)
_ENGLISH_WORDS = frozenset(ENGLISH.encode().split(b"|"))
_LETTERS_ONLY = bytes(code if chr(code).islower() and code < 128 else 32 for code in range(256))
_WORD = re.compile(
    rf"(?:(double|triple|treble|{_TENS})[ -])?((?:[{_SINO}]?[십백천])+[{_SINO}]?|{_NATIVE}|[a-z]+|[가-힣])"
)
_COPULA = re.compile(r"(?<=이)(?:[요고라야랑었]|에요)|(?<=이구)요")
_BESIDE_FIGURES = re.compile(r"(?<=\d[ -])|(?<=\d, )|[a-z]+,?[ -]\d")
_AMONG_FIGURES = re.compile(
    r".\d|(?:[^이]|하나|[다여]섯|일곱|여덟|아홉)[ -]\d|(?<=\d)[^일이](?![가-힣])|(?<=\d )[^이](?![가-힣])"
)
_ENDS_CLAUSE = re.compile(r"[.,?!]|$| and | then |이?요|입니다")
_REPEAT = re.compile(r"(double|triple|treble)[ -](\d)(?!\d\d)")
_PAUSE = re.compile(
    r"([0-9\x00])(?:(?:[ ,.-]{0,5}(?:u[hm]+|e[rh]m?|ah|hmm|(?:and )?then|dash|hyphen|space|[어음에]|그리고|그 ?다음에?"
    r"|다시|국에?|하이픈|대시|이?고요?|하고)){1,3}[ ,.-]{0,5}(?=\d)|(?<=\d{3}) ?[/_|~*] ?(?=\d{3}))"
)
GAP = r"\x00*+(?:[ \t\r\n,.()-]\x00*+){0,8}+"
NUMBER = rf"\d(?:{GAP}\d)*+\x00*+"
_NOT_DIGITS = bytes(code for code in range(256) if not 48 <= code <= 57)


def folded(text: str) -> str:
    """Lower case, with plain digits, spaces and hyphens, at the same length."""
    return (text if text.isascii() else _UNUSUAL.sub(_plain, text)).lower()


def _plain(sign: re.Match[str]) -> str:
    return str(int(sign[0])) if sign[0].isdecimal() else sign[0].translate(_FOLD)


def has_hangul(view: str) -> bool:
    return not view.isascii() and bool(_HANGUL.search(view))


def in_figures(view: str) -> str:
    if not _ENGLISH_WORDS.isdisjoint(view.encode().translate(_LETTERS_ONLY).split()):
        view = _IN_ENGLISH.sub(_english, view)
        view = _REPEAT.sub(lambda said: (said[2] * (2 if said[1] == "double" else 3)).ljust(8, "\0"), view)
    if has_hangul(view):
        view = _IN_KOREAN.sub(_korean, view)
    if len(digits_of(view)) < 2:
        return view
    return _PAUSE.sub(lambda pause: pause[1] + " ".ljust(len(pause[0]) - 1, "\0"), view)


def _english(run: re.Match[str]) -> str:
    """One word is a digit beside figures or at the end of a clause, but not in "the blue one"."""
    said, view = run[0], run.string
    if said in _VALUES and not _BESIDE_FIGURES.match(view, run.start()):
        everyday = said in ("oh", "o") or (said == "one" and len(view) > 6)
        if everyday or not _ENDS_CLAUSE.match(view, run.end()):
            return said
    return _WORD.sub(_figures, said)


def _korean(run: re.Match[str]) -> str:
    """One syllable is a digit among figures ("공1공") or as the whole reply, but not in "4일" or "이 카드"."""
    said, view = run[0], run.string
    if copula := _COPULA.match(view, run.end()):  # 이 is both "two" and "is": it is masked, but not counted.
        size = 2 if copula[0] == "요" and said[-1] == "구" else 1
        return said if len(said) == size else _WORD.sub(_figures, said[:-size]) + "\0" * size
    alone = len(view) <= len(said) + 3 and _ENDS_CLAUSE.match(view, run.end())
    return (
        said
        if said in _VALUES and not (alone or _AMONG_FIGURES.match(view, run.start()))
        else _WORD.sub(_figures, said)
    )


def _figures(word: re.Match[str]) -> str:
    before, value = word[1], _VALUES.get(word[2], "")
    if word[2] in ("double", "triple", "treble"):
        return word[0]
    if places := re.findall(rf"([{_SINO}]?)([십백천])", word[2]):
        total = sum(int(_VALUES.get(digit, 1)) * _PLACES[place] for digit, place in places)
        value = str(total + int(_VALUES.get(word[2][-1], 0)))
    elif before in ("double", "triple", "treble"):
        value *= 2 if before == "double" else 3
    elif before:
        value = _VALUES[before][: 1 if len(value) == 1 and value != "0" else 2] + value
    return value[: len(word[0])].ljust(len(word[0]), "\0")


def digits_of(number: str) -> str:
    return number.encode().translate(None, _NOT_DIGITS).decode()
