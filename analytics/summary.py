"""A few figures over everything stored, read from the documented views."""

import msgspec

from tonewire.analytics.database import Database


class Totals(msgspec.Struct, frozen=True):
    conversations: int
    turns: int
    scored_turns: int
    negative_turns: int
    improving: int
    worsening: int


class IntentTotal(msgspec.Struct, frozen=True):
    intent: str
    conversations: int
    score: float | None


def summarise(database: Database) -> tuple[Totals, list[IntentTotal]]:
    return database.rows("summary", Totals)[0], database.rows("leading_intents", IntentTotal)
