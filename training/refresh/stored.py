"""Conversations out of ClickHouse, as serving saw them, with what people have said of them and nothing else."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Any

import msgspec

from tonewire.analytics.corrections import Field, Value
from tonewire.analytics.database import Database
from tonewire.models.batching import by_size
from tonewire.training.examples import Dialogue, Example
from tonewire.training.refresh.lessons import Spotted
from tonewire.transcripts.turn import Role, Turn

_MOST_JUDGEMENTS, _MOST_TRAFFIC = 20_000, 2_000
_MOST_CHARACTERS = 5_000_000
"""Of each of the three sets. With the limits of `conversation_starts.sql`, these bound time and memory."""
_RECENT_DAYS = 30
_NAMES_AT_ONCE, _NAME_BYTES_AT_ONCE = 200, 48_000


class Judgement(msgspec.Struct, frozen=True):
    conversation_id: str
    turn_id: str
    field: Field
    value: Value
    spotted: bool


class _Said(msgspec.Struct, frozen=True):
    conversation_id: str
    turn_id: str
    role: Role
    text: str
    language: str | None


def read_judgements(database: Database, *, held_out: bool) -> list[Judgement]:
    """The newest first. Of held-out conversations only the random sample, since the rest are picked errors."""
    return database.rows("judgements", Judgement, held_out=held_out, most=_MOST_JUDGEMENTS)


def judged_dialogues(database: Database, judgements: Iterable[Judgement]) -> list[Dialogue]:
    """Each as far as its last judged turn."""
    judged: dict[str, dict[str, list[Judgement]]] = {}
    for each in judgements:
        judged.setdefault(each.conversation_id, {}).setdefault(each.turn_id, []).append(each)
    return list(_dialogues(database, judged))


def random_sample(database: Database) -> list[Dialogue]:
    """The held-out conversations that reviewers have judged."""
    return judged_dialogues(database, read_judgements(database, held_out=True))


def recent_traffic(database: Database) -> list[Dialogue]:
    """A random sample, in random order, without the held-out conversations."""
    rows = database.rows("recent_conversations", dict[str, str], days=_RECENT_DAYS, most=_MOST_TRAFFIC)
    return list(_dialogues(database, {row["conversation_id"]: {} for row in rows}))


def _dialogues(database: Database, judged: Mapping[str, Mapping[str, list[Judgement]]]) -> Iterator[Dialogue]:
    room = _MOST_CHARACTERS
    for names in by_size(judged, lambda name: len(name.encode()) + 4, _NAMES_AT_ONCE, _NAME_BYTES_AT_ONCE):
        rows = database.rows("conversation_starts", _Said, conversations=names)
        stored = {name: list(own) for name, own in groupby(rows, key=lambda row: row.conversation_id)}
        for name in names:
            dialogue = [_example(row, judged[name].get(row.turn_id, [])) for row in stored.get(name, [])]
            while judged[name] and dialogue and not dialogue[-1].labelled():
                dialogue.pop()
            if (room := room - sum(len(example.turn.text) for example in dialogue)) < 0:
                return
            if dialogue:
                yield dialogue


def _example(row: _Said, judgements: list[Judgement]) -> Example:
    truths: dict[str, Any] = {j.field: j.value if j.field == "intent" else "".join(j.value) for j in judgements}
    kind = Spotted if any(each.spotted and each.field == "sentiment" for each in judgements) else Example
    return kind(Turn(row.conversation_id, row.role, row.text, language=row.language), row.turn_id, **truths)
