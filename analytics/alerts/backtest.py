"""What some settings would have sent over the stored history. It writes nothing."""

import dataclasses
from collections.abc import Callable, Iterator

from tonewire.analytics.alerts.counts import read_counts
from tonewire.analytics.alerts.detector import play
from tonewire.analytics.alerts.incident import Incident
from tonewire.analytics.alerts.notice import Event
from tonewire.analytics.database import Database
from tonewire.analytics.settings import RuleSettings

_AT_ONCE_SECONDS = 86400


def backtest(
    database: Database, rules: RuleSettings, start: int, end: int, report: Callable[[int, int], None]
) -> Iterator[tuple[Incident, Event]]:
    incidents: list[Incident] = []
    for first in range(start, end, _AT_ONCE_SECONDS):
        last = min(first + _AT_ONCE_SECONDS, end)
        counts = dataclasses.replace(read_counts(database, first, last), live=True)
        for incident in play(counts, first, last, incidents, rules):
            if incident.resolved or not incident.revision:
                yield incident, "resolved" if incident.resolved else "opened"
        report(last - start, end - start)
