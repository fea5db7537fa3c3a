"""All that the detector reads: conversations by slice and by when they started."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import msgspec
import numpy as np

from tonewire.analytics.alerts.incident import EVERYTHING, Slice
from tonewire.analytics.baseline import HISTORY_HOURS, Numbers
from tonewire.analytics.database import Database

WINDOW_MINUTES = 180
"""Evidence older than this counts for nothing."""


class Series(NamedTuple):
    first: int
    """In minutes or hours since 1970."""
    conversations: Numbers
    scored: Numbers
    negative: Numbers
    """Each [slices, steps]. The first slice is everything."""

    def between(self, first: int, last: int) -> "Series":
        span = slice(first - self.first, last - self.first + 1)
        return Series(first, self.conversations[:, span], self.scored[:, span], self.negative[:, span])


@dataclass(frozen=True, eq=False)
class Counts:
    slices: Sequence[Slice]
    minutes: Series
    hours: Series
    """In these two, only one bundle's conversations count as scored, since each may have a usual share of its own."""
    all_bundles: Series
    """By the hour."""
    overlap: Callable[[Slice, Sequence[Slice], int, int], float]
    """The share of a slice's negative conversations, in a span of seconds, that are also in any of the others."""
    live: bool
    """Whether any conversation was stored as it happened. A loaded file has no feed that could fall silent."""
    busy_minutes: Callable[[int, int], Sequence[int]] = range
    """The minutes in [first, last) in which a conversation started, however long ago. By default, all."""


class _Row(msgspec.Struct, frozen=True):
    slice: Slice
    at: list[int]
    conversations: list[int]
    scored: list[int]
    negative: list[int]
    all_scored: list[int]
    all_negative: list[int]
    live: int


class Reign(msgspec.Struct, frozen=True):
    """From this second on, checks go by the conversations that this bundle labelled."""

    at: int
    bundle: str


def reigns(database: Database, start: int, end: int) -> list[Reign]:
    """The one that holds at `start`, and each change up to `end`."""
    found = [Reign(start, "")]
    for step in database.rows("leading_bundles", Reign, start=start - WINDOW_MINUTES * 60, end=end + 1):
        if step.at <= start:
            found = [Reign(start, step.bundle)]
        elif step.bundle != found[-1].bundle:
            found.append(step)
    return found


def read_counts(database: Database, start: int, end: int, bundle: str) -> Counts:
    """What checks at any second from `start` to `end` need."""
    first_minute = start // 60 - WINDOW_MINUTES
    firsts = {60: first_minute, 3600: first_minute // 60 - HISTORY_HOURS}
    found = {
        step: database.rows("slice_counts", _Row, step=step, start=first * step, end=end + 1, bundle=bundle)
        for step, first in firsts.items()
    }
    slices = sorted({EVERYTHING} | {row.slice for rows in found.values() for row in rows})
    places = {name: place for place, name in enumerate(slices)}

    def series(step: int, of_all: bool = False) -> Series:
        dense = np.zeros((3, len(slices), end // step - firsts[step] + 1))
        for row in found[step]:
            labelled = (row.all_scored, row.all_negative) if of_all else (row.scored, row.negative)
            dense[:, places[row.slice], np.array(row.at) - firsts[step]] = row.conversations, *labelled
        return Series(firsts[step], *dense)

    def overlap(name: Slice, others: Sequence[Slice], start: int, end: int) -> float:
        names = {"slice": list(name), "others": [list(other) for other in others]}
        return database.row("overlap", dict[str, float], start=start, end=end, **names)["share"]

    def busy_minutes(first: int, last: int) -> list[int]:
        rows = database.rows("slice_counts", _Row, step=60, start=first * 60, end=last * 60, bundle=bundle)
        return sorted(minute for row in rows if row.slice == EVERYTHING for minute in row.at)

    live = any(row.live for row in found[3600])
    return Counts(slices, series(60), series(3600), series(3600, of_all=True), overlap, live, busy_minutes)
