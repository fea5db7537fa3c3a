"""What an agent asks for, and what is remembered of it from turn to turn."""

import re
from typing import NamedTuple, Self

from tonewire.transcripts.redaction.kinds import KINDS, REFERENCE, kind_named

PATIENCE = 3
"""Customer turns without an answer after which a request lapses."""

_ASKS = re.compile(
    r"\b(?:provide|give|tell|confirm|verify|enter|read|share|send me|type|say|spell|repeat|need|ask|take|what|which"
    r"|when|how (?:much|many)|(?:i|you) (?:please |also |just )?(?:have|get|know|remember))"
    r"|알려|말씀|말해|불러|입력|남겨|적어|부탁|눌러|어떻게 ?되|뭐|무엇|언제|얼마|필요|확인(?:해 ?주|하겠|할게)"
)
_BARE = re.compile(
    r"(?:^\W*|\band |, ?)(?:(?:now|your|the|full|current|credit|debit|last|three|four|\d|of|(?:\w+.)?digits?) )*$"
    r"|[가-힣] $"
)
_BARE_END = re.compile(
    r"(?: number| ?번호)?(?:.{0,6}자리)?(?:[는은도]?요)?(?: as well| too)?,?(?: please)?[ .:?]*$|[를을도]? ?주[세시]"
)
_REFUSES = re.compile(
    r"\b(?:(?:never|not|don't|won't|no need)\b(?! mind)[^,]*|(?:reset|chang|forgot|choos)\w* (?:\w+ ){0,2})$"
)
_OTHER_TOPIC = re.compile(
    r" (?:reset|change|link|manager)|[^,]{0,12}(?:재설정|변경|찾기|바[꾸꿔]|보[내냈]|잊|마[세시]|않)"
)
_GOES_ON = re.compile(r"\b(?:rest|next|again|repeat|remaining|last|digits|it|that)\b|나머지|다음|다시|계속|자리")
_SENTENCE_END = re.compile(r"[.!?\n] |\n")
_WANTED = re.compile(r"([a-z]+)=(\d+)")


class Awaiting(NamedTuple):
    """Stored with every turn, as in "card=8 turns=3", so it holds kinds and counts only."""

    digits: dict[str, int]
    """How many of each kind are still to come. At 0, only a correction or a read-back is expected."""
    turns: int

    @classmethod
    def parse(cls, stored: str) -> Self:
        counts = {kind: int(count) for kind, count in _WANTED.findall(stored)}
        return cls(counts, counts.pop("turns", 0))

    @classmethod
    def request(cls, kinds: list[str]) -> Self:
        return cls({kind: KINDS[kind].complete if kind in KINDS else 0 for kind in kinds}, PATIENCE)

    def __str__(self) -> str:
        counts = [*sorted(self.digits.items()), ("turns", self.turns)] if self.digits and self.turns > 0 else []
        return " ".join(f"{kind}={count}" for kind, count in counts)

    def after_customer(self, given: dict[str, int]) -> "Awaiting":
        digits = {kind: count for kind, count in self.digits.items() if count}
        for kind, count in given.items():
            digits[kind] = max(0, digits.get(kind, KINDS[kind].complete) - count)
        if REFERENCE in self.digits and not given and (digits or self.turns == PATIENCE):
            digits[REFERENCE] = 0
        return Awaiting(digits, PATIENCE if given else self.turns - 1)

    def after_agent(self, view: str, names: list[re.Match[str]]) -> "Awaiting":
        if kinds := [kind_named(name) for name in names[:20] if _is_request(view, name)]:
            return self.request(kinds)
        moved_on = self.digits and _ASKS.search(view) and not _GOES_ON.search(view)
        return Awaiting({}, 0) if moved_on else self


def _is_request(view: str, name: re.Match[str]) -> bool:
    before = _SENTENCE_END.split(view[max(0, name.start() - 120) : name.start()])[-1]
    after = _SENTENCE_END.split(view[name.end() : name.end() + 60])[0]
    if kind_named(name) == "otp":  # Saying that a code was sent is how one is asked for.
        return True
    if _REFUSES.search(before) or _OTHER_TOPIC.match(after):
        return False
    asks = _ASKS.search(before if after.isascii() else after)
    return bool(asks or name[0].startswith("read") or (_BARE.search(before) and _BARE_END.match(after)))
