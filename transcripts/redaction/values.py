"""Values known by their context: named in the same turn, or asked for in an earlier one."""

import re
from collections.abc import Collection, Iterable, Iterator

from tonewire.transcripts.redaction.digits import NUMBER, digits_of
from tonewire.transcripts.redaction.harmless import DATE_OR_PRICE, is_labelled
from tonewire.transcripts.redaction.kinds import KINDS, REFERENCE, kind_named

Value = tuple[int, int, str]
"""Start, end and kind."""

_LINK = re.compile(
    r"(?: (?:for|on|of|to|from) (?:[a-z]+ ){1,3}?(?=is|was))?(?:[\s:=,#\"'(-]"
    r"|(?:number|code|is|was|it|s|to|as|be|should|might|either|now|still|just|on|in|the|of|um|uh|i think)(?![a-z])"
    r"|[는은가이를을도요](?![가-힣])|[앞뒤뒷]|[가-힣\d]{0,2} ?자리|아마|번호){0,12}+"
)
_COPULA = re.compile(r"(?:\bis|\bwas|'s|[:=는은])\W*$")
_IS_MY = re.compile(r"(\d[\d\x00 -]{2,40}|\S*\d\S*) (?:is|was) (?:my|the) $")
_TURN_END = re.compile(r"(?:이?요|입니다)?\W?$")
_OR = re.compile(r",? (?:or|아니면) (?:maybe )?")
_NUMBER = re.compile(rf"(?:\+|\((?=\d+\)))?{NUMBER}")
_MONTH = r"(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)(?:r?uary|ch|il|[ey]|ust|t|t?ember|ober)?(?![a-z])"
_DAY = r"(?:twenty.|thirty.)?(?:first|second|third|(?:four|fif|six|eigh|nin|twelf|[a-z]{1,7}(?:en|ie))th)"
_PIECE = rf"(?:\d[\d\x00]{{0,24}}+(?:st|nd|rd|th)?|{_DAY})"
_THEN = r"(?:[ ,./'-]{1,3}(?:of |the |and )?)"
_KOREAN = r"[\d\x00공영일이삼사오육유칠팔구십시백천]{1,9}"
_DATE = re.compile(
    rf"(?<![a-z\d])(?=[\da-z])(?:{_PIECE}{_THEN}?{_MONTH}(?:{_THEN}?{_PIECE}){{0,4}}|{_MONTH}(?:{_THEN}?{_PIECE}){{1,5}}"
    rf"|\d{{1,4}}(?:[./-] ?\d{{1,4}}){{2}}|\d\d?/\d\d?(?!\d))"
    rf"|\b(?:{_KOREAN} ?년생? ?)?{_KOREAN} ?월(?: ?{_KOREAN} ?일)?|\b{_KOREAN} ?년생"
)
_SHAPES = {"dob": _DATE, "iban": re.compile(rf"\b[a-z]{{2}}\d\d ?(?:[a-z]{{4}} ?)?(?:{NUMBER})?(?<! )")}
_TOKEN = re.compile(r"[!#-&*-+\--~\x00]+(?<![.?])")
_MIXED = re.compile(rf"(?<![!#-&*-+\--~\x00])(?=[!#&*./a-z_-]*+[\d$%@^+]){_TOKEN.pattern}")
_NOT_A_WORD = re.compile(r"[a-z][!#&*_.-]*\d|\d[!#&*_]*(?!st|nd|rd|th|[ap]m)[a-z]|[a-z][$%@^+]|\d[@^]")
_LONE_WORD = re.compile(
    r"(?:(?:sure|ok|okay|yes)[, ]+)?(?:it'?s |it is )?\"?([a-z][a-z_]{3,})\"?(?:\.|이?에?요|입니다|, all \w+ ?\w*)?\s*"
)
_QUOTED = re.compile(r'(?<=")[^"\x01]{4,64}(?=")')
_CLAUSE_END = re.compile(r"[\"']|[.,]|\s*$| and | but |이?에?요|예요|입니다|인데")
# There is no dictionary here: these endings and words are what people say about a password, or to a request for one.
_REMARK = re.compile(
    r"\w*(?:ed|ing|ly|ble|ous|less|ful)|(?:in)?(?:correct|valid|secure)|wrong|right|fine|good|okay|sure|yes|yeah|nope"
    r"|never|what|wait|sorry|thanks|hello|done|gone|lost|forgot(?:ten)?|stolen|broken|reset|same|weak|strong|long|short"
    r"|private|safe|stupid|absurd|insane|crazy|rubbish|nonsense|garbage|scam|(?:bull)?shit|fuck|damn|stop|help|agent"
    r"|human|please|unknown|blank|empty|different|here|there|that|this|again|ready|temporary|case-sensitive"
)


