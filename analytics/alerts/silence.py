"""A feed that has stopped at a time when it is usually busy."""

from collections import Counter
from collections.abc import Sequence
from statistics import median_low

import numpy as np
from msgspec.structs import replace

from tonewire.analytics.alerts.counts import Counts, Series
from tonewire.analytics.alerts.incident import Incident
from tonewire.analytics.baseline import HISTORY_HOURS, usual_volume

_MISSING = 15
"""By chance, none arrives where this many were due about three times in ten million."""
_HOUR, _DAY, _WEEK = 60, 24 * 60, 7 * 24 * 60


def check_silence(
    counts: Counts, window: Series, now: int, incidents: Sequence[Incident], least_minutes: int
) -> Incident | None:
    """The incident that opens or resolves now, if any."""
    started = window.conversations[0]
    going = next((i for i in incidents if i.kind == "silence" and i.resolved is None), None)
    if not least_minutes or started[-least_minutes - 1 :].any():
        return going and replace(going, resolved=now)
    if going or not counts.live:
        return None

    busy = np.flatnonzero(started)
    quiet_from = int(busy[-1]) + 1 if len(busy) else 0
    history = counts.hours.between(window.first // 60 - HISTORY_HOURS, now // 3600)
    # On the first day there is only the hour before the silence to go by.
    before = started[max(quiet_from - 60, int(busy[0])) : quiet_from] if len(busy) else started
    missing = 0.0
    for hour, minutes in Counter(minute // 60 for minute in range(window.first + quiet_from, now // 60)).items():
        hourly = usual_volume(history.conversations[0], hour - history.first)
        missing += minutes * (before.sum() / max(len(before), 15) if hourly is None else hourly / 60)
    if missing < _MISSING:
        return None
    usual_break = _usual_break(counts, window.first + quiet_from, now // 60)
    if usual_break >= least_minutes and len(started) - 1 - quiet_from <= usual_break + least_minutes:
        return None
    number = max((incident.number for incident in incidents), default=0) + 1
    return Incident(
        number=number, kind="silence", began=(window.first + quiet_from) * 60, opened=now, usual=float(missing)
    )


def _usual_break(counts: Counts, first: int, last: int) -> int:
    """The minutes of the longest pause within an hour of this span, in past weeks or else in past days.

    Hourly volumes cannot show a lunch break that starts on the half hour.
    """
    known = (counts.hours.first + int(np.argmax(counts.hours.conversations[0] > 0)) + 1) * _HOUR
    for period, count in ((_WEEK, 4), (_DAY, 6)):
        spans = [(first - _HOUR - period * n, last + _HOUR - period * n) for n in range(1, count + 1)]
        if breaks := [np.diff([a - 1, *counts.busy_minutes(a, b), b]).max() - 1 for a, b in spans if a >= known]:
            return int(median_low(breaks))
    return 0
