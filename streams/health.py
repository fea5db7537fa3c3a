"""Whether a worker is getting on, and ending one that is not."""

import logging
import os
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from tonewire.streams.worker_settings import WorkerSettings

log = logging.getLogger(__name__)

_TICK_SECONDS = 0.5


class Health:
    """Any thread may write to it.

    Waiting for Kafka or ClickHouse to come back is no stall: a restart would cure nothing, and would throw away every
    open conversation.
    """

    def __init__(self) -> None:
        self.joined = False
        self.unreachable: set[str] = set()
        self.stalled = False
        self.last_progress = time.time()
        self.store_retries = 0
        self.bundle_fault = False
        self._idle_seconds = 0.0

    def working(self) -> None:
        """A part of a long batch is done."""
        self._idle_seconds, self.stalled = 0.0, False

    def progressed(self) -> None:
        """A batch is stored, or Kafka had nothing new."""
        self.working()
        self.last_progress = time.time()

    def illness(self) -> str | None:
        return "making no progress" if self.stalled else None

    def unreadiness(self) -> str | None:
        if unreachable := sorted(self.unreachable):
            return f"waiting for {' and '.join(unreachable)}"
        return self.illness() or (None if self.joined else "waiting to join the consumer group")

    @contextmanager
    def watched(self, settings: WorkerSettings) -> Iterator[None]:
        """From a thread, since the event loop may be what is stuck."""
        stop = threading.Event()

        def watch() -> None:
            # Ticks are counted, not time, so that a process that was suspended does not wake up to its own end.
            while not stop.wait(_TICK_SECONDS):
                self._idle_seconds = 0.0 if self.unreachable else self._idle_seconds + _TICK_SECONDS
                idle = self._idle_seconds - (0 if self.joined else settings.rebalance_timeout_s)
                self.stalled = idle >= settings.stall_timeout_s / 2
                if idle >= settings.stall_timeout_s:
                    log.error("no progress for %d s, so exiting; the threads were at:\n%s", idle, _stacks())
                    os._exit(1)

        threading.Thread(target=watch, name="watchdog", daemon=True).start()
        try:
            yield
        finally:
            stop.set()


def _stacks() -> str:
    names = {thread.ident: thread.name for thread in threading.enumerate()}
    frames = sys._current_frames().items()
    return "".join(f"{names.get(ident)}\n{''.join(traceback.format_stack(frame, 8))}" for ident, frame in frames)
