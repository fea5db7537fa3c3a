"""The pages on which people label turns. Each works on a sample of conversations, which bounds its work."""

import random
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, takewhile
from typing import Any, NamedTuple

from msgspec.structs import asdict, replace

from tonewire.analytics.background import at_once
from tonewire.analytics.corrections import Correction, Origin
from tonewire.analytics.dashboard.said import Said, known_labels, read_said, with_corrections
from tonewire.analytics.dashboard.visit import Visit
from tonewire.analytics.review.choosing import choose
from tonewire.analytics.review.groups import group
from tonewire.analytics.review.turns import HELD_OUT_ONE_IN, is_held_out, unmatched
from tonewire.analytics.selection import Selection

REVIEW_PAGES = {
    "/review": "Worth labelling",
    "/audit": "Random sample",
    "/new-intents": "New intents",
    "/corrections": "Corrections",
}
_OFFERED, _CONTEXT_TURNS, _ROWS, _GROUPS = 20, 3, 50, 24
_POOL, _AUDIT_POOL, _GROUPED = 200, 100, 300
_TURNS_EACH, _OPENING_TURNS, _CHARACTERS = 200, 12, 2000
_ID_BYTES = 100_000
"""Under the 128 KiB that a ClickHouse server allows for a query's parameter."""


class Offer(NamedTuple):
    turn: Said
    before: list[Said]
    place: int
    """In its transcript."""
    reason: str | None


def review(visit: Visit) -> dict[str, Any]:
    sampled = _sample(visit, visit.selection, _POOL, _chance(visit).getrandbits(63))
    said = _read(visit, sampled, held_out=False)
    turns = [turn for turn in said if turn.role == "customer" and turn.sentiment]
    reasons: dict[str, str | None] = {}

    def pick(taken: Collection[str]) -> list[str]:
        done = [place for place, turn in enumerate(turns) if turn.corrected or turn.turn_id in taken]
        reasons.update((turns[place].turn_id, why) for place, why in choose(turns, _OFFERED, visit.labeller, done))
        return list(reasons)

    visit.offers.claim((visit.reviewer, "review", visit.number("page")), pick)
    return _page(visit, "review", sampled, said, reasons)


def audit(visit: Visit) -> dict[str, Any]:
    """Every scored turn of a held-out conversation has the same chance, whatever its labels."""
    chance = _chance(visit)
    sampled = _sample(visit, _whatever_labels(visit), _AUDIT_POOL * HELD_OUT_ONE_IN, chance.getrandbits(63))
    said = with_corrections(visit.database, _read(visit, sampled, held_out=True))
    turns = [turn for turn in said if turn.role == "customer" and turn.sentiment]
    chance.shuffle(turns)

    def pick(taken: Collection[str]) -> list[str]:
        return [turn.turn_id for turn in turns if not turn.judged("audit") and turn.turn_id not in taken][:_OFFERED]

    picked = visit.offers.claim((visit.reviewer, "audit", visit.number("page")), pick)
    return _page(visit, "audit", sampled, said, dict.fromkeys(picked))


def new_intents(visit: Visit) -> dict[str, Any]:
    sampled = _sample(visit, _whatever_labels(visit), _GROUPED, 0, unmatched_first=True)
    said, known = at_once(
        lambda: _read(visit, sampled, held_out=False, each=_OPENING_TURNS),
        lambda: known_labels(visit.database, visit.labeller.description),
    )
    turns = [turn for turn in said if turn.role == "customer"]
    requests = with_corrections(visit.database, [turns[place] for place in unmatched(turns)][:_GROUPED])
    # Naming a group "no intent" puts it away.
    requests = [turn for turn in requests if all(each.origin != "group" for each in turn.corrections)]
    groups = group(requests, visit.labeller)
    return {
        "sampled": sampled,
        "requests": len(requests),
        "groups": groups[:_GROUPS],
        "known": known,
    }


def corrections(visit: Visit) -> dict[str, Any]:
    number, count = visit.number("page"), visit.database.row("correction_count", dict[str, int])["count"]

    def every() -> Iterator[Correction]:
        yield from visit.database.rows("latest_corrections", Correction, skip=0, count=count)

    return {
        "rows": visit.database.rows("latest_corrections", Correction, skip=(number - 1) * _ROWS, count=_ROWS),
        "paging": {"number": number, "size": _ROWS, "count": count},
        "table": every(),
    }


def _chance(visit: Visit) -> random.Random:
    """Each reviewer and page has a sample of its own, so that with much traffic even two dashboards seldom collide."""
    return random.Random(f"{visit.number('page')} {visit.reviewer}")


def _whatever_labels(visit: Visit) -> Selection:
    """A filter on the models' own labels may have followed the viewer here, and would bend the sample."""
    return replace(visit.selection, intent="", topic="", mood="")


def _sample(visit: Visit, selection: Selection, count: int, seed: int, unmatched_first: bool = False) -> list[str]:
    asked = {"count": count, "seed": seed, "unmatched_first": unmatched_first} | asdict(selection)
    return [row["conversation_id"] for row in visit.database.rows("pool", dict[str, str], **asked)]


def _read(visit: Visit, sampled: Sequence[str], held_out: bool, each: int = _TURNS_EACH) -> list[Said]:
    names = [name for name in sampled if is_held_out(name) == held_out]
    sizes = takewhile(lambda size: size < _ID_BYTES, accumulate(len(name.encode()) + 4 for name in names))
    return read_said(visit.database, names[: len(list(sizes))], each, _CHARACTERS)


def _page(
    visit: Visit, origin: Origin, sampled: Sequence[str], said: Sequence[Said], reasons: dict[str, str | None]
) -> dict[str, Any]:
    offers = {}
    before: list[Said] = []
    for turn in said:
        if before and before[-1].conversation_id != turn.conversation_id:
            before = []
        if turn.turn_id in reasons:
            offers[turn.turn_id] = Offer(turn, before[-_CONTEXT_TURNS:], len(before), reasons[turn.turn_id])
        before.append(turn)
    return {
        "origin": origin,
        "sampled": sampled,
        "offers": [offers[turn] for turn in reasons],
        "known": known_labels(visit.database, visit.labeller.description),
    }
