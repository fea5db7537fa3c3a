"""Running the assistant in a child process, which gives way to its parent and never takes it down."""

import logging
import multiprocessing
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Self

from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily

from tonewire.streams.replay_processes import begin_child
from tonewire.transcripts.errors import TonewireError

log = logging.getLogger(__name__)

Job = Callable[[Callable[[], None]], None]
"""Runs until SIGTERM, and calls its argument once it has started."""

_NICENESS = 10
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 2, 60
_STOP_SECONDS = 12


class Beside:
    """Entering the block waits for the job to start, and raises what keeps it from that. Later it is started again.

    The child calls `prepare` first. Both it and `job` must be fit to pickle.
    """

    def __init__(self, job: Job, prepare: Callable[[], None]) -> None:
        self._job, self._prepare = job, prepare
        self._ending, self._spawning = threading.Event(), threading.Lock()
        self._watcher = threading.Thread(target=self._watch, name="beside", daemon=True)
        self._running = False

    def __enter__(self) -> Self:
        try:
            self._start(awaited=True)
        except BaseException:
            self._child.kill()
            raise
        self._watcher.start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._spawning:
            self._ending.set()
            self._child.terminate()
        self._watcher.join(_STOP_SECONDS)
        self._child.kill()
        self._watcher.join()

    def collect(self) -> Iterator[Metric]:
        yield GaugeMetricFamily("tonewire_assist_running", "1 while this worker's assistant runs.", self._running)

    def _start(self, *, awaited: bool) -> None:
        context = multiprocessing.get_context("spawn")
        ours, theirs = context.Pipe(duplex=False)
        with ours:
            with theirs, self._spawning:
                if self._ending.is_set():
                    return
                self._child = context.Process(target=_run, args=(self._job, self._prepare, theirs, awaited))
                self._child.start()
            try:
                fault = ours.recv()
            except EOFError:
                fault = "the assistant ended while it was starting, perhaps for want of memory"
        if fault:
            self._child.join(_STOP_SECONDS)
            raise TonewireError(fault)
        self._running = True

    def _watch(self) -> None:
        pause = _FIRST_PAUSE_SECONDS
        while True:
            began = time.monotonic()
            self._child.join()
            self._running = False
            if time.monotonic() - began > _LONGEST_PAUSE_SECONDS:
                pause = _FIRST_PAUSE_SECONDS
            # With 0 it was asked to stop, as this process usually is at the same time.
            if self._child.exitcode and not self._ending.is_set():
                message = "the assistant ended with status %d; labelling goes on, and it starts again in %d s"
                log.error(message, self._child.exitcode, pause)
            if self._ending.wait(pause):
                return
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
            try:
                self._start(awaited=False)
            except (TonewireError, OSError) as error:
                if not self._ending.is_set():
                    log.error("%s", error)


def _run(job: Job, prepare: Callable[[], None], parent: Connection, awaited: bool) -> None:
    """While its parent waits for it, giving way would only hold that up."""

    def started() -> None:
        if awaited:
            _give_way()
        with parent:
            parent.send("")

    begin_child(prepare, 0 if awaited else _NICENESS)
    try:
        job(started)
    except (TonewireError, OSError) as error:
        if parent.closed:
            log.error("%s", error)
        with suppress(OSError):
            parent.send(str(error))
        sys.exit(1)
    except Exception:  # multiprocessing would print its message, which may quote a customer.
        log.critical("unexpected error in the assistant", exc_info=True)
        sys.exit(1)


def _give_way() -> None:
    """On Linux each thread has a priority of its own, and the reader's are already there."""
    lower = os.nice(_NICENESS)
    for thread in Path("/proc/self/task").glob("*"):
        with suppress(ProcessLookupError):
            os.setpriority(os.PRIO_PROCESS, int(thread.name), lower)
