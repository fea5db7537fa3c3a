"""The page of one conversation."""

from typing import Any

import msgspec

from tonewire.analytics.background import at_once
from tonewire.analytics.dashboard.said import known_labels, read_said, with_corrections
from tonewire.analytics.dashboard.visit import Problem, Visit
from tonewire.analytics.drafts import read_drafts

_TOOLTIP_CHARACTERS = 70
_EXPORTED = ("time", "role", "agent_id", "text", "sentiment", "score", "intent", "faq", "language", "corrected")


class Whole(msgspec.Struct, frozen=True):
    started: float
    ended: float
    trend: str | None
    at_risk: int
    intents: list[list[str]]
    topic: str | None
    queue: str | None
    channel: str | None
    language: str | None
    stints: list[tuple[str, str, float | None, float | None]]
    """Role, id, and the customer's score on entry and on exit."""


def conversation(visit: Visit) -> dict[str, Any]:
    name = visit.query.get("id", "")
    turns, whole = at_once(
        lambda: with_corrections(visit.database, read_said(visit.database, [name])),
        lambda: visit.database.rows("transcript_whole", Whole, conversations=[name]),
    )
    if not turns or not whole:
        raise Problem(404, "This conversation is not here", "Check the address, or look for it under Conversations.")

    transfers, chart, handler = set(), [], None
    transferred = False
    for place, turn in enumerate(turns):
        if turn.role in ("agent", "bot"):
            if handler not in (None, (turn.role, turn.agent_id or "")):
                transfers.add(place)
                transferred = True
            handler = turn.role, turn.agent_id or ""
        elif turn.score is not None:
            chart.append(
                {
                    "tick": f"{visit.local(turn.time):%H:%M:%S}",
                    "score": turn.score,
                    "sentiment": turn.sentiment,
                    "text": turn.text[:_TOOLTIP_CHARACTERS] + "…" * (len(turn.text) > _TOOLTIP_CHARACTERS),
                    "mark": "transfer" if transferred else "",
                    "link": f"#turn-{place}",
                }
            )
            transferred = False
    return {
        "name": name,
        "whole": whole[0],
        "turns": turns,
        "drafts": read_drafts(visit.database, name),
        "transfers": transfers,
        "chart": chart,
        "known": known_labels(visit.database, visit.labeller.description),
        "table": ({column: getattr(turn, column) for column in _EXPORTED} for turn in turns),
    }
