"""What each page shows. Its template has the same name, and `table` is what it exports."""

from collections.abc import Callable, Iterator
from itertools import groupby
from typing import Any

import msgspec
from msgspec.structs import asdict, replace

from tonewire.analytics.alerts.explanation import explain
from tonewire.analytics.alerts.incident import Incident, read_incidents
from tonewire.analytics.background import at_once
from tonewire.analytics.dashboard.health import model_health
from tonewire.analytics.dashboard.review import audit, corrections, new_intents, review
from tonewire.analytics.dashboard.timeline import timeline
from tonewire.analytics.dashboard.transcript import conversation
from tonewire.analytics.dashboard.unanswered import unanswered
from tonewire.analytics.dashboard.visit import HOUR, Problem, Visit
from tonewire.analytics.selection import Conversation, Dimension, Tally, latest, quoted, tallies, total

Page = dict[str, Any]

LIVE_MINUTES = 30
"""As in the `ongoing` view."""
RANKED_FROM = 20
"""Measured stints."""
_ROWS, _TOPICS, _HANDLERS = 50, 12, 100
_DRIVERS: tuple[Dimension, ...] = ("intent", "topic", "queue", "channel")


class Handler(msgspec.Struct, frozen=True):
    role: str
    agent_id: str
    handled: int
    measured: int
    entry_score: float | None
    change: float | None
    lift: float | None
    margin: float | None


def overview(visit: Visit) -> Page:
    def lists() -> Page:
        risky = _at_risk(visit)
        return {
            "queues": tallies(visit.database, visit.selection, "queue")[:6],
            "intents": tallies(visit.database, visit.selection, "top_intent")[:6],
            "risky": quoted(visit.database, risky[:4]),
            "risky_count": len(risky),
        }

    known = read_incidents(visit.database)
    line, page = at_once(lambda: timeline(visit, visit.selection, known), lists)
    return page | {"line": line, "open": [found for found in known if found.resolved is None], "table": line.points}


def at_risk(visit: Visit) -> Page:
    risky = _at_risk(visit)
    page = _paged(visit, risky, _ROWS)
    return page | {"rows": quoted(visit.database, page["rows"]), "table": map(_exported, risky)}


def conversations(visit: Visit) -> Page:
    number = visit.number("page")
    counts, rows = at_once(
        lambda: total("", tallies(visit.database, replace(visit.selection, mood=""), "channel")),
        lambda: latest(visit.database, visit.selection, _ROWS, (number - 1) * _ROWS),
    )
    count = counts.negative if visit.selection.mood == "negative" else counts.conversations
    return {
        "counts": counts,
        "rows": rows,
        "paging": {"number": number, "size": _ROWS, "count": count},
        "table": _every_conversation(visit, count),
    }


def intents(visit: Visit) -> Page:
    paths, chosen = tallies(visit.database, visit.selection, "intent"), visit.selection.intent
    depth = chosen.count("/") + 1 if chosen else 0
    tree = [(node, [child for child, _ in _branches(under, depth + 1)]) for node, under in _branches(paths, depth)]
    line = timeline(visit, visit.selection, read_incidents(visit.database)) if chosen else None
    return {"whole": total(chosen, paths), "tree": tree, "line": line, "table": paths}


def topics(visit: Visit) -> Page:
    found = tallies(visit.database, visit.selection, "topic")
    named = [topic for topic in found if topic.name]
    page = _paged(visit, named, _TOPICS)
    bags = visit.words.sample(visit.database, visit.selection, "topic", [topic.name for topic in page["rows"]], 25)
    words = {
        name: [visit.words.commonest(side, 8) for side in zip(*sample, strict=True)] for name, sample in bags.items()
    }
    return page | {"whole": total("", found), "words": words, "table": named}


