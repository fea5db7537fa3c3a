"""Paced traffic for a worker in the same process."""

import asyncio
from collections import deque
from collections.abc import Callable, Iterator, Sequence

from tonewire.analytics.store import Delivered, Skipped
from tonewire.streams.producer import Producer
from tonewire.streams.worker import Worker
from tonewire.transcripts.errors import TonewireError
from tonewire.transcripts.turn import Turn

_MAX_UNSTORED_BYTES = 2**20
"""The embedded broker drops what is past 5 MiB in a partition, so the traffic waits for the worker well before that."""
_DRAIN_SECONDS = 60


class Traffic:
    """Sends each turn at the second that comes with it. `on_stored` is called if they run out and all are stored."""

    def __init__(self, producer: Producer, turns: Iterator[tuple[float, Turn]], on_stored: Callable[[], None]) -> None:
        self._producer, self._turns, self._on_stored = producer, turns, on_stored
        self._unstored: deque[int] = deque()
        self._unstored_bytes = 0
        self.cut_short = True

    def count(self, turns: Sequence[Delivered], skipped: Sequence[Skipped]) -> None:
        """The worker's listener."""
        for _ in range(min(len(turns) + len(skipped), len(self._unstored))):
            self._unstored_bytes -= self._unstored.popleft()

    async def feed(self, worker: Worker, seconds: float | None, interrupt: asyncio.Event) -> None:
        """Runs the worker until the seconds run out or the interrupt comes, and it has stored what was sent."""
        stop = asyncio.Event()
        sending = asyncio.create_task(self._send(worker, seconds, interrupt))
        sending.add_done_callback(lambda _: stop.set())
        await worker.run(stop)
        await sending

    async def _send(self, worker: Worker, seconds: float | None, interrupt: asyncio.Event) -> None:
        while not (worker.ready.is_set() or interrupt.is_set()):
            await asyncio.sleep(0.05)
        clock = asyncio.get_running_loop()
        start = clock.time()
        if seconds is not None:
            clock.call_later(seconds, interrupt.set)
        for due, turn in self._turns:
            while not interrupt.is_set() and (clock.time() < start + due or self._unstored_bytes > _MAX_UNSTORED_BYTES):
                await asyncio.sleep(0.02)
            if interrupt.is_set():
                return await self._drain()
            self._unstored.append(self._producer.send(turn))
            self._unstored_bytes += self._unstored[-1]
            await asyncio.sleep(0)
        self.cut_short = False
        await self._drain()
        await asyncio.to_thread(self._on_stored)
        await interrupt.wait()

    async def _drain(self) -> None:
        try:
            async with asyncio.timeout(_DRAIN_SECONDS):
                while self._unstored:
                    await asyncio.sleep(0.05)
        except TimeoutError:
            raise TonewireError(f"the worker did not store the last {len(self._unstored):,} turns in time") from None
