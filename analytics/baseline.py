"""What is usual for an hour of the week. The dashboard's band and the alerts both come from here.

Counts are arrays whose last axis is consecutive hours. Each hour's result depends on earlier hours alone.
"""

from collections.abc import Iterable
from statistics import median_high
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Numbers = NDArray[np.float64]

_DAY, _WEEK, _WEEKS = 24, 168, 4
HISTORY_HOURS = _WEEKS * _WEEK + _DAY + 4
"""How far back an hour's result can reach."""
KNOWN = 30
"""With fewer conversations behind it, there is no usual share."""

# Each narrower estimate starts from the broader one, as if that had been seen in this many conversations.
_DAY_PRIOR, _WEEK_PRIOR = 300, 2000
_DRIFTS = (_DAY, 40, 10.0), (3, 100, 1.25)
"""How the last hours compared with the profile: hours, prior in negative conversations, and the largest factor.

The short one is held close, or it would follow an incident that builds slowly.
"""
_MODEL_ERROR = 0.1
"""Of the share: what no amount of history foresees."""


class Usual(NamedTuple):
    share: Numbers
    seen: Numbers
    """How many conversations it was learnt from."""

    def error(self) -> Numbers:
        """The standard error of the share."""
        sampling = self.share * (1 - self.share) / np.maximum(self.seen, 1)
        return np.sqrt(sampling + (_MODEL_ERROR * np.minimum(self.share, 1 - self.share)) ** 2)


def usual_share(scored: Numbers, negative: Numbers, first_hour: int, frozen: Iterable[tuple[int, int]]) -> Usual:
    """The share of conversations expected to turn negative. Nothing is learnt in the `frozen` spans of seconds."""
    counts = np.stack([scored, negative]) * learnt_hours(scored.shape[-1], first_hour, frozen)

    seen, bad = _earlier(counts, 1, _WEEKS * _WEEK)
    share = (bad + 0.5) / (seen + 1)
    padded = np.pad(counts, [(0, 0)] * (counts.ndim - 1) + [(1, 1)])
    nearby = counts + (padded[..., :-2] + padded[..., 2:]) / 2
    for period, prior in ((_DAY, _DAY_PRIOR), (_WEEK, _WEEK_PRIOR)):
        alike, alike_bad = _earlier(nearby, period, _WEEKS * _WEEK // period)
        share = (alike_bad + prior * share) / (alike + prior)

    for hours, prior, most in _DRIFTS:
        expected, found = _earlier(np.stack([counts[0] * share, counts[1]]) * (seen >= KNOWN), 1, hours)
        share = share * np.clip((found + prior) / (expected + prior), 1 / most, most)
    return Usual(np.minimum(share, 0.99), seen)


def learnt_hours(count: int, first_hour: int, frozen: Iterable[tuple[int, int]]) -> Numbers:
    """0 for each hour that a `frozen` span of seconds touches, else 1."""
    learnt = np.ones(count)
    for start, end in frozen:
        learnt[max(start // 3600 - first_hour, 0) : max(end // 3600 - first_hour + 1, 0)] = 0
    return learnt


def usual_volume(conversations: Numbers, hour: int) -> float | None:
    """The fewest conversations to expect in the hour at this index. None with under a day of history.

    It is the least of the hour and its neighbours, so that opening, closing and a change of the clocks are no surprise.
    """
    first = int(np.argmax(conversations > 0))
    for period, count in ((_WEEK, _WEEKS), (_DAY, 6)):
        if alike := [at for at in range(hour - period, hour - period * count - 1, -period) if at > first]:
            return float(median_high(conversations[at - 1 : at + 2].min() for at in alike))
    return None


def _earlier(counts: Numbers, step: int, times: int) -> Numbers:
    """For each hour, the sum over the hours `step`, 2 × `step`, … `times` × `step` before it."""
    *lead, hours = counts.shape
    reach = (times + 1) * step
    padded = np.pad(counts, [(0, 0)] * len(lead) + [(reach, -hours % step)])
    running: Numbers = padded.reshape(*lead, -1, step).cumsum(axis=-2).reshape(*lead, -1)
    return running[..., reach - step : reach - step + hours] - running[..., :hours]
