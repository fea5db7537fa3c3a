"""Which kinds a turn's values could be, from its own words and the turns before."""

import re
from collections.abc import Container
from typing import NamedTuple, Self

from tonewire.transcripts.redaction.kinds import REFERENCE, UNNAMED
from tonewire.transcripts.redaction.names import Name
from tonewire.transcripts.redaction.requests import Awaiting
from tonewire.transcripts.turn import Role

Value = tuple[int, int, str]
"""Start, end and kind."""

_CORRECTS = re.compile(
    r"\b(?:sorry|actually|meant?|oops|wait|typo|wrong|not|no|try|again|instead|maybe|or|other|that'?s|that is|repeat)\b"
    r"|\*|아니|죄송|잘못|다시|아님|그럼"
)
_READS_BACK = re.compile(
    r"\b(?:that'?s|that (?:is|was)|to confirm|read (?:\w+ )?back|i heard|you sa(?:y|id))\b|(?:right|correct)\?"
    r"|맞[으죠나습]"
)


class Context(NamedTuple):
    names: list[Name]
    """Of the kinds that the turn itself names."""
    asked: list[str]
    sure: list[str]
    """Named or asked for: these take any value that fits."""
    likely: list[str]
    """Merely mentioned: these take only a value that could be little else."""
    begun: list[str]
    reference: bool
    """A harmless number was asked for."""
    echo: int
    """A number of this size repeats or completes what was just given."""

    @classmethod
    def of(cls, view: str, state: Awaiting, role: Role, names: list[Name]) -> Self:
        named = [name for name in names if name.sure and name.kind not in (REFERENCE, UNNAMED)]
        likely = ["phone" if name.kind == UNNAMED else name.kind for name in names if name.kind != REFERENCE]
        begun, customer = state.begun(), role == "customer"
        # An agent's numbers are its own, unless it reads back what the customer has just given.
        asked = begun if begun and (_CORRECTS if customer else _READS_BACK).search(view) else []
        if customer:
            asked = state.asked() + asked
        likely += [kind for kind in state.digits if kind != REFERENCE] if customer else begun
        sure = list(dict.fromkeys(asked + [name.kind for name in named]))
        # After the six digits of a birth, seven more make a resident number.
        echo = state.last if not customer else 7 * (state.last == 6 and not {"dob", UNNAMED}.isdisjoint(begun))
        return cls(named, asked, sure, likely, begun, customer and REFERENCE in state.digits, echo)

    def without(self, kinds: Container[str]) -> Self:
        """Once a value has been found whole, other numbers are seldom more of it. A card's code often follows it."""
        return self._replace(
            names=[name for name in self.names if name.kind not in kinds],
            asked=[kind for kind in self.asked if kind not in kinds],
            sure=[kind for kind in self.sure if kind not in kinds] + (["code"] if "card" in kinds else []),
        )
