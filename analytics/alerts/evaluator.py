"""Checking the stored conversations again and again, and sending what is found."""

import dataclasses
import logging
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime

from msgspec.structs import replace

from tonewire.analytics.alerts.bundle_fault import BundleAlarm
from tonewire.analytics.alerts.counts import read_counts, reigns
from tonewire.analytics.alerts.courier import Courier
from tonewire.analytics.alerts.detector import check
from tonewire.analytics.alerts.incident import read_incidents, write_incidents
from tonewire.analytics.alerts.notice import Notice
from tonewire.analytics.alerts.receivers import Receiver
from tonewire.analytics.background import repeating
from tonewire.analytics.database import Database
from tonewire.analytics.marks import SECOND, read_marks, set_mark
from tonewire.analytics.settings import RuleSettings, StoreSettings
from tonewire.analytics.summaries import refresh
from tonewire.analytics.words import Words
from tonewire.transcripts.errors import TonewireError

log = logging.getLogger(__name__)

_ELECTION_SECONDS = 20
_OUTAGE_SECONDS, _CATCH_UP_SECONDS = 300, 180


def evaluate(database: Database, rules: RuleSettings, now: int, *, catching_up: bool = False) -> None:
    """One check. Safe to repeat, and to run in two places at once. While `catching_up`, no silence opens."""
    refresh(database)
    incidents = read_incidents(database)
    counts = read_counts(database, now, now, reigns(database, now, now)[0].bundle)
    if catching_up:
        counts = dataclasses.replace(counts, live=False)
    changes = check(counts, now, incidents, rules)
    if changes and read_incidents(database) != incidents:
        return  # An intent was renamed meanwhile, so the counts may lack an incident's slice.
    write_incidents(database, changes)
    set_mark(database, "alerts", now * SECOND)
    for incident in changes:
        if incident.resolved or not incident.revision:
            log.info("incident %d %s", incident.number, "resolved" if incident.resolved else "opened")


@dataclass
class Evaluator:
    rules: RuleSettings
    check_seconds: int
    elected: Callable[[], bool]
    receivers: Sequence[Receiver]
    words: Callable[[], Words]
    dashboard: str
    last_outage: Callable[[], Notice | None] = lambda: None
    """The latest notice about ClickHouse that any evaluator sent."""
    _took_over: bool = False
    _checking: bool = False
    _standing_in: bool = False
    _started: float = field(default_factory=time.monotonic)
    _last_read: float = field(default_factory=time.time)
    _warned: dict[Receiver, Notice] = field(default_factory=dict)

    @contextmanager
    def running(self, settings: StoreSettings) -> Iterator[None]:
        """Each receiver has a thread, so that one that hangs delays neither the checks nor the others."""
        with ExitStack() as stack:
            for receiver in self.receivers:
                courier = Courier(receiver, self.words, self.dashboard, self.on_duty)
                stack.enter_context(repeating(settings, courier.deliver))
            for job in BundleAlarm(self.dashboard, self.on_duty).jobs(self.receivers):
                stack.enter_context(repeating(settings, job))
            stack.enter_context(repeating(settings, self.take_turn))
            yield

    def on_duty(self) -> bool:
        """Ends with the election and not at the next check, or the successor would send the same notices meanwhile."""
        return self.elected() or self._standing_in

    def take_turn(self, database: Database) -> float:
        """Returns the seconds until the next."""
        self._take_over()
        try:
            marks = read_marks(database)
            # With Kafka down nobody is elected, just when the feed falls silent. So anyone steps in for missed checks.
            missed = marks["now"] - marks["alerts"] > (self.check_seconds + _ELECTION_SECONDS) * SECOND
            self._standing_in = missed and not self.elected() and time.monotonic() - self._started > _ELECTION_SECONDS
            self._checking = self.on_duty()
            if self._checking:
                evaluate(database, self.rules, marks["now"] // SECOND, catching_up=self._catching_up(database, marks))
        except TonewireError:
            self._warn_of_blindness()
            raise
        self._last_read = time.time()
        for receiver, notice in list(self._warned.items()):
            over = {"title": f"Resolved: {notice.title}", "summary": "The checks are running again."}
            if receiver.send(replace(notice, event="resolved", resolved=datetime.now(UTC), **over)):
                del self._warned[receiver]
        return self.check_seconds if self._checking else min(self.check_seconds, 2)

    def _take_over(self) -> None:
        """On being elected: whoever told of an outage may not have lived to see its end."""
        if not self.elected():
            self._took_over = False
        elif not self._took_over:
            try:
                notice, self._took_over = self.last_outage(), True
            except TonewireError as error:
                log.warning("%s", error)
                return
            if notice and notice.event == "opened" and not self._warned:
                self._warned = dict.fromkeys(self.receivers, notice)

    def _catching_up(self, database: Database, marks: Mapping[str, int]) -> bool:
        """What stopped the checks has mostly stopped the workers too, and they are about to store what they missed."""
        if marks["alerts"] and marks["now"] - marks["alerts"] > (self.check_seconds + _OUTAGE_SECONDS) * SECOND:
            set_mark(database, "alerts resumed", marks["now"])
            return True
        return marks["now"] - marks["alerts resumed"] < _CATCH_UP_SECONDS * SECOND

    def _warn_of_blindness(self) -> None:
        """The one notice that cannot go through ClickHouse."""
        minutes = self.rules.silence_minutes
        if minutes and time.time() - self._last_read > minutes * 60 and (self._checking or self.elected()):
            notice = Notice(
                id=f"tonewire-unreadable-{self._last_read:.0f}",
                event="opened",
                kind="unreadable",
                title="Tonewire cannot use ClickHouse",
                summary=f"No check has run for {minutes} min, so no other alert can be raised. See the log.",
                link=self.dashboard,
                began=datetime.fromtimestamp(self._last_read, UTC),
                opened=datetime.now(UTC),
            )
            self._warned |= {r: notice for r in self.receivers if r not in self._warned and r.send(notice)}
