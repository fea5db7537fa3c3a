"""What some settings would have sent over the stored history. It writes nothing."""

import dataclasses
from collections.abc import Callable, Iterator

from tonewire.analytics.alerts.counts import read_counts, reigns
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
    for day in range(start, end, _AT_ONCE_SECONDS):
        day_end = min(day + _AT_ONCE_SECONDS, end)
        parts = reigns(database, day, day_end - 1)
        for reign, last in zip(parts, [*(later.at for later in parts[1:]), day_end], strict=True):
            counts = dataclasses.replace(read_counts(database, reign.at, last, reign.bundle), live=True)
            for incident in play(counts, reign.at, last, incidents, rules):
                if incident.resolved or not incident.revision:
                    yield incident, "resolved" if incident.resolved else "opened"
        report(day_end - start, end - start)
