"""A few figures over everything stored, read from the documented views."""

import msgspec

from tonewire.analytics.database import Database
from tonewire.analytics.selection import Selection, Tally, tallies


class Totals(msgspec.Struct, frozen=True):
    conversations: int
    turns: int
    scored_turns: int
    negative_turns: int
    improving: int
    worsening: int


def summarise(database: Database) -> tuple[Totals, list[Tally]]:
    """With the leading intents."""
    intents = tallies(database, Selection(0, 2**32 - 1), "top_intent")
    return database.row("summary", Totals), [intent for intent in intents if intent.name][:8]
