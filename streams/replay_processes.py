"""Sharing a run's partitions among processes, which end with the one that started them."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_EXCEPTION, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress

from tonewire.analytics.database import Database, StoreUnavailable
from tonewire.analytics.ranges import Offsets
from tonewire.analytics.runs import delete_dropped, find_run, finish
from tonewire.models.labeller import Labeller
from tonewire.streams.replay import Replay, replay_spans
from tonewire.transcripts.errors import TonewireError

_LOOK_SECONDS = 2
_NICENESS = 5
"""A live worker on the same machine goes first."""


def run_to_its_end(
    database: Database,
    replay: Replay,
    processes: int,
    prepare: Callable[[], None],
    open_labeller: Callable[[bytes], Labeller],
    report: Callable[[int, int], None],
) -> None:
    """Each process calls `prepare` first. Both it and `open_labeller` must be fit to pickle."""
    name, shares = replay.run.run, _shares(replay.run.left(), processes)
    others = set(multiprocessing.active_children())
    with ProcessPoolExecutor(
        processes, multiprocessing.get_context("spawn"), begin_child, (prepare, _NICENESS)
    ) as pool:
        try:
            pending = {pool.submit(replay_spans, replay, open_labeller, share) for share in shares}
            while pending:
                ended, pending = wait(pending, _LOOK_SECONDS, FIRST_EXCEPTION)
                for share in ended:
                    share.result()
                with suppress(StoreUnavailable):
                    report(*find_run(database, name).progress())
        except BrokenProcessPool:
            raise TonewireError("a process of the replay was killed, perhaps for want of memory") from None
        finally:
            for process in set(multiprocessing.active_children()) - others:
                process.kill()
                process.join()
            with suppress(StoreUnavailable):
                delete_dropped(database)
    finish(database, name)


def _shares(spans: Sequence[Offsets], processes: int) -> list[list[Offsets]]:
    shares: list[list[Offsets]] = [[] for _ in spans[:processes]]
    for span in sorted(spans, key=lambda span: span.first - span.end):
        min(shares, key=lambda share: sum(each.end - each.first for each in share)).append(span)
    return shares


def begin_child(prepare: Callable[[], None], niceness: int) -> None:
    """It leaves Ctrl-C to its parent, and ends with it."""

    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()
    os.nice(niceness)
    prepare()
