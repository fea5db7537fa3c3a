"""Blocking steps, which wait out an outage of ClickHouse."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Literal, TypeVar, get_args

from tonewire.analytics.database import StoreUnavailable
from tonewire.streams.health import Health

log = logging.getLogger(__name__)

Result = TypeVar("Result")
Lane = Literal["batches", "inserts", "snapshots"]
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.25, 5.0


class Steps:
    def __init__(self, health: Health) -> None:
        self._health = health
        # Not one pool, in which each thread would grow a malloc arena of its own to the size of the largest step.
        self._threads = {lane: ThreadPoolExecutor(1, thread_name_prefix=lane) for lane in get_args(Lane)}
        self._failing: set[object] = set()

    async def run(self, step: Callable[[], Result], lane: Lane = "batches") -> Result:
        """Runs it off the event loop, again and again while ClickHouse is unavailable. Each lane has one thread."""
        pause = _FIRST_PAUSE_SECONDS
        while True:
            try:
                result = await asyncio.get_running_loop().run_in_executor(self._threads[lane], step)
            except StoreUnavailable as error:
                self._failing.add(step)
                self._health.unreachable.add("ClickHouse")
                self._health.store_retries += 1
                log.warning("%s; trying again in %.2g s", error, pause)
                await asyncio.sleep(pause)
                pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
            else:
                self._failing.discard(step)
                if not self._failing:  # A server may answer queries and still refuse inserts.
                    self._health.unreachable.discard("ClickHouse")
                return result

    def close(self) -> None:
        """Waits for the steps under way, so that the store can be closed after them."""
        for thread in self._threads.values():
            thread.shutdown()
