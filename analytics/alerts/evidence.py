"""How strongly each minute speaks for a rise in each slice: the log-likelihood ratios of Page's CUSUM (1954)."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tonewire.analytics.alerts.counts import WINDOW_MINUTES, Counts, Series
from tonewire.analytics.alerts.incident import Incident, frozen_spans
from tonewire.analytics.alerts.inheritance import history
from tonewire.analytics.baseline import HISTORY_HOURS, KNOWN, Numbers, Usual, usual_share

_THIN = 200
"""A baseline from fewer conversations also learns from the window itself, up to `_RECENT_MINUTES` ago."""
_RECENT_MINUTES = 10
_ERRORS = 3
_SLOW_MINUTES = 60
"""A quiet slice takes this long to prove a rise. A level that had learnt from the rise meanwhile would hide it."""
_LEAST_USUAL, _LEAST_RISE = 0.02, 0.1
"""From 1% to 3% is a tripling that nobody should be woken for."""


class Evidence(NamedTuple):
    window: Series
    usual: Numbers
    weights: Numbers
    """Each [slices, minutes]. A weight above zero speaks for a rise, and one below for the usual share."""


def weigh(counts: Counts, minute: int, incidents: Sequence[Incident], rise: float) -> Evidence:
    window = counts.minutes.between(minute - WINDOW_MINUTES, minute)
    hours = np.arange(window.first, minute + 1) // 60
    frozen = tuple(frozen_spans(incidents, minute // 60 * 3600 + 3599))
    (share, seen), young = _hourly(counts, int(hours[0]), minute // 60, frozen)

    calm = min([minute - _RECENT_MINUTES, *(start // 60 for start, end in frozen if end // 60 >= window.first)])
    (scored, negative), floor = _sums(window, calm), np.zeros(1)
    if young.any():
        # A bundle that came in during an incident has no calm past. The slices outside it must not stay blind.
        told = {name for incident in incidents if incident.resolved is None for name in incident.slices}
        outside = young & np.array([[name not in told] for name in counts.slices])
        scored, negative = np.where(outside, _sums(window, minute - _RECENT_MINUTES), _sums(window, calm))
        # The baseline knows no rhythm yet, so a rise must also stand out from the last hours.
        lately = _level(_sums(window, minute - _SLOW_MINUTES), Usual(share, seen))
        floor = outside * np.where(seen < _THIN, _upper_bound(scored, negative), lately)
    if (thin := seen < _THIN).any():
        share = np.where(thin, (share * (seen + 1) + negative) / (seen + 1 + scored), share)
        seen = seen + thin * scored
    share = share * (seen >= KNOWN)
    for incident in incidents:
        # An incident in the first hours may leave nothing to learn from but the level that it opened with.
        if incident.kind == "negative" and incident.resolved is None and incident.slices[0] in counts.slices:
            row = counts.slices.index(incident.slices[0])
            share[row] = np.where(thin[row], incident.usual, share[row])

    low = np.clip(np.maximum(share + Usual(share, np.maximum(seen, KNOWN)).error(), floor), _LEAST_USUAL, 0.98)
    high = np.clip(np.maximum(rise * share / (1 + (rise - 1) * share), low + _LEAST_RISE), None, 0.999)
    for_negative, for_other = np.log(high / low) * (share > 0), np.log((1 - high) / (1 - low)) * (share > 0)
    hours -= hours[0]
    weights = window.negative * for_negative[:, hours] + (window.scored - window.negative) * for_other[:, hours]
    return Evidence(window, share[:, hours], weights)


def _sums(window: Series, end: int) -> Numbers:
    """The scored and the negative conversations before this minute, each [slices, 1]."""
    return np.stack([part[:, : max(end - window.first, 0)].sum(axis=1, keepdims=True) for part in window[2:]])


def _upper_bound(scored: Numbers, negative: Numbers) -> Numbers:
    """Of the share, by Agresti and Coull's interval."""
    share = (negative + _ERRORS**2 / 2) / (scored + _ERRORS**2)
    bound: Numbers = share + _ERRORS * np.sqrt(share * (1 - share) / (scored + _ERRORS**2))
    return bound


def _level(sums: Numbers, usual: Usual) -> Numbers:
    """The share and one standard error. The fewer the conversations, the nearer it stays to the usual one."""
    scored, negative = sums
    level = Usual((negative + KNOWN * usual.share) / (scored + KNOWN), usual.seen + scored)
    return level.share + level.error()


@lru_cache(maxsize=1)
def _hourly(
    counts: Counts, first: int, last: int, frozen: tuple[tuple[int, int], ...]
) -> tuple[Usual, NDArray[np.bool_]]:
    span = first - HISTORY_HOURS, last
    scored, negative, young = history(counts.hours.between(*span), counts.all_bundles.between(*span), frozen)
    usual = usual_share(scored, negative, span[0], frozen)
    return Usual(usual.share[:, HISTORY_HOURS:], usual.seen[:, HISTORY_HOURS:]), young
