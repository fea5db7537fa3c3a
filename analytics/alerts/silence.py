"""A feed that has stopped at a time when it is usually busy."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from tonewire.analytics.alerts.counts import Counts, Series
from tonewire.analytics.alerts.incident import Incident
from tonewire.analytics.baseline import HISTORY_HOURS, usual_volume

_MISSING = 15
"""By chance, none arrives where this many were due about three times in ten million."""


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
    number = max((incident.number for incident in incidents), default=0) + 1
    return Incident(
        number=number, kind="silence", began=(window.first + quiet_from) * 60, opened=now, usual=float(missing)
    )
