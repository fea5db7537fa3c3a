"""Telling whoever waits how far a stage has come."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from typing import TypeVar

Progress = Callable[[str], AbstractContextManager[Callable[[int, int], None]]]
"""Given a stage's name, it gives a function that hears the steps done and their total."""
Item = TypeVar("Item")


def shown(stage: str, items: Sequence[Item], progress: Progress) -> Iterator[Item]:
    with progress(stage) as report:
        for done, item in enumerate(items, 1):
            yield item
            report(done, len(items))
