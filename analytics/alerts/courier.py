"""Bringing one receiver every notice that it is owed, at least once."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

import msgspec

from tonewire.analytics.alerts.incident import read_incidents
from tonewire.analytics.alerts.notice import Event, compose
from tonewire.analytics.alerts.receivers import Receiver
from tonewire.analytics.database import Database
from tonewire.analytics.marks import SECOND, read_marks, set_mark
from tonewire.analytics.words import Words

log = logging.getLogger(__name__)

_SHORTEST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 2, 120


class _Owed(msgspec.Struct, frozen=True):
    number: int
    event: Event


@dataclass
class Courier:
    """What is owed follows from the incidents and the notices taken, so a restart or another evaluator carries on."""

    receiver: Receiver
    words: Callable[[], Words]
    dashboard: str
    on_duty: Callable[[], bool]
    _since: int = 0
    _pause: float = _SHORTEST_PAUSE_SECONDS

    def deliver(self, database: Database) -> float:
        """Returns the seconds until the next round."""
        name = self.receiver.name
        self._since = self._since or self._first_seen(database)
        refused: set[int] = set()
        for owed in database.rows("owed_notices", _Owed, receiver=name, since=self._since) if self.on_duty() else []:
            if owed.number in refused:  # A resolution must not overtake its opening.
                continue
            incident = next(incident for incident in read_incidents(database) if incident.number == owed.number)
            notice = compose(database, self.words(), incident, owed.event, self.dashboard)
            if not self.on_duty():  # Composing takes a while, and a successor owes the same notice.
                break
            if self.receiver.send(notice):
                database.insert("notice_rows", [{"number": owed.number, "event": owed.event, "receiver": name}])
                log.info("told %s that incident %d %s", name, owed.number, owed.event)
            else:
                refused.add(owed.number)
        self._pause = min(2 * self._pause, _LONGEST_PAUSE_SECONDS) if refused else _SHORTEST_PAUSE_SECONDS
        if refused:
            log.warning("%s did not take a notice; trying again in %d s", name, self._pause)
        return self._pause

    def _first_seen(self, database: Database) -> int:
        """A new receiver hears of open incidents, but not of those that were over before it came."""
        marks, name = read_marks(database), f"receiver {self.receiver.name}"
        if not marks[name]:
            set_mark(database, name, marks["now"])
        return (marks[name] or marks["now"]) // SECOND
