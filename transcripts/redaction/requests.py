"""What an agent asks for, and what is remembered of it from turn to turn."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from tonewire.transcripts.redaction.kinds import KINDS, REFERENCE, UNNAMED
from tonewire.transcripts.redaction.names import Name

PATIENCE = 6
"""Customer turns without an answer after which a request lapses. For the later half it counts as a mention."""
MENTIONED = -1
"""In place of a count: the kind came up, but no one asked for it."""

_ASKS = re.compile(
    r"\?|\b(?:please|pls|provide|give|tell|confirm|verify|enter|read|share|send me|type|key|say|state|spell|repeat|need"
    r"|ask|take|grab|what|which|when|go ahead|ready|let me (?:have|get|know)|(?:can|could|may|do|would) (?:i|you|we))\b"
    r"|알려|말씀|말해|불러|읽어|입력|남겨|적어|부탁|눌러|어떻게|뭐|무엇|언제|몇|필요|확인|주[세시십]|여쭤|여쭙"
)
_OFFERS = re.compile(
    r"(?:\bis|\bare|'s|:|[는은]|\bhere (?:it is|goes)|\bready)\W*$|\b(?:give|read|tell|send|type) (?:you|it|out)\b"
    r"|\bhere(?:'s| is| comes)|드릴[게께까]|부를게|적을게|보낼게"
)
_REFUSES = re.compile(
    r"\b(?:(?:never|not|don't|won't|no need)\b(?! mind)[^,]*"
    r"|(?:reset|forgot|(?:sign|log)[ -]?in (?:with|using))\w* (?:\w+ ){0,4})$"
)
_AS_A_MEANS = re.compile(r"\b(?:an|by|via|confirmation|this|our) $")
_OTHER_TOPIC = re.compile(
    r" (?:reset|change|link|manager)|[^,]{0,4}(?:재설정|찾기|보내 ?드|발송|잊)|[^,]{0,16}마[세시]"
)
_STATES = re.compile(r"\b(?:is|are|was|has|have|will|can|should|must|[a-z]+ed|sent)\b|'(?:ll|ve)|니다")
_QUESTION = re.compile(
    r"wh(?:(?<=[.,!?] wh)|(?<=and wh)|(?<=so wh))(?:at|en|ere|ich|o)\b|how(?<=[.,!?do] how)\b|anything else|언제|어디"
    r"|어떤|무슨|어떻게|얼마|몇|은요|는요"
)
_FAILED = re.compile(
    r"(?:\bnot|n't) (?:\w+ )?(?:match|right|correct|work|what|it|catch|go|valid|accept|hear)|incorrect|wrong|invalid"
    r"|declined|once more|again|아니|틀[리렸립]|다르|다릅|일치하지|맞지|다시"
)
_GOES_ON = re.compile(
    r"\b(?:rest|next|again|repeat|remaining|last|numbers?|one|year|month|spell|after|try|trying|else could)\b"
    r"|\b(?:it|that)(?:\?|$)|나머지|다음|다시|뒤|[년연]도|[년월]생?"
)
_SENTENCE_END = re.compile(r"(?<=[.!?]) |\n")
_LONE_GROUP = re.compile(r"(?:\d[\x00 ]*){4}요?\.?")
_EXPIRY = re.compile("expir|유효")
_GIVEN = re.compile(r"(?: is|:|[는은])? #?[a-z-]{0,4}\d")
_WANTED = re.compile(r"([a-z]+)=(\d+|\?)")


class Awaiting(NamedTuple):
    """Stored with every turn, as in "card=8 code=? last=8 turns=6", so it holds kinds and counts only."""

    digits: Mapping[str, int]
    """How many of each kind are still to come. At 0, only a correction or a read-back is expected."""
    turns: int
    last: int = 0
    """How many digits the customer last gave, by which an agent's read-back is known."""

    @staticmethod
    @lru_cache(maxsize=1024)
    def parse(stored: str) -> "Awaiting":
        counts = {kind: MENTIONED if count == "?" else int(count) for kind, count in _WANTED.findall(stored)}
        return Awaiting(counts, counts.pop("turns", 0), counts.pop("last", 0))

    def __str__(self) -> str:
        if not self.digits or self.turns <= 0:
            return ""
        counts = [*sorted(self.digits.items()), *([("last", self.last)] if self.last else []), ("turns", self.turns)]
        return " ".join(f"{kind}={'?' if count == MENTIONED else count}" for kind, count in counts)

    def asked(self) -> list[str]:
        return [kind for kind, left in self.digits.items() if left > 0 and self.turns > PATIENCE // 2]

    def begun(self) -> list[str]:
        """The kinds of which a part or the whole has been given."""
        return [kind for kind, left in self.digits.items() if kind in KINDS and 0 <= left < KINDS[kind].complete]

    def after_customer(self, view: str, names: list[Name], given: dict[str, int], last: int) -> "Awaiting":
        digits = dict(self.digits)
        for kind, count in given.items():
            left = digits.get(kind, 0)
            digits[kind] = max(0, (left if left > 0 else KINDS[kind].complete) - count)
        fresh = [name for name in names if name.kind in KINDS and digits.get(name.kind, MENTIONED) == MENTIONED]
        offered = any(name.sure for name in fresh) and bool(_OFFERS.search(view[-80:]))
        for name in fresh:
            wanted = KINDS[name.kind].complete if offered and name.sure else MENTIONED
            digits[name.kind] = max(wanted, digits.get(name.kind, MENTIONED))
        if "card" in given:
            digits.setdefault("code", MENTIONED)
        if given or offered:
            unfinished = any(left > 0 for left in digits.values())
            return Awaiting(digits, PATIENCE if unfinished else PATIENCE // 2, last)
        if _LONE_GROUP.fullmatch(view):  # Too little to mask, but more may follow.
            return self if REFERENCE in digits else Awaiting(digits | {UNNAMED: MENTIONED}, max(self.turns, 2))
        if self.turns < PATIENCE:
            digits.pop(REFERENCE, None)
        return Awaiting(digits, max(self.turns - 1, 2 * bool(fresh)))

    def after_agent(self, view: str, names: list[Name]) -> "Awaiting":
        if not (names or self.digits):
            return self
        asked = {name.kind for name in names[:20] if name.sure and _is_request(view, name)}
        mentioned = {name.kind: MENTIONED for name in names if name.kind != REFERENCE}
        begun = self.begun()
        unfinished = {kind: self.digits[kind] for kind in begun if self.digits[kind]}
        if UNNAMED in asked and (len(asked) > 1 or unfinished):  # Something else says which digits.
            asked.remove(UNNAMED)
        if asked:
            wanted = {kind: KINDS[kind].complete if kind in KINDS else 0 for kind in asked}
            if REFERENCE in asked:
                mentioned = {"code": MENTIONED} if _EXPIRY.search(view) else {}
                unfinished = {kind: left for kind, left in unfinished.items() if KINDS[kind].telling}
            return Awaiting(mentioned | wanted | unfinished, PATIENCE)
        digits = self.digits
        if begun and _FAILED.search(view):
            return Awaiting(dict(digits) | {kind: KINDS[kind].complete for kind in begun}, PATIENCE)
        if digits and _QUESTION.search(". " + view) and not _GOES_ON.search(view):  # A question about something else.
            digits = {kind: MENTIONED for kind, left in digits.items() if left > 0} | unfinished
        return Awaiting(mentioned | dict(digits), max(self.turns, 2) if mentioned else self.turns, self.last)


def _is_request(view: str, name: Name) -> bool:
    before = _SENTENCE_END.split(view[max(0, name.start - 120) : name.start])[-1]
    after = view[name.end : name.end + 120]
    if name.kind == "otp":  # Saying that a code was sent is how one is asked for.
        return True
    if _REFUSES.search(before) or _OTHER_TOPIC.match(after):
        return False
    if name.kind == "email" and (_AS_A_MEANS.search(before) or after.startswith(" you ")):
        return False
    if name.kind == REFERENCE and _GIVEN.match(after):
        return False
    if name.kind in ("email", REFERENCE):  # Agents speak of these all day.
        after = _SENTENCE_END.split(after)[0]
    return bool(_ASKS.search(f"{before} {view[name.start : name.end]}{after}")) or not _STATES.search(before + after)
