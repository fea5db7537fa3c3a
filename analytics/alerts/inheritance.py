"""Which history a bundle's baseline is learnt from. One that labels much as those before it did takes over theirs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tonewire.analytics.alerts.counts import Series
from tonewire.analytics.baseline import KNOWN, Numbers, learnt_hours, usual_share

_TRIAL = 10
"""A slice is compared over its first whole hours in which this many negative conversations were due."""
_ALIKE, _UNLIKE = 2, 3.5
"""In standard errors. A bundle that is unlike in one slice inherits in none: the others hold the same conversations."""
_NEW_HOURS = 48


class History(NamedTuple):
    scored: Numbers
    negative: Numbers
    """Each [slices, hours]."""
    young: NDArray[np.bool_]
    """[slices, 1]. It began too lately to know the rhythm of a day."""


def history(own: Series, of_all: Series, frozen: Sequence[tuple[int, int]]) -> History:
    """The last hour is under way."""
    hours = np.arange(own.scored.shape[1])
    # What came after its first hour, such as a bundle that was rolled back, was never compared with it.
    earlier = hours < np.argmax(own.scored[0] > 0)
    scored, negative = of_all.scored * earlier, of_all.negative * earlier
    usual = usual_share(scored, negative, own.first, frozen)

    fit = learnt_hours(len(hours), own.first, frozen) * (usual.seen >= KNOWN) * (hours < hours[-1])
    due = own.scored * usual.share * fit
    trial = fit * (due.cumsum(axis=1) - due < _TRIAL)
    found, expected, error = (
        (part * trial).sum(axis=1, keepdims=True) for part in (own.negative, due, own.scored * usual.error())
    )
    apart = abs(found - expected) / np.sqrt(np.maximum(expected + error**2, 1))
    alike = (expected >= _TRIAL) & (apart <= _ALIKE) & (apart.max() <= _UNLIKE)
    inherits = alike & alike[0]

    # So short a trial can let a real shift through, which must page no one.
    negative = np.minimum(negative * np.maximum(found / np.maximum(expected, 1), 1), scored)
    old = (own.scored[0] + scored[0] * inherits)[:, :-_NEW_HOURS]
    return History(own.scored + scored * inherits, own.negative + negative * inherits, ~old.any(axis=1, keepdims=True))
