"""E-mail addresses, written or spoken."""

import re
from collections.abc import Iterator

from tonewire.transcripts.redaction.masks import Span
from tonewire.transcripts.redaction.passwords import is_reply
from tonewire.transcripts.redaction.words import find_runs

MAX_PART = 120
"""A longer turn is more than the half of an address."""

_CHAR = r"a-z0-9à-ɏ\x00_%+-"  # No Hangul, so that a particle after the address stays.
_WRITTEN = re.compile(
    rf"(?<![.{_CHAR}])[.{_CHAR}]++(?:'[.{_CHAR}]++)?(?:@| @ | @|@ )[{_CHAR}]++(?:\.[a-zà-ɏ0-9\x00-]++|[, ]\.?com\b)++"
)
_PROVIDER = (
    r"g[ -]?mail|google ?mail|yahoo|hot ?mail|out ?look|i ?cloud|aol|proton(?: ?mail)?|comcast|naver|daum|hanmail|kakao"
    r"|nate|네이버|[지쥐] ?메일|다음|한메일|네이트|카카오|야후|핫메일|아웃룩|아이클라우드"
)
_DOT = r"(?:,? (?:dot|period|point),? | ?(?:[\[({]dot[\])}]|\[\.\]|닷|점|쩜) ?| \. ?|\.)"
_ENDING = r"(?:com|net|org|edu|gov|io|co|ac|or|uk|kr|de|fr|ca|au|us|me|ie|in|nz|es|it|nl|jp|info|biz|c o m)(?![a-z])"
_ENDING += r"|[컴콤넷]|[씨시] ?오(?: ?엠)?|케이 ?알|오 ?알(?: ?지)?|에이 ?씨|오르그|코"
_SITE = (
    rf"[\w\x00-]{{1,30}}?(?:(?: |{_DOT})[\w\x00-]{{1,20}}?){{0,7}}?(?:{_DOT}(?:{_ENDING})| dot [a-z]{{2,12}}"
    rf"| [닷점쩜] [가-힣]{{1,8}}?\b)++"
)
_AT = r"(?<![a-z])at(?: sign| symbol| the rate(?: of)?)?,? |[\[({<_-]at[\])}>_-]|골뱅이|@|[앳엣]"
_DOMAIN = re.compile(
    rf"(?:{_AT})[ ,]{{0,2}}(?:u[hm],? )?(?:({_PROVIDER})(?:(?:{_DOT}| )(?:{_ENDING}))*+(?![a-z])|{_SITE})"
)
_DOMAIN_ALONE = re.compile(
    rf"(?<!\w)(?:(?:{_PROVIDER})(?:{_DOT}(?:{_ENDING}))*+|[\w-]{{0,30}}?(?:{_DOT}(?:{_ENDING}))++)"
)
_BEFORE_A_SITE = re.compile(
    "online|available|look(?:ing)?|(?:web)?site|order|more|help|page|portal|found|visit|shop(?:ping)?|form|app|details"
    "|status"
)
_AT_WORD = re.compile("at(?<![a-z]at)(?![a-z])")
_HAS_DOMAIN = re.compile(rf"[@닷점쩜]|\.[]a-z]| \.|dot|period|point|{_PROVIDER}")
_LAST_WORD = re.compile(r"\b(?!(?:us|me|it|them|is|are|in|up|out|one|this|that|here|there|account) )\w+ ?$")
_HAS_DOT = re.compile(rf"{_DOT}|[@골]")
_JOINED = re.compile(r"\w\w[._]\w|\w (?:dot|underscore|점|언더바) |^\w+ (?:\w+ )?\d[\d\x00 ]*$")
_GOES_ON = re.compile(r"\W*$|,? (?:at|and then)\b| ?@|이?[요고에]|입니다")
_LETTER = re.compile("[a-z가-힣]")
_PAUSE = re.compile(r"(?:[ ,.]|u[hm]\b|all one word|에|이?고){0,6}")


def may_hold_an_email(view: str) -> bool:
    """Only for speed."""
    has_at = "@" in view or _AT_WORD.search(view) or (not view.isascii() and re.search("[골앳엣]", view))
    return bool(has_at and _HAS_DOMAIN.search(view))


def find_emails(view: str, expected: bool) -> Iterator[Span]:
    """Unless an address is `expected`, "shoes at example dot com" is a shop."""
    if not may_hold_an_email(view):
        return
    written = [match.span() for match in _WRITTEN.finditer(view)] if "@" in view else []
    yield from ((start, end, "EMAIL") for start, end in written)
    covered = {view.index("@", start) for start, _ in written}
    previous = 0
    for domain in _DOMAIN.finditer(view):
        at = domain.start()
        earliest, previous = max(previous, at - 200), domain.end()
        if at in covered:
            continue
        spoken = domain[1] or not domain[0].startswith("at") or "dot" in domain[0]
        run = next(reversed(list(find_runs(view, earliest, at))), None)
        if run and _PAUSE.fullmatch(view, run[-1].end, at):
            odd = any(word.sort != "plain" or "." in view[word.start : word.end] for word in run)
            if odd or ((expected or spoken) and not _BEFORE_A_SITE.fullmatch(view, run[-1].start, run[-1].end)):
                yield run[0].start, domain.end(), "EMAIL"
        elif spoken and (word := _LAST_WORD.search(view, max(0, at - 32), at)):  # A mailbox can be an everyday word.
            yield word.start(), domain.end(), "EMAIL"


def find_parts(view: str, begun: bool) -> Iterator[tuple[int, int]]:
    """Half of an address that was asked for: a domain, or a reply that could be a mailbox."""
    if len(view) > MAX_PART:
        return
    for pattern in (_DOMAIN, _DOMAIN_ALONE):
        yield from (match.span() for match in pattern.finditer(view) if len(view) < 32 or _HAS_DOT.search(match[0]))
    for run in find_runs(view, 0, len(view)):
        start, end = run[0].start, run[-1].end
        odd = sum(word.sort != "plain" for word in run) * 2 > len(run) or _JOINED.search(view[start:end])
        closed = _GOES_ON.match(view, end) and (begun or _LETTER.search(view, start, end))
        if odd and closed and end - start > 4 and (is_reply(view, start) or view.endswith(("는 ", "은 "), 0, start)):
            yield start, end
