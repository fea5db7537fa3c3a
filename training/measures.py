"""Figures from counts, and their intervals."""

from collections.abc import Callable, Sequence

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from tonewire.models.decisions import NEGATIVE, NEUTRAL, POSITIVE, Doubles

SIDE_OF_LEVEL = np.array([NEGATIVE, NEGATIVE, NEUTRAL, POSITIVE, POSITIVE])
Measure = Callable[[Doubles], ArrayLike]
"""From the counts of all conversations, summed, to a figure."""
_RESAMPLES = 1000


class Figure(msgspec.Struct, frozen=True):
    value: float | None
    """None where there was nothing to measure."""
    interval: tuple[float, float] | None
    """95%"""


def measured(counts: Doubles, measure: Measure) -> Figure:
    if not len(counts):
        return Figure(None, None)
    return Figure(round(float(np.asarray(measure(counts.sum(axis=0)))), 4), interval(resampled(counts, measure)))


def share(part: ArrayLike, whole: ArrayLike) -> Doubles:
    return np.asarray(np.divide(part, np.maximum(whole, 1e-9)), np.float64)


def macro_f1(confusion: Doubles) -> float:
    """Of [truth, label], over the classes that occur in the truth. A further column counts as a miss."""
    true, said = confusion.sum(axis=1), confusion.sum(axis=0)[: len(confusion)]
    return float(share(2 * confusion.diagonal(), true + said)[true > 0].mean())


def resampled(counts: Doubles, measure: Measure) -> Doubles:
    """The measure on each bootstrap resample of the conversations, which are the first axis of `counts`.

    The same number of conversations always gets the same resamples, so two systems' results can be subtracted.
    """
    chance, size = np.random.default_rng(0), len(counts)
    draws = (np.bincount(chance.integers(size, size=size), minlength=size) for _ in range(_RESAMPLES))
    return np.array([measure(np.tensordot(draw, counts, 1)) for draw in draws])


def interval(samples: Doubles) -> tuple[float, float]:
    low, high = np.percentile(samples, [2.5, 97.5]).round(4).tolist()
    return low, high


def topic_diversity(topics: Sequence[Sequence[str]]) -> float:
    """The share of distinct words among the topics' likeliest ten (Dieng et al., 2020)."""
    return len({word for words in topics for word in words}) / sum(map(len, topics))
