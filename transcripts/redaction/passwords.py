"""Passwords: typed, quoted, spelt out or made of plain words."""

import re
from collections.abc import Iterator

from tonewire.transcripts.redaction.harmless import is_labelled, is_reference
from tonewire.transcripts.redaction.words import Word, find_runs

_FILLER = (
    r"(?:[ ,.:\"'(`-]|(?:u[hm]+|just|now|still|like|probably|either|actually|the word|all lower ?case|아마|그냥|한글로"
    r"|음|어)(?![a-z])){0,9}"
)
_STATED = re.compile(
    r"(?:(?: (?:for|on|to|of|i|you|that|we) (?:[a-z'-]+ ){0,2}[a-z'-]+)?(?: (?:is|was"
    r"|(?:should|might|will|would|used to) be)\b|'s| ?[:=?]| -|,(?= [^ ]+,))"
    rf"| still|[는은가을를]|(?= [\"'])){_FILLER}"
)
_CHANGES = re.compile(r"chang|set |updat|made|make")
_TERSE = re.compile(r"pwd?$|user ?(?:name)?:? \S+ password$")
_SPACE = re.compile(" ")
_TO = re.compile(rf"(?: back| from \S+)? (?:to|as) {_FILLER}")
_MAY_HOLD_ONE = re.compile(r"[0-9@$%^*+&!](?:(?<=[!-~가-힣][^!])|[a-z])")  # Only for speed.
_SPELLS = re.compile(r" (?:[a-z] [a-z] |capital |[\d가-힣]{2})")
_REPLY = re.compile(
    r"(?:^(?:(?:sure|ok|okay|yes|yeah|yep|oh|so|right|fine|sorry|no|and|then|네|예|아)\b[ ,.!]*){0,3}"
    rf"|\b(?:it'?s|(?:it|that|one|mine) (?:is|was)|(?:should|might|must|could|would|will|'d|'ll) be"
    rf"|(?:have|had|use|set|chose|remember) (?:is|was)|that'?s|[iw]a?s it|(?:how|what) about|make it"
    rf"|let'?s (?:do|go with|say)|maybe|try|tried|use|typed)\b){_FILLER}$"
)
_CLAUSE_END = re.compile(
    r"[\"'.,;)?]|\s*$|\n| (?:and|but|or|with|all|no|one word|i|if|as|like|spel[lt]\w*|which|so|please|lol|ok|thanks"
    r"|(?:does|did|is)n'?t|instead|again|then)\b| [(-]| ?[가-힣]"
)
_AFTER_A_NOUN = re.compile(
    r"이에요|예요|이요|입니다|인데|이고|[이였]었?[어는]|[\"']"
    r"|(?<=[가-힣]{2}[^어아해세네나래라려워와돼지만든군구져봐줘써대야냐니함음임])(?:요|\.?$)"
)
_ONE_TOKEN = re.compile(r"\s*(password|(?=[!-~]*\d)(?=[!-~]*[a-z])(?=[!-~]*[,;()'\"][!-~])[!-~]{6,64})\s*")
_SYMBOL = re.compile(r"[!@#$%^&*].*[a-z\d]|\d[!@#$%^&*]")
_QUOTED = re.compile(r"(?<![a-z])[\"']([^\"'\x01]{4,64})[\"'](?![a-z])")
# There is no dictionary here: these endings and words are what people say about a password, or to a request for one.
_REMARK = re.compile(
    r"(?:\w{3,8}(?:ed|ing)|\w{3,}(?:[^fi]ly|[ai]ble|ous|less|ful)|disappoint\w+|(?:in)?(?:correct|valid|secure)|wrong"
    r"|fine|good|great|perfect|cool|nice|done|gone|lost|forgot(?:ten)?|stolen|broken|reset|weak|strong|long|short"
    r"|private|safe|stupid|absurd|insane|crazy|rubbish|nonsense|garbage|scam|(?:bull)?shit|fuck|damn|stop|help|agent"
    r"|human|manager|unknown|blank|empty|different|ready|sensitive|case-sensitive|alright|moment|sec(?:ond)?|minute|bye"
    r"|goodbye|nothing|none|something|problem|bad|worst|waste|time|money|piece|load|joke|service|link|remember|changed?"
    r"|cancel|refund|leave|personal|confidential|necessary|easy|hard|simple|enough|already|used|fixed|saved|going|being"
    r"|error|issue|idea|course|.*(?:뭐|뭔|어디|무엇|언제|그대로|정상|오류|문제|잠시|잠깐|처음|개인|정보|필수|상태|자리"
    r"|변경|분실|재설정|찾기|초기화|문의|입력|확인|이상|동일|사기|최악|짜증|엉망|장난|그거|이거|때문|[중건거것]))\W*"
)


