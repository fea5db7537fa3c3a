"""Blocking steps, which wait out an outage of ClickHouse."""

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from tonewire.analytics.database import StoreUnavailable
from tonewire.streams.health import Health

log = logging.getLogger(__name__)

Result = TypeVar("Result")
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.25, 5.0


class Steps:
    def __init__(self, health: Health) -> None:
        self._health = health
        # One thread: with a pool, each would grow a malloc arena of its own to a batch's size.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="steps")

    async def run(self, step: Callable[[], Result]) -> Result:
        """Runs it off the event loop, again and again while ClickHouse is unavailable."""
        pause = _FIRST_PAUSE_SECONDS
        while True:
            try:
                result = await asyncio.get_running_loop().run_in_executor(self._thread, step)
            except StoreUnavailable as error:
                self._health.unreachable.add("ClickHouse")
                self._health.store_retries += 1
                log.warning("%s; trying again in %.2g s", error, pause)
                await asyncio.sleep(pause)
                pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
            else:
                self._health.unreachable.discard("ClickHouse")
                return result

    def close(self) -> None:
        """Waits for the step under way, so that the store can be closed after it."""
        self._thread.shutdown()
