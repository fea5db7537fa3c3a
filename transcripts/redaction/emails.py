"""E-mail addresses, written or spoken."""

import re

from tonewire.transcripts.redaction.masks import Span

_CHAR = r"a-z0-9à-ɏ\x00_%+-"  # No Hangul, so that a particle after the address stays.
_WRITTEN = re.compile(rf"(?<![.{_CHAR}])[.{_CHAR}]++(?:'[.{_CHAR}]++)?(?:@| @ )[{_CHAR}]++(?:\.[a-zà-ɏ0-9-]++)++")
_PROVIDER = "g ?mail|yahoo|hotmail|outlook|icloud|naver|daum|hanmail|네이버|지메일|다음|한메일|네이트|카카오"
_DOT = r"(?: dot | ?(?:[\[(]dot[\])]|닷|점|쩜) ?)"
_ENDING = r"(?:com|net|org|edu|gov|io|co|uk|kr|de|fr|ca|au|us|me|info)(?![a-z])|컴|콤|넷|씨오|케이알"
_DOMAIN = re.compile(
    rf"(?: at |[\[(]at[\])]|골뱅이|@) ?(?:(?:{_PROVIDER})(?:\.[a-z]{{2,3}}){{1,2}}"
    rf"|[\w-]{{1,30}}?(?:(?: |{_DOT})[\w-]{{1,20}}?){{0,2}}?(?:{_DOT}(?:{_ENDING}))++|(?<=골뱅이 )(?:{_PROVIDER}))"
)
# The part before "at" has no mark at its start, so it is read backwards from there.
_JOINT = "|".join(word[::-1] for word in ["dot", "underscore", "dash", "hyphen", "점", "쩜", "언더바"])
_MAILBOX = re.compile(rf" ?(?:[\d\x00]++ ){{0,8}}(?:[a-z](?: [a-z]\b)++|[\w.\x00+-]++)(?: (?:{_JOINT}) [\w\x00]++)*+")
_BEFORE_A_SITE = re.compile("us|me|it|them|is|are|in|up|out|online|available|look|(?:web)?site|account|order|more|help")


def find_emails(view: str) -> list[Span]:
    spans: list[Span] = [(*match.span(), "EMAIL") for match in _WRITTEN.finditer(view)] if "@" in view else []
    for domain in _DOMAIN.finditer(view):
        at = domain.start()
        mailbox = _MAILBOX.match(view[max(0, at - 96) : at][::-1])
        if mailbox and not _BEFORE_A_SITE.fullmatch(mailbox[0][::-1]):
            spans.append((at - mailbox.end(), domain.end(), "EMAIL"))
    return spans