def drivers(visit: Visit) -> Page:
    parts, bags = at_once(
        lambda: {by: tallies(visit.database, visit.selection, by) for by in _DRIVERS},
        lambda: visit.words.sample(visit.database, visit.selection, "is_negative", ["0", "1"], 150),
    )
    whole = total("", parts["queue"])
    usual = whole.share or 0
    rows = [
        {"by": by, **asdict(part), "share": part.share, "excess": round(excess)}
        for by in _DRIVERS
        for part in parts[by]
        # A smaller excess is as likely to be chance.
        if part.name and (excess := part.negative - part.scored * usual) > max(1, 1.5 * (part.scored * usual) ** 0.5)
    ]
    rows.sort(key=lambda row: -row["excess"])
    return {"whole": whole, "rows": rows, "words": visit.words.telling(bags["1"], bags["0"], 15), "table": rows}


def agents(visit: Visit) -> Page:
    handlers = visit.database.rows("handlers", Handler, **asdict(visit.selection))
    handlers.sort(key=lambda h: (0, 0) if h.measured >= RANKED_FROM else (1, -h.handled))
    return _paged(visit, handlers, _HANDLERS) | {"table": handlers}


def incidents(visit: Visit) -> Page:
    known = sorted(read_incidents(visit.database), key=lambda found: (found.resolved is not None, -found.number))
    return _paged(visit, known, _ROWS) | {"table": (_exported_incident(found) for found in known)}


def incident(visit: Visit) -> Page:
    known, number = read_incidents(visit.database), visit.number("number")
    if (found := next((found for found in known if found.number == number), None)) is None:
        raise Problem(404, f"There is no incident {number}", "The Incidents page lists them all.")
    until = found.resolved or visit.now
    around = found.selection(found.began // 60 * 60 - HOUR, min(until + HOUR // 2, visit.now) // 60 * 60 + 60)
    line, why = at_once(
        lambda: timeline(visit, around, known),
        lambda: explain(visit.database, visit.words, found, until, 6) if found.kind == "negative" else None,
    )
    return {
        "incident": found,
        "during": found.selection(found.began, until + 1),
        "line": line,
        "why": why,
        "notices": visit.database.rows("notices", dict[str, Any], number=number),
        "table": line.points,
    }


PAGES: dict[str, Callable[[Visit], Page]] = {"/": overview} | {
    "/" + page.__name__.replace("_", "-"): page
    for page in (
        *(at_risk, conversations, conversation, intents, topics, drivers, agents, incidents, incident),
        *(review, audit, new_intents, corrections, model_health, unanswered),
    )
}


def _at_risk(visit: Visit) -> list[Conversation]:
    return visit.database.rows("at_risk", Conversation, **asdict(visit.selection))


def _paged(visit: Visit, rows: list[Any], size: int) -> Page:
    number = visit.number("page")
    return {
        "rows": rows[(number - 1) * size : number * size],
        "paging": {"number": number, "size": size, "count": len(rows)},
    }


def _branches(paths: list[Tally], depth: int) -> list[tuple[Tally, list[Tally]]]:
    """The nodes at this depth, largest first, each with its paths. Paths that stop short come last, unnamed."""

    def node(path: Tally) -> str:
        names = path.name.split("/") if path.name else []
        return "/".join(names[: depth + 1]) if len(names) > depth else ""

    groups = {name: list(under) for name, under in groupby(sorted(paths, key=node), key=node)}
    branches = [(total(name, under), under if name else []) for name, under in groups.items()]
    return sorted(branches, key=lambda branch: (not branch[0].name, -branch[0].conversations))


def _every_conversation(visit: Visit, count: int) -> Iterator[dict[str, object]]:
    """Read a part of the time at once, so that a month's export takes little memory."""
    start, end = visit.selection.start, visit.selection.end
    step = -((start - end) // (count // 20_000 + 1))
    for first in range(start, end, step):
        part = replace(visit.selection, start=first, end=min(first + step, end))
        yield from map(_exported, visit.database.rows("export", Conversation, **asdict(part)))


def _exported(listed: Conversation) -> dict[str, object]:
    row = {name: value for name, value in asdict(listed).items() if name not in ("key", "quoted_at", "quote")}
    return row | {"handlers": " > ".join(name or role for role, name in listed.handlers)}


def _exported_incident(found: Incident) -> dict[str, object]:
    return {"title": found.title()} | {
        n: value for n, value in asdict(found).items() if n not in ("revision", "slices")
    }
