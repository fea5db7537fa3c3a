"""Volume and negative share over time, with the band in which the share usually lies."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

import msgspec
import numpy as np
from msgspec.structs import asdict

from tonewire.analytics.alerts.incident import Incident, frozen_spans
from tonewire.analytics.baseline import HISTORY_HOURS, KNOWN, usual_share
from tonewire.analytics.dashboard.visit import DAY, FILTERS, HOUR, NARROWERS, Visit
from tonewire.analytics.selection import Selection

STEPS = {
    60: "minute",
    300: "5 minutes",
    900: "15 minutes",
    1800: "half hour",
    HOUR: "hour",
    3 * HOUR: "3 hours",
    6 * HOUR: "6 hours",
    DAY: "day",
    7 * DAY: "week",
    364 * DAY: "52 weeks",
}
_MOST_POINTS, _FEWEST_POINTS, _ENOUGH_A_POINT = 130, 10, 20
_TICKS_APART, _MOST_TICKS = (60, 300, 600, 1800, HOUR, 3 * HOUR, 6 * HOUR, 12 * HOUR), 9
_BAND_ERRORS = 2.58
"""99 points in 100 lie inside."""


class Point(msgspec.Struct, frozen=True):
    start: datetime
    end: datetime
    conversations: int
    scored: int
    negative: int
    negative_share: float | None
    usual_share: float | None
    usual_low: float | None
    usual_high: float | None


class Timeline(NamedTuple):
    step: str
    points: list[Point]
    whole: Point
    coverage: float | None
    chart: list[dict[str, object]]


class _Row(msgspec.Struct, frozen=True):
    at: int
    conversations: int
    scored: int
    negative: int
    customer_turns: int
    scored_turns: int


def timeline(visit: Visit, selection: Selection, incidents: Sequence[Incident]) -> Timeline:
    start, end = selection.start, selection.end
    steps = [step for step in STEPS if (end - start) / step <= _MOST_POINTS]
    first_hour = start // HOUR - HISTORY_HOURS
    asked = asdict(selection) | {"start": first_hour * HOUR, "mood": ""}
    # Every time zone's offset is a multiple of 15 minutes, so no grain straddles two points.
    rows = visit.database.rows("series", _Row, shown=start, grain=min(steps[0], 900), **asked)
    at, *columns = np.array([msgspec.structs.astuple(row) for row in rows], np.int64).reshape(-1, 6).T
    conversations, scored, negative, customer_turns, scored_turns = columns

    hour, hours = at // HOUR - first_hour, end // HOUR - first_hour + 1
    hourly = (np.bincount(hour, counts, hours).astype(float) for counts in (scored, negative))
    usual = usual_share(next(hourly), next(hourly), first_hour, frozen_spans(incidents, visit.now))
    judged = scored * (usual.seen[hour] >= KNOWN)
    sums = np.array([conversations, scored, negative, judged, judged * usual.share[hour], judged * usual.error()[hour]])

    def point(first: int, last: int) -> Point:
        count, seen, bad, known, expected, error = sums[:, (at >= first) & (at < last)].sum(axis=1).tolist()
        band: list[float | None] = [None] * 3
        if known and known >= seen / 2:
            share = expected / known
            half = _BAND_ERRORS * (share * (1 - share) / seen + (error / known) ** 2) ** 0.5 + 0.5 / seen
            band = [round(value, 4) for value in (share, max(share - half, 0), min(share + half, 1))]
        found = round(bad / seen, 4) if seen else None
        return Point(visit.local(first), visit.local(last), int(count), int(seen), int(bad), found, *band)

    whole = point(start, end)
    # A share of two or three conversations is noise, so thin traffic gets longer steps.
    step = steps[0]
    for longer in steps[1:]:
        if whole.conversations * step / (end - start) < _ENOUGH_A_POINT and (end - start) / longer >= _FEWEST_POINTS:
            step = longer
    edges = step_edges(visit, start, end, step)
    points = list(map(point, edges, edges[1:]))
    asked_turns = customer_turns[at >= start].sum()
    coverage = float(scored_turns[at >= start].sum() / asked_turns) if asked_turns else None
    chart = [_plotted(visit, selection, point, step, incidents) for point in points]
    return Timeline(STEPS[step], points, whole, coverage, chart)


def step_edges(visit: Visit, start: int, end: int, step: int) -> list[int]:
    """On the viewer's clock: a day runs from midnight to midnight, however long it is."""
    midnight = visit.local(start).replace(hour=0, minute=0, second=0)
    if step <= HOUR:
        marks = list(range(int(midnight.timestamp()), end, step))
    else:
        count = (end - start + DAY) // step + 2
        marks = [int((midnight + timedelta(seconds=step * n)).timestamp()) for n in range(count)]
    return [start, *(mark for mark in marks if start < mark < end), end]


def tick(time: datetime, step: int, selection: Selection) -> str:
    """What the axis says at this point, if anything."""
    day, length = f"{time.day} {time:%b}", selection.end - selection.start
    clock = time.hour * HOUR + time.minute * 60
    if clock % next((apart for apart in _TICKS_APART if apart >= step and length / apart <= _MOST_TICKS), DAY):
        return ""
    return f"{day} {time.year}" if length > 300 * DAY else f"{time:%H:%M}" if clock else day


def _plotted(
    visit: Visit, selection: Selection, point: Point, step: int, incidents: Sequence[Incident]
) -> dict[str, object]:
    start, end = int(point.start.timestamp()), int(point.end.timestamp())
    return asdict(point) | {
        "start": visit.when(start),
        "end": visit.when(end),
        "tick": tick(point.start, step, selection),
        "partial": min(end, visit.now) - start < step * 0.95,
        "incident": any(i.began < end and (i.resolved or visit.now) >= start for i in incidents),
        "link": visit.link(
            "/conversations", span=(start, end), **{n: getattr(selection, n) for n in FILTERS + NARROWERS}
        ),
    }
