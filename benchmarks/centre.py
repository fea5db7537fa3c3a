"""A seeded contact centre: 7 queues by 12 intents, which with the whole make 20 slices."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tonewire.analytics.alerts.counts import Counts, Series
from tonewire.analytics.alerts.incident import EVERYTHING, Slice
from tonewire.analytics.baseline import HISTORY_HOURS

QUEUES, INTENTS, WEEK = 7, 12, 7 * 24 * 60
SLICES = [EVERYTHING, *(("queue", str(n)) for n in range(QUEUES)), *(("intent", str(n)) for n in range(INTENTS))]
MEMBERS = (
    np.vstack([np.ones(QUEUES * INTENTS), np.eye(QUEUES).repeat(INTENTS, 1), np.tile(np.eye(INTENTS), QUEUES)]) > 0
)
"""[slices, queues × intents]"""
EMPTY = (HISTORY_HOURS + 4) * 60
"""Minutes of no history before the centre opens."""
MEAN_A_MINUTE = np.array([25, 18, 14, 10, 5, 2, 0.5])


class Centre(NamedTuple):
    """Each [minutes, queues × intents]."""

    rate: np.ndarray
    share: np.ndarray
    conversations: np.ndarray
    negative: np.ndarray


def simulate(seed: int, weeks: int) -> Centre:
    random = np.random.default_rng(seed)
    days = np.arange(weeks * WEEK)[:, None] / 1440
    weekend = days % 7 >= 5

    def by_cell(of_queues, of_intents):
        return (of_queues[..., :, None] + of_intents[..., None, :]).reshape(*of_queues.shape[:-1], -1)

    def wander(count, spread, memory_minutes):
        """An Ornstein-Uhlenbeck path for each of `count`, in steps of ten minutes."""
        keep, path = np.exp(-10 / memory_minutes), random.normal(0, spread, (len(days) // 10, count))
        for step in range(1, len(path)):
            path[step] = keep * path[step - 1] + np.sqrt(1 - keep**2) * path[step]
        return path.repeat(10, axis=0)

    def logits(count):
        daily = random.uniform(0.1, 0.3, count) * np.sin(2 * np.pi * (days + random.uniform(size=count)))
        weekly = random.normal(0, 0.15, count) * weekend
        return random.normal(0, 0.25, count) + daily + weekly + wander(count, 0.15, 3 * 1440) + wander(count, 0.07, 30)

    rhythm = (1 - 0.8 * np.cos(2 * np.pi * (days - 3 / 24))) * np.where(weekend, 0.5, 1.2)
    mix = random.dirichlet(np.full(INTENTS, 0.5), QUEUES)
    surges = np.exp(wander(QUEUES, 0.2, 120)).repeat(INTENTS, axis=1)
    rate = rhythm * surges * (MEAN_A_MINUTE[:, None] * mix).ravel()
    share = 1 / (1 + 9 * np.exp(-by_cell(logits(QUEUES), logits(INTENTS))))
    conversations = random.poisson(rate)
    return Centre(rate, share, conversations, random.binomial(conversations, share))


def as_counts(conversations: np.ndarray, negative: np.ndarray) -> Counts:
    """In the detector's terms. The centre's first minute is minute `EMPTY`."""
    whole_hours = -len(conversations) % 60
    scored, upset = (
        np.pad(MEMBERS.astype(float) @ cells.T, ((0, 0), (EMPTY, whole_hours))) for cells in (conversations, negative)
    )
    hourly, hourly_upset = (minutes.reshape(len(SLICES), -1, 60).sum(axis=2) for minutes in (scored, upset))

    def overlap(name: Slice, others: Sequence[Slice], start: int, end: int) -> float:
        cells = negative[start // 60 - EMPTY : -(-end // 60) - EMPTY].sum(axis=0) * MEMBERS[SLICES.index(name)]
        return cells[MEMBERS[[SLICES.index(other) for other in others]].any(axis=0)].sum() / max(cells.sum(), 1)

    hours = Series(0, hourly, hourly, hourly_upset)
    return Counts(SLICES, Series(0, scored, scored, upset), hours, hours, overlap, live=True)
