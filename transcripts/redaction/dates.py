"""Dates, for when a date of birth is expected."""

import re
from collections.abc import Iterator

from tonewire.transcripts.redaction.harmless import MONTH

_DAY = r"(?:first|second|third|(?:four|fif|six|eigh|nin|twelf|[a-z]{1,7}(?:en|ie))th)(?![a-z])"
_SAID = (
    r"(?:twenty|thirty|nineteen|ten|eleven|twelve|[a-z]{3,5}(?:teen|ty)|one|two|three|four|five|six|seven|eight|nine"
    r"|oh)\b"
)
_PIECE = rf"(?:\d[\d\x00]{{0,32}}+(?:st|nd|rd|th)?|{_DAY}|{_SAID})"
_THEN = r"(?:[ ,./'\x00-]{1,12}+(?:(?:of|the|and|in|u[hm]|slash),? ){0,2}'?)"
_KOREAN = r"[\d\x00공영일이삼사오육유칠팔구십시백천]{1,9}(?: [\d\x00일이삼사오육칠팔구십백]{1,6}){0,3}"
_LUNAR_DAY = "(?:초|열|스무)?(?:하루|이틀|사흘|나흘|닷새|엿새|이레|여드레|아흐레|열흘|보름|그믐)"
_DATE = re.compile(
    rf"(?<![a-z\d])(?=[\da-z])(?:(?:{_PIECE}{_THEN}?){{1,3}}{MONTH}(?:{_THEN}?{_PIECE}){{0,5}}"
    rf"|{MONTH}(?:{_THEN}?{_PIECE}){{1,6}}|(?:{_PIECE}[ -])?(?:{_DAY}|\d\d?(?:st|nd|rd|th))(?:{_THEN}{_PIECE}){{1,5}}"
    rf"|(?<=in )(?:19|20[01])\d\d?(?!\d)|(?:christmas|new year'?s|valentine'?s)(?: day| eve)?,? {_PIECE}(?: {_PIECE})?"
    rf"|\d{{1,4}}(?: ?[./-] ?\d{{1,4}}){{2}}|\d\d?/\d\d?(?!\d)"
    rf"|{_PIECE}(?: {_PIECE})?(?: slash(?: {_PIECE}){{1,4}}){{1,2}})"
    rf"|(?:\b|(?<=[은는이]))(?:(?:{_KOREAN} ?년[도생]?(?:이고|이요|에)?,? ?)?(?:(?:[음양]력"
    rf"|[어음]) )?{_KOREAN} ?월(?: ?{_LUNAR_DAY}| ?{_KOREAN} ?(?:일|(?![가-힣])|(?=[요입이에])))?"
    rf"|(?:19|20)?\d\d\x00* ?년(?! ?[째전간동])|{_KOREAN} ?년(?=[생도이]))"
)
_PART = re.compile(
    rf"(?<![a-z\d])(?:(?:{_PIECE}[ -])?(?:{_DAY}|\d\d?(?:st|nd|rd|th))|{MONTH}|{_KOREAN} ?일)(?=[.,?]|$|이?요|입니다"
    rf"|이에요|생)"
)
_EVENT = re.compile(
    r"(?:order|deliver|ship|arriv|bought|purchas|paid|pay|charg|due|expir|book|appointment|since|until|sent|came|renew"
    r"|flight|start|open|mov|주문|배송|결제|예약|가입|만료)(?:(?!birth|born|dob|생)[^.,?\d]){0,24}(?:\d\d? )?$"
)
_KOREAN_EVENT = re.compile(
    r"(?:에|부터|까지|자로?) ?(?!태어|출생)[가-힣 ]{0,3}(?:주문|배송|결제|예약|가입|구매|도착|신청)"
)


def find_dates(view: str, parts: bool) -> Iterator[tuple[int, int]]:
    """Except those said to be of something else. With `parts`, a lone "March" or "the fourth" too."""
    for pattern in (_DATE, _PART)[: 1 + parts]:
        for date in pattern.finditer(view):
            if not (
                _EVENT.search(view, max(0, date.start() - 36), date.start()) or _KOREAN_EVENT.match(view, date.end())
            ):
                yield date.span()
