"""Stored turns, with what their label buttons show."""

from collections import defaultdict
from collections.abc import Collection, Sequence

from msgspec.structs import replace

from tonewire.analytics.corrections import Correction, Field, Origin, Value, corrections_of, known_intents
from tonewire.analytics.database import Database
from tonewire.analytics.review.turns import Candidate
from tonewire.models.bundle import Description

_ALL = 2**31


class Said(Candidate, frozen=True, kw_only=True):
    time: float
    role: str
    agent_id: str | None
    faq: str | None
    corrected: tuple[Field, ...]
    corrections: Sequence[Correction] = ()
    """Those that were not undone, the earliest first."""

    def judged(self, origin: Origin) -> dict[Field, Correction]:
        """The random sample asks again about a turn that was corrected elsewhere, or it would miss the errors."""
        return {each.field: each for each in self.corrections if origin != "audit" or each.origin == "audit"}

    def unjudged(self, origin: Origin, with_faq: bool) -> dict[Field, Value | None]:
        """What confirming the turn would store. None where the reviewer must choose."""
        values: dict[Field, Value | None] = {
            "sentiment": (self.sentiment,) if self.sentiment and origin != "audit" else None,
            "intent": self.intent,
        }
        if with_faq:
            values["faq"] = (self.faq,) if self.faq else ()
        return {field: value for field, value in values.items() if field not in self.judged(origin)}


def read_said(
    database: Database, conversations: Collection[str], each: int = _ALL, characters: int = _ALL
) -> list[Said]:
    """The first `each` turns of each conversation, in order."""
    return database.rows("transcript", Said, conversations=list(conversations), each=each, characters=characters)


def with_corrections(database: Database, turns: Sequence[Said]) -> list[Said]:
    by_turn = defaultdict(list)
    if conversations := {turn.conversation_id for turn in turns if turn.corrected}:
        for correction in corrections_of(database, conversations):
            if correction.undone_at is None:
                by_turn[correction.turn_id].append(correction)
    return [replace(turn, corrections=by_turn[turn.turn_id]) if turn.corrected else turn for turn in turns]


def known_labels(database: Database, about: Description) -> dict[Field, list[Value]]:
    """What there is to pick from."""
    entries = about.faq.answers if about.faq else ()
    return {"intent": known_intents(database, about), "faq": [(entry,) for entry in sorted(entries)]}