def find_passwords(view: str, names_end: set[int], asked: bool, given: bool) -> Iterator[tuple[int, int]]:
    """Only what has the form of an answer, so that a refusal or a complaint keeps its words."""
    if asked and (whole := _ONE_TOKEN.fullmatch(view)):
        yield whole.span(1)
        return
    stated = {link.end() for end in names_end if (link := _link(view, end))}
    if not (asked or stated or _MAY_HOLD_ONE.search(view) or (names_end and _SPELLS.search(view))):
        return
    for quoted in _QUOTED.finditer(view):
        if (quoted.start(1) in stated or asked) and not _is_remark(quoted[1].split()):
            yield quoted.span(1)
    for run in find_runs(view, 0, len(view)):
        start, end = run[0].start, run[-1].end
        placed = start in stated or (asked and is_reply(view, start))
        placed = placed or (start - 1 in names_end and run[-1].sort == "spelt" and not view[start - 2].isascii())
        if (asked or names_end) and _is_value(view, run, placed):
            yield start, end
        else:
            yield from (word[:2] for word in run if _stands_out(view, word, sure=asked or given or bool(names_end)))


def _link(view: str, name_end: int) -> re.Match[str] | None:
    """The words that lead from "password" to its value."""
    before = max(0, name_end - 40), name_end
    return (
        _STATED.match(view, name_end)
        or (_CHANGES.search(view, *before) and _TO.match(view, name_end))
        or (_TERSE.search(view, *before) and _SPACE.match(view, name_end))
    )


def is_reply(view: str, start: int) -> bool:
    return bool(_REPLY.search(view, max(0, start - 48), start))


def _stands_out(view: str, word: Word, sure: bool) -> bool:
    text = view[word.start : word.end]
    if word.sort == "mixed":  # After a mere mention, "xr500" is more likely a product.
        odd = sure or len(view) < len(text) + 12 or bool(_SYMBOL.search(text))
    else:
        around = view[max(0, word.start - 2) : word.end + 2]
        odd = sure and word.sort == "plain" and bool(re.match("[a-z]{5}", text) and re.search("[가-힣]", around))
    return odd and len(text) > 3 and not is_reference(view, word.start)


def _is_value(view: str, run: list[Word], placed: bool) -> bool:
    start, end = run[0].start, run[-1].end
    texts = [view[word.start : word.end] for word in run]
    if all(not re.search("[a-z가-힣!@#*]", text) for text in texts):
        return False  # A number, which has rules of its own.
    spelt = [word for word in run if word.sort == "spelt" and not is_labelled(view, word.start, word.end)]
    plain = [text for word, text in zip(run, texts, strict=True) if word.sort == "plain"]
    if len(spelt) > 2 and len(spelt) >= len(plain) and end - start > 4 and (placed or len(run) > 3):
        return True
    if not placed or len(plain) > 5 or end - start < 3 or is_reference(view, start):
        return False
    if any(word.sort == "mixed" for word in run):
        return run[-1].sort != "plain"
    if spelt:
        remark = _is_remark(plain) and not view.isascii()
        return not remark and (run[-1] in spelt or bool(_CLAUSE_END.match(view, end)))
    closed = _CLAUSE_END if texts[-1].isascii() else _AFTER_A_NOUN
    return len(plain) == len(run) and bool(closed.match(view, end)) and not _is_remark(plain)


def _is_remark(words: list[str]) -> bool:
    """Three rare words in a row are seldom a sentence, so one of them may be "correct"."""
    return sum(bool(_REMARK.fullmatch(word)) for word in words) > (len(words) > 2)
