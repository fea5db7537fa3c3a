"""Which turns have been offered to whom, so that reviewers do not do the same work."""

import threading
import time
from collections.abc import Callable, Collection

_HELD_SECONDS = 900

Holder = tuple[str, str, int]
"""A reviewer, and the name and number of their page."""


class Offers:
    """Only a convenience, and so only in memory: a turn that two people label keeps both labels."""

    def __init__(self) -> None:
        self._held: dict[str, tuple[Holder, float]] = {}
        self._lock = threading.Lock()

    def claim(self, holder: Holder, pick: Callable[[Collection[str]], list[str]]) -> list[str]:
        """`pick` gets the ids of the turns that others hold, and returns its own. One without a name holds none."""
        with self._lock:
            now = time.monotonic()
            self._held = {turn: held for turn, held in self._held.items() if held[0] != holder and held[1] > now}
            picked = pick(self._held.keys())
            if holder[0]:
                self._held |= dict.fromkeys(picked, (holder, now + _HELD_SECONDS))
        return picked
