"""Work that goes on beside the main thread."""

import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from typing import TypeVar

from tonewire.analytics.database import Database
from tonewire.analytics.settings import StoreSettings
from tonewire.transcripts.errors import TonewireError

log = logging.getLogger(__name__)

First = TypeVar("First")
Second = TypeVar("Second")

_RETRY_SECONDS = 10
_STOP_SECONDS = 10


def at_once(first: Callable[[], First], second: Callable[[], Second]) -> tuple[First, Second]:
    """For work that would leave a core idle, as ClickHouse does while it plans a query."""
    with ThreadPoolExecutor(1) as beside:
        later = beside.submit(second)
        return first(), later.result()


@contextmanager
def repeating(settings: StoreSettings, job: Callable[[Database], float], *, at_end: bool = False) -> Iterator[None]:
    """Runs the job on a connection of its own until the block ends. It returns the seconds until its next run."""
    stop = threading.Event()

    def run() -> None:
        with closing(Database(settings)) as database:
            pause = 0.0
            while not stop.wait(pause):
                pause = _RETRY_SECONDS
                try:
                    pause = job(database)
                except TonewireError as error:
                    log.warning("%s; trying again in %d s", error, pause)
                except Exception:
                    log.exception("a background job failed; trying again in %d s", pause)
            if at_end:
                with suppress(TonewireError):
                    job(database)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join(_STOP_SECONDS)