def find_volunteered(view: str, names: Iterable[re.Match[str]]) -> Iterator[Value]:
    """As in "my pin is 4821 or 4812" and "4821 is my pin". With nothing after "is", an empty value."""
    for name in names:
        if (kind := kind_named(name)) == REFERENCE:
            continue
        link = _LINK.match(view, name.end())
        assert link
        at, stated = link.end(), bool(_COPULA.search(link[0]))
        while end := _value_end(view, at, kind, stated):
            yield at, end, kind
            if not (other := _OR.match(view, end)):
                break
            at = other.end()
        if stated and at == len(view):
            yield at, at, kind
        elif view.endswith((" is my ", " is the "), 0, name.start()):
            before = _IS_MY.search(view, max(0, name.start() - 48), name.start())
            if before and _value_end(view, before.start(), kind, False) == before.end(1):
                yield *before.span(1), kind


def _value_end(view: str, at: int, kind: str, stated: bool) -> int | None:
    if kind in _SHAPES and (shaped := _SHAPES[kind].match(view, at)):
        return shaped.end()
    if kind == "password" and stated and (quoted := _QUOTED.match(view, at)) and not _REMARK.fullmatch(quoted[0]):
        return quoted.end()
    if kind == "password" and (token := _TOKEN.match(view, at, at + 128)):
        word = stated and len(token[0]) > 3 and token[0].isalpha() and not _REMARK.fullmatch(token[0])
        if _NOT_A_WORD.search(token[0]) or (word and _CLAUSE_END.match(view, token.end())):
            return token.end()
    if number := _NUMBER.match(view, at):
        return next((end for start, end, _ in _fitting(view, number, [kind]) if start == at), None)
    return None


def find_answers(view: str, kinds: Collection[str]) -> Iterator[Value]:
    """Only what has the form of an answer, so that a refusal or a complaint keeps its words."""
    for kind in sorted(_SHAPES.keys() & kinds):
        yield from ((*match.span(), kind) for match in _SHAPES[kind].finditer(view))
    if "password" in kinds:
        yield from ((*token.span(), "password") for token in _MIXED.finditer(view) if _is_password(token))
        if (lone := _LONE_WORD.fullmatch(view)) and not _REMARK.fullmatch(lone[1]):
            yield *lone.span(1), "password"
    for number in _NUMBER.finditer(view):
        yield from _fitting(view, number, kinds)


def _is_password(token: re.Match[str]) -> bool:
    return bool(_NOT_A_WORD.search(token[0])) and not is_labelled(token.string, *token.span())


def _fitting(view: str, number: re.Match[str], kinds: Collection[str]) -> Iterator[Value]:
    """The number if its size suits a kind, else those of its groups that do ("12/26 737")."""
    alone = number.start() == 0 and bool(_TURN_END.match(view, number.end()))  # Then one or two digits will do.
    groups = [number, *re.compile(r"\d{3,}+").finditer(view, *number.span())] if " " in number[0] else [number]
    for group in groups:
        size = max(len(digits_of(group[0])), 3 * alone)
        fits = [kind for kind in kinds if kind in KINDS and size in KINDS[kind].digits]
        if REFERENCE in kinds:  # Asked together, an account number is no PIN and a zip code is no phone number.
            fits = [kind for kind in fits if kind == "dob" or (size <= 6) == (KINDS[kind].complete <= 6)]
        if fits and not DATE_OR_PRICE.fullmatch(group[0]) and not is_labelled(view, *group.span()):
            yield *group.span(), min(fits, key=lambda kind: abs(KINDS[kind].complete - size))
            if group is number:
                return
