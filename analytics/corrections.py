"""What people say a turn's labels are. The views put that before the models' labels, and nothing is overwritten."""

from collections.abc import Collection, Sequence
from typing import Any, Literal

import msgspec

from tonewire.analytics.database import Database, query_text
from tonewire.analytics.renames import read_renames
from tonewire.analytics.review.names import Refused, intent_path
from tonewire.analytics.review.turns import is_held_out
from tonewire.analytics.summaries import summarise
from tonewire.models.bundle import Description
from tonewire.models.label import SENTIMENTS, Intent

Field = Literal["sentiment", "intent", "faq"]
Origin = Literal["transcript", "review", "audit", "group"]
Value = tuple[str, ...]
"""The level, the intent's path or the FAQ entry. Empty for none."""


class Target(msgspec.Struct, frozen=True):
    conversation: str
    turn: str


class Verdict(Target, frozen=True, forbid_unknown_fields=True):
    field: Field
    value: Value


class Correction(msgspec.Struct, frozen=True):
    """A row of the `corrections` view. One whose `value` is what the models `said` is a confirmation."""

    conversation_id: str
    turn_id: str
    field: Field
    value: Value
    said: Value
    bundle: str
    action: str
    author: str
    origin: str
    written_at: float
    undone_by: str | None
    undone_at: float | None
    in_force: bool


def record(
    database: Database, about: Description, action: str, author: str, origin: Origin, verdicts: Sequence[Verdict]
) -> list[Verdict]:
    """Stores all or none, and returns them as stored once every view shows them. Raises `Refused`.

    The same `action` counts once however often it is recorded, even after it was undone.
    """
    conversations = sorted({verdict.conversation for verdict in verdicts})
    if origin == "audit" and not all(map(is_held_out, conversations)):
        raise Refused("This turn is not in the random sample. Correct it in its transcript.")
    found = database.rows(
        "judged_turns", dict[str, Any], conversations=conversations, turns=[verdict.turn for verdict in verdicts]
    )
    turns = {(turn["conversation_id"], turn["turn_id"]): turn for turn in found}
    intents = known_intents(database, about) if any(verdict.field == "intent" for verdict in verdicts) else []
    rows, stored = [], []
    for verdict in verdicts:
        if (turn := turns.get((verdict.conversation, verdict.turn))) is None:
            raise Refused("No such customer’s turn is stored. It may have been erased; load the page again.")
        said = tuple(turn["said"][verdict.field])
        value = said if said and verdict.value == said else _checked(verdict, about, intents)
        stored.append(msgspec.structs.replace(verdict, value=value))
        rows.append(turn | {"field": verdict.field, "value": value, "said": said})
    database.insert("correction_rows", (row | {"action": action, "author": author, "origin": origin} for row in rows))
    summarise(database, named=conversations)
    return stored


def undo(database: Database, action: str, author: str, turn: str = "", field: str = "") -> list[Target]:
    """Takes back an action, or only what it did to one turn or field. The label before it holds again."""
    which = {"action": action, "turn": turn, "field": field}
    if not (targets := database.rows("action_turns", Target, **which)):
        raise Refused("No such correction is stored. Load the page again.")
    database.command(query_text("undo"), author=author, **which)
    summarise(database, named=sorted({target.conversation for target in targets}))
    return targets


def corrections_of(database: Database, conversations: Collection[str]) -> list[Correction]:
    """The earliest first, with those that were undone or replaced."""
    return database.rows("corrections_of", Correction, conversations=list(conversations))


def known_intents(database: Database, about: Description) -> list[Intent]:
    """The bundle's, those that people have named, and every level above one."""
    paths = [row["value"] for row in database.rows("named_intents", dict[str, Intent])]
    renames = read_renames(database)
    paths += [renames.get(path, path) for path in about.intent.paths] if about.intent else []
    return sorted({path[: depth + 1] for path in paths for depth in range(len(path))})


def _checked(verdict: Verdict, about: Description, intents: Collection[Intent]) -> Value:
    value = verdict.value
    if verdict.field == "intent":
        return intent_path(value, intents)
    if verdict.field == "sentiment" and not (len(value) == 1 and value[0] in SENTIMENTS):
        raise Refused(f"A sentiment is one of {', '.join(SENTIMENTS)}.")
    if verdict.field == "faq" and value and not (len(value) == 1 and about.faq and value[0] in about.faq.answers):
        raise Refused("The bundle has no such FAQ entry. Load the page again.")
    return value
