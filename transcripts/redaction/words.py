"""Runs of words that could spell out a password or a mailbox. Everyday words break a run."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

_EVERYDAY = re.compile(
    r"the|an|and|but|or|so|if|as|at|by|for|from|in|into|of|off|on|to|too|up|out|with|about|because|cos|since|after"
    r"|before|am|is|are|was|were|be|been|do|does|did|has|have|had|can|could|will|would|should|must|might|cannot"
    r"|[a-z]+'[a-z]{1,2}|(?:do|does|did|ca|wo|is)nt|[=/|~<>]+|im|its|thats|whats|it|me|my|we|us|our|you|your|ur|he|him"
    r"|his|she|her|they|them|their|mine|this|that|these|those|here|there|what|why|how|who|when|where|which|no|not|nope"
    r"|never|yes|yeah|yep|ok|okay|sure|oh|u[hm]+|erm?|hmm+|well|just|only|also|still|now|then|again|ever|very|really"
    r"|all|any|some|one|new|old|same|please|pls|thanks?|thx|gosh|god|dear|ugh|sorry|hi|hello|hey|wait|hold|hang|let"
    r"|think|know|guess|maybe|like|use[ds]?|using|try|tried|typed?|typing|set|get|got|go|need|want|send|sent|says?|said"
    r"|keeps?|works?|spel[lt](?:ed)?|followed|spaces?|word|actually|right|lol|btw|pass(?:word|phrase|code)?|pwd?|pin"
    r"|e-?mail|address|account|log ?in|username|current|temp(?:orary)?|contact|reach|make|call|put|change|case"
    r"|.*[는은을를]|..+[가도서면데다까죠게]|[제내]가|저도|[그이]게|근데|네|예|아|아니|어|음|그|저|제|내|왜|좀|다시|지금"
    r"|그냥|혹시|아마|그럼|그리고|전부|비밀|번호|비밀번호|비번|암호|패스워드|이?메일|주소|아이디|임시|현재|기존|새"
)
_SPELT = re.compile(
    r"[a-z]|zero|two|three|four|five|six|seven|eight|nine|\w+teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
    r"|[\d\x00.-]*\d[\d\x00]*\W*|[!@#$%^&*_+-]+|capital|caps?|(?:upper|lower)(?:[ -]?case)?|small|letter|number|dot"
    r"|period|point|underscore|dash|hyphen|plus|exclamation|question|mark|bang|hash(?:tag)?|pound|dollar|sign|symbol"
    r"|star|asterisk|ampersand|percent|alpha|bravo|charlie|delta|echo|foxtrot|golf|hotel|india|juliet+|kilo|lima|mike"
    r"|november|oscar|papa|quebec|romeo|sierra|tango|uniform|victor|whiske?y|x-?ray|yankee|zulu|[대소]문자|영[문어]"
    r"|숫자|특수문자|느낌표|물음표|골뱅이|[샵샾점쩜닷]|별표?|달러|언더바|언더스코어|밑줄|하이픈"
    r"|(?:에이치?|[비씨시디이지티피큐오유알엘엠엔]|에[프스]|아이|[제케]이|브이|더블유|엑스|와이|제트)+"
)
_MIXED = re.compile(
    r"[a-z][!#&*_.?-]*\d|\d[!#&*_-]*(?!(?:st|nd|rd|th|[ap]m|[gm]b|[sxkg])\b)[a-z]|[a-z][$%@^+*]|\d[@^]|[ㄱ-ㅊ]\d"
    r"|[a-z][!#&][a-z]"
)
_ENDING = r"이?(?:에요|예요|요|고요?|구요|라고요?|랑|야|[었였][가-힣]{1,3})|입니다|인데요?|으?로요?|에|하고"
_WORD = re.compile(
    r"([!#-&*+\--~\x00à-ɏㄱ-ㅣ]+(?:'[a-z]{1,2}\b)?(?<![.?:])"
    rf"|[가-힣]+?(?=(?:{_ENDING})?(?![가-힣])))((?:{_ENDING})(?![가-힣]))?"
)
_AS_IN = re.compile(r"(?<=\b[a-z] )(?:as in|for|like) [a-z]+|\bat (?:sign|symbol)")
_BRIDGE = re.compile(
    r"(?:[ ,.-]|(?:and|then|case|with|an?|the|followed by|u[hm]|에|하고|이?랑|이?고|으?로|그리고|뒤에"
    r"|다음에)(?![a-z])){1,8}"
)
_IN_A_PHRASE = re.compile(r" (?:in|of|on|and|over|the)(?: the)? ")
_JOINTS = {"dot", "underscore", "hyphen", "dash", "점", "쩜", "닷", "언더바"}
_NOT_TYPED = re.compile(
    r"://|#[a-z_]{3,}#|^(?:ctrl|command)|\.(?:png|jpe?g|pdf)$"
)  # A link, a template's blank, a shortcut or a file.
MAX_LETTERS = 64

Sort = Literal["mixed", "spelt", "plain"]


class Word(NamedTuple):
    start: int
    end: int
    sort: Sort
    """As in "hunter2"; a letter, number or symbol; any other."""


def find_runs(view: str, start: int, end: int) -> Iterator[list[Word]]:
    run: list[Word] = []
    for word in _words(view, start, end):
        if run and not _continues(view, run[-1], word):
            yield run
            run = []
        run.append(word)
    if run:
        yield run


@lru_cache(maxsize=4096)
def _sort_of(text: str) -> Sort | None:
    if _SPELT.fullmatch(text):
        return "spelt"
    if _NOT_TYPED.search(text):
        return None
    return "mixed" if _MIXED.search(text) else None if _EVERYDAY.fullmatch(text) else "plain"


def _words(view: str, start: int, end: int) -> Iterator[Word]:
    # An aside, as in "b as in boy", belongs to the spelling.
    part = _AS_IN.sub(lambda aside: "#" * len(aside[0]), view[start:end])
    found = list(_WORD.finditer(part))
    texts = ["", *(match[1] for match in found), ""]
    for match, before, text, after in zip(found, texts, texts[1:], texts[2:], strict=False):
        span = start + match.start(), start + match.end(1)
        if text in ("i", "a") and not any(len(near) == 1 or _SPELT.fullmatch(near) for near in (before, after)):
            continue
        if sort := _sort_of(text[:MAX_LETTERS]):
            yield Word(*span, sort)
        elif after in _JOINTS or before in _JOINTS:
            yield Word(*span, "plain")


def _continues(view: str, last: Word, word: Word) -> bool:
    gap = view[last.end : word.start]
    if (
        gap in ("", " ")
        or (last.sort == "spelt" and gap == "로 ")
        or (last.sort == word.sort == "plain" and _IN_A_PHRASE.fullmatch(gap))
    ):
        return True
    return (word.sort == "spelt" and bool(_BRIDGE.fullmatch(gap))) or (
        last.sort == "spelt" and gap == ", " and word.sort == "mixed"
    )
