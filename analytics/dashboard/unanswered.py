"""The page of what customers ask and the documents do not answer."""

from collections import defaultdict
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import asdict

from tonewire.analytics.background import at_once
from tonewire.analytics.dashboard.visit import Visit
from tonewire.analytics.drafts import last_running
from tonewire.analytics.review.questions import same_questions
from tonewire.models.replies.draft import Kind

DRAFT_KINDS: dict[Kind, str] = {
    "faq": "From the FAQ",
    "answer": "From a document",
    "small_talk": "Small talk",
    "unanswered": "Not in the documents",
}
SAMPLED_TURNS = 1500
_TURNS_EACH, _CHARACTERS, _QUESTIONS, _EXAMPLES = 50, 300, 30, 4


class _Kind(msgspec.Struct, frozen=True):
    kind: Kind
    turns: int
    conversations: int


class _Asked(msgspec.Struct, frozen=True):
    conversation_id: str
    turn_id: str
    time: float
    text: str
    language: str | None


class Question(NamedTuple):
    conversations: int
    last: float
    examples: list[_Asked]
    """The latest turn of each wording, the most typical first."""


def unanswered(visit: Visit) -> dict[str, Any]:
    chosen = asdict(visit.selection)
    limits = {"count": SAMPLED_TURNS, "each": _TURNS_EACH, "characters": _CHARACTERS}
    counted, sample = at_once(
        lambda: visit.database.rows("draft_kinds", _Kind, **chosen),
        lambda: visit.database.rows("unanswered", _Asked, **limits, **chosen),
    )
    kinds = {row.kind: row for row in counted}
    whole = kinds.get("unanswered", _Kind("unanswered", 0, 0))
    estimated = whole.turns > SAMPLED_TURNS
    scale = whole.conversations / len({turn.conversation_id for turn in sample}) if estimated and sample else 1
    questions = _questions(sample, scale)
    return {
        "kinds": {kind: kinds[kind].turns if kind in kinds else 0 for kind in DRAFT_KINDS},
        "estimated": estimated,
        "questions": questions[:_QUESTIONS],
        "last_running": last_running(visit.database),
        "table": (
            {"question": each.examples[0].text, "conversations": each.conversations, "last": visit.local(each.last)}
            | {"example": each.examples[0].conversation_id}
            for each in questions
        ),
    }


def _questions(sample: list[_Asked], scale: float) -> list[Question]:
    by_wording = defaultdict(list)
    for turn in sorted(sample, key=lambda turn: -turn.time):
        by_wording[turn.text].append(turn)
    questions = []
    # By conversations, so that one customer who repeats themselves does not make a question frequent.
    asked = {text: len({turn.conversation_id for turn in turns}) for text, turns in by_wording.items()}
    for wordings in same_questions(asked):
        count = len({turn.conversation_id for text in wordings for turn in by_wording[text]})
        examples = [by_wording[text][0] for text in wordings]
        questions.append(Question(round(count * scale), max(turn.time for turn in examples), examples[:_EXAMPLES]))
    return sorted(questions, key=lambda question: (-question.conversations, -question.last))
