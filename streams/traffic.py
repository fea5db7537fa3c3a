"""Paced traffic for a worker in the same process."""

import asyncio
import itertools
import time
from collections import deque
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from tonewire.analytics.store import Delivered, Skipped
from tonewire.streams.producer import Producer
from tonewire.streams.worker import Worker
from tonewire.transcripts.errors import TonewireError
from tonewire.transcripts.turn import Turn

_OPEN_AT_ONCE = 2
_MAX_UNSTORED_BYTES = 2 * 2**20
"""The embedded broker drops what is past 5 MiB in a partition, so the traffic waits for the worker well before that."""
_DRAIN_SECONDS = 60


def endless(turns: Sequence[Turn]) -> Iterator[Turn]:
    """The conversations over and over, under new ids, overlapping as they do in a contact centre."""
    scripts = [list(script) for _, script in itertools.groupby(turns, key=lambda turn: turn.conversation_id)]
    waiting = (
        iter([replace(turn, conversation_id=f"chat-{number}") for turn in script])
        for number, script in enumerate(itertools.cycle(scripts), start=1)
    )
    going = list(itertools.islice(waiting, _OPEN_AT_ONCE))
    while True:
        for seat in range(_OPEN_AT_ONCE):
            while (turn := next(going[seat], None)) is None:
                going[seat] = next(waiting)
            yield turn


class Traffic:
    def __init__(self, producer: Producer, rate: float) -> None:
        self._producer, self._rate = producer, rate
        self._unstored: deque[int] = deque()
        self._unstored_bytes = 0

    def count(self, turns: Sequence[Delivered], skipped: Sequence[Skipped]) -> None:
        """The worker's listener."""
        for _ in range(min(len(turns) + len(skipped), len(self._unstored))):
            self._unstored_bytes -= self._unstored.popleft()

    async def feed(
        self, worker: Worker, turns: Iterator[Turn], seconds: float | None, interrupt: asyncio.Event
    ) -> None:
        """Runs the worker until the turns or the seconds run out and it has stored what was sent."""
        stop = asyncio.Event()
        sending = asyncio.create_task(self._send(worker, turns, seconds, interrupt))
        sending.add_done_callback(lambda _: stop.set())
        await worker.run(stop)
        await sending

    async def _send(
        self, worker: Worker, turns: Iterator[Turn], seconds: float | None, interrupt: asyncio.Event
    ) -> None:
        while not (worker.ready.is_set() or interrupt.is_set()):
            await asyncio.sleep(0.05)
        start = time.monotonic()
        for number, turn in enumerate(turns):
            while True:
                elapsed = time.monotonic() - start
                if interrupt.is_set() or (seconds is not None and elapsed >= seconds):
                    return await self._drain()
                if elapsed >= number / self._rate and self._unstored_bytes < _MAX_UNSTORED_BYTES:
                    break
                await asyncio.sleep(0.01)
            self._unstored.append(self._producer.send(turn))
            self._unstored_bytes += self._unstored[-1]
            await asyncio.sleep(0)
        await self._drain()

    async def _drain(self) -> None:
        try:
            async with asyncio.timeout(_DRAIN_SECONDS):
                while self._unstored:
                    await asyncio.sleep(0.05)
        except TimeoutError:
            raise TonewireError(f"the worker did not store the last {len(self._unstored):,} turns in time") from None
