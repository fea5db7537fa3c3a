"""The page that shows how the models are doing."""

import math
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import msgspec
from msgspec.structs import asdict

from tonewire.analytics.background import at_once
from tonewire.analytics.dashboard.formats import percent
from tonewire.analytics.dashboard.timeline import STEPS, step_edges, tick
from tonewire.analytics.dashboard.visit import Visit
from tonewire.analytics.review.drift import Usage, rising, together, usage

_MOST_POINTS = 32
_READ_FOR_FIGURES, _READ_FOR_WORDS, _TEXTS_A_POINT = 200_000, 60_000, 120
_SLOT_MINUTES = 10
_SWAP_SHARE = 0.05
"""Of the leading bundle's turns in a point. One with fewer has only labelled stragglers."""
_CHARTS = {
    "Confidence": {"sentiment_confidence": "Sentiment", "intent_confidence": "Intent"},
    "No intent": {"no_intent": "No intent"},
    "Not scored": {"unscored": "Not scored"},
    "Vocabulary drift": {"drift": "Words that the bundle lacks"},
    "Correction rate": {"corrected": "Changed, of the labels that people judged"},
}
_FIGURES = [figure for lines in _CHARTS.values() for figure in lines]


class _Health(msgspec.Struct, frozen=True):
    at: int
    bundle: str
    turns: int
    first: float
    last: float
    sentiment_confidence: float | None
    intent_confidence: float | None
    no_intent: float
    unscored: float


class _Text(msgspec.Struct, frozen=True):
    at: int
    key: int
    text: str


def model_health(visit: Visit) -> dict[str, Any]:
    database, selection = visit.database, visit.selection
    step = next((step for step in STEPS if (selection.end - selection.start) / step <= _MOST_POINTS), max(STEPS))
    edges = step_edges(visit, selection.start, selection.end, step)
    asked = asdict(selection) | {"edges": edges[:-1]}
    size = database.row("health_size", dict[str, int], **asked)
    slots, fewer = _slots(size, _READ_FOR_FIGURES, step, each=3), _slots(size, _READ_FOR_WORDS, step, each=1)
    (rows, audited), (used, corrections) = at_once(
        lambda: (database.rows("health", _Health, **asked, **slots), database.rows("accuracy", dict[str, Any])),
        lambda: (_usage(visit, asked | fewer), database.rows("health_corrections", dict[str, Any], **asked)),
    )

    # By the start of each point, and under 0 for the whole time.
    figures = {at: {"turns": 0, "judged": 0} | dict.fromkeys(_FIGURES) for at in (0, *edges[:-1])}
    bundles = defaultdict(list)
    for row in rows:
        if row.bundle:
            bundles[row.at].append(row)
        else:
            figures[row.at] |= {name: value for name, value in asdict(row).items() if name in figures[0]}
    for judged in corrections:
        figures[judged.pop("at")] |= judged
    for at, words in used.items():
        figures[at]["drift"] = words.drift
    periods, cut = list(used.values()), len(used) * 3 // 4
    before, lately = together(periods[:cut]), together(periods[cut:])
    figures[0]["drift"] = lately.drift
    swaps = _swaps([(at, bundles[at]) for at in edges[:-1] if bundles[at]])

    def plotted(start: int, end: int, lines: dict[str, str]) -> dict[str, object]:
        point = figures[start]
        counted = f"{point['judged']:,} labels judged" if "corrected" in lines else f"{point['turns']:,} turns read"
        return {
            "start": visit.when(start),
            "end": visit.when(end),
            "tick": tick(visit.local(start), step, selection),
            "mark": swaps.get(start, "")[:6],
            "values": [point[name] for name in lines],
            "notes": [f"{label}: {percent(point[name])}" for name, label in lines.items()]
            + [counted, *(f"Bundle {row.bundle}" for row in bundles[start])],
            "link": visit.link("/conversations", span=(start, end)),
        }

    accuracy: defaultdict[str, dict[str, Any]] = defaultdict(dict)
    for measured in audited:
        accuracy[measured["bundle"]][measured["measure"]] = measured
    return {
        "step": STEPS[step],
        "every": slots["every"],
        "whole": figures[0],
        "charts": [
            (name, lines, [plotted(*span, lines) for span in pairwise(edges)]) for name, lines in _CHARTS.items()
        ],
        "bundles": sorted(bundles[0], key=lambda row: -row.last),
        "accuracy": accuracy,
        "rising": rising(before, lately, 7),
        "drift_before": before.drift,
        "table": [
            {"start": visit.local(start), "end": visit.local(end), **figures[start], "swap": swaps.get(start, "")}
            for start, end in pairwise(edges)
        ],
    }


def _usage(visit: Visit, asked: dict[str, Any]) -> dict[int, Usage]:
    texts = defaultdict(list)
    for text in visit.database.rows("health_texts", _Text, each=_TEXTS_A_POINT, **asked):
        texts[text.at].append((text.key, text.text))
    return {at: usage(texts[at], visit.words) for at in sorted(texts)}


def _slots(size: dict[str, int], most: int, step: int, each: int) -> dict[str, int]:
    """Reads one slot of time in `every`. A point gets `each` if there is room, and each day gets other hours.

    A slot costs a whole granule of rows however short it is.
    """
    every = max(math.ceil(size["turns"] / most), 1)
    while math.gcd(every, 30) > 1 and every > 3:
        every += 1
    room = min(step // 60, size["last"] - size["first"] + 1)  # A loaded file can put all its turns in a few minutes.
    every = min(every, room)
    minutes = max(min(_SLOT_MINUTES, room // every // each), 1)
    return {"every": every, "minutes": minutes, "first": size["first"], "last": size["last"]}


def _swaps(points: Sequence[tuple[int, list[_Health]]]) -> dict[int, str]:
    """The bundle that took over, by the start of the point in which it did."""
    swaps, serving = {}, None
    for at, rows in points:
        least = _SWAP_SHARE * max(row.turns for row in rows)
        rows = sorted((row for row in rows if row.turns >= least), key=lambda row: row.first)
        serving = serving or rows[0].bundle
        if others := [row.bundle for row in rows if row.bundle != serving]:
            swaps[at] = others[-1]
        serving = max(rows, key=lambda row: row.last).bundle
    return swaps
