"""Telling the receivers that workers cannot take up the live bundle, and when they can again.

Marks hold when the fault began and ended, and what each receiver was told, so another evaluator carries on.
"""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from msgspec.structs import replace

from tonewire.analytics.alerts.notice import Notice
from tonewire.analytics.alerts.receivers import Receiver
from tonewire.analytics.bundles import read_workers
from tonewire.analytics.database import Database
from tonewire.analytics.marks import SECOND, moment, read_marks, set_mark

log = logging.getLogger(__name__)

_BEGAN, _ENDED = "bundle fault", "bundle mended"
_CHECK_SECONDS, _RETRY_SECONDS = 10, 60


@dataclass
class BundleAlarm:
    dashboard: str
    on_duty: Callable[[], bool]
    _suspected: bool = False

    def jobs(self, receivers: Sequence[Receiver]) -> list[Callable[[Database], float]]:
        """Each returns the seconds until its next run."""
        return [self.watch, *(partial(self.tell, receiver) for receiver in receivers)]

    def watch(self, database: Database) -> float:
        """A fault counts at its second sighting, since one failed read mends itself. No workers is no news."""
        if self.on_duty() and (workers := read_workers(database)):
            marks, faulty = read_marks(database), any(worker.fault for worker in workers)
            if faulty == self._suspected != (marks[_BEGAN] > marks[_ENDED]):
                set_mark(database, _BEGAN if faulty else _ENDED, marks["now"])
            self._suspected = faulty
        return _CHECK_SECONDS

    def tell(self, receiver: Receiver, database: Database) -> float:
        if not self.on_duty():
            return _CHECK_SECONDS
        marks, opened, closed = read_marks(database), f"{_BEGAN} {receiver.name}", f"{_ENDED} {receiver.name}"
        if marks[closed] < (began := marks[opened]) < marks[_ENDED]:
            mark, notice = closed, self._notice(began, "Every worker serves the live bundle again.")
            notice = replace(
                notice, event="resolved", title=f"Resolved: {notice.title}", resolved=moment(marks[_ENDED])
            )
        elif (began := marks[_BEGAN]) > max(marks[_ENDED], marks[opened]) and (summary := _summary(database)):
            mark, notice = opened, self._notice(began, summary)
        else:
            return _CHECK_SECONDS
        if not receiver.send(notice):
            log.warning("%s did not take a notice; trying again in %d s", receiver.name, _RETRY_SECONDS)
            return _RETRY_SECONDS
        set_mark(database, mark, began)
        log.info("told %s that a bundle's fault %s", receiver.name, notice.event)
        return _CHECK_SECONDS

    def _notice(self, began: int, summary: str) -> Notice:
        return Notice(
            id=f"tonewire-bundle-{began // SECOND}",
            event="opened",
            kind="bundle",
            title="Workers cannot take up the live bundle",
            summary=summary,
            link=f"{self.dashboard}/model-health",
            began=moment(began),
            opened=moment(began),
        )


def _summary(database: Database) -> str:
    workers = read_workers(database)
    if not (faults := [worker.fault for worker in workers if worker.fault]):
        return ""
    return f"{len(faults)} of {len(workers)} workers {' '.join(faults[0].split())}. See `tonewire bundles`."
