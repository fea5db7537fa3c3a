"""Batches for turns that come down a pipe, where the next may be a long time coming."""

import queue
import threading
import time
from collections.abc import Iterable, Iterator

from tonewire.models.labeller import BATCH_TURNS, in_batches
from tonewire.transcripts.turn import Turn

_WAIT_SECONDS = 0.05


def as_they_come(turns: Iterable[Turn]) -> Iterator[list[Turn]]:
    """Full batches while turns flow, and short ones when they trickle."""
    waiting: queue.Queue[Turn | Exception | None] = queue.Queue(BATCH_TURNS)

    def read() -> None:
        try:
            for turn in turns:
                waiting.put(turn)
            waiting.put(None)
        except Exception as error:
            waiting.put(error)

    threading.Thread(target=read, daemon=True).start()
    item = waiting.get()
    while isinstance(item, Turn):
        burst, deadline = [item], time.monotonic() + _WAIT_SECONDS
        try:
            while len(burst) < BATCH_TURNS:
                if not isinstance(item := waiting.get(timeout=max(0, deadline - time.monotonic())), Turn):
                    break
                burst.append(item)
        except queue.Empty:
            pass
        yield from in_batches(burst)
        if isinstance(item, Turn):
            item = waiting.get()
    if item:
        raise item
