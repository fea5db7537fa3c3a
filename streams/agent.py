"""A Faust agent on the topic of turns, and the life of the process around it."""

import asyncio
import gc
import logging
import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from typing import Protocol, cast

import faust
from aiokafka.errors import KafkaError

from tonewire.streams.faust_app import App
from tonewire.streams.health import Health
from tonewire.streams.intake import Batch
from tonewire.streams.settings import KafkaSettings
from tonewire.streams.topics import BrokerUnavailable, check_source, ensure_topic
from tonewire.streams.worker_settings import WorkerSettings
from tonewire.transcripts.errors import TonewireError

log = logging.getLogger(__name__)

_CHECK_SECONDS = 5
_LAG_CHECK_SECONDS = _REST_SECONDS = 2
_LAST_BATCH_SECONDS = 10
_EXIT_SECONDS = 25
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


class Lagging(Protocol):
    lag: Mapping[int, int]


class Agent(ABC):
    """Creates the topic if it is missing."""

    name: str
    """As the log calls the process."""

    def __init__(self, kafka: KafkaSettings, settings: WorkerSettings, health: Health, metrics: Lagging) -> None:
        self._kafka, self._settings, self._health, self._metrics = kafka, settings, health, metrics
        self._source = ensure_topic(kafka)
        self._under_way: set[asyncio.Task[None]] = set()
        self._stopping = False
        self._failure: BaseException | None = None
        self._failed = asyncio.Event()
        self._assignment: object = None
        self.ready = asyncio.Event()

    @abstractmethod
    async def _deliver(self, batch: Batch) -> None:
        """On return the batch is acknowledged. The next starts then, or as soon as this one's `passed` is set."""

    @abstractmethod
    def _reassigned(self) -> None:
        """Before the first batch of each assignment."""

    @abstractmethod
    async def _rest(self) -> None:
        """Now and again, beside the batches."""

    async def run(self, stop: asyncio.Event) -> None:
        """Until `stop` is set. Any unexpected error is raised, to end the process for its supervisor to restart."""
        self._app = app = App(self._kafka, self._settings, self._source, self._health)
        app.agent(app.batches, name=self.name, concurrency=1)(self._agent)
        app.on_partitions_revoked.connect(self._revoked)
        app.on_partitions_assigned.connect(self._assigned)  # type: ignore[arg-type]
        # A batch makes many objects and few cycles, and each full collection would go through every library's objects.
        gc.freeze()
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        with self._health.watched(self._settings):
            ends = stop.wait(), self._failed.wait(), app._crashed.wait()
            duties = self._serve(app), self._watch_topic(), self._take_rests()
            tasks = [asyncio.create_task(each) for each in (*ends, *duties)]
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in tasks:
            task.cancel()
        self._failure = self._failure or next(filter(None, (task.exception() for task in done)), app.crash_reason)
        self._health.joined = False
        await self._stop(app)
        if self._failure:
            raise self._failure
        if not stop.is_set():
            raise TonewireError(f"Faust stopped by itself; start the {self.name} again")

    async def _serve(self, app: App) -> None:
        await app.start()
        while not app.should_stop:
            await asyncio.sleep(_LAG_CHECK_SECONDS)
            with suppress(TimeoutError, KafkaError):  # The last figures stand, and the topic's watcher says why.
                self._metrics.lag = await app.lag()

    async def _stop(self, app: faust.App) -> None:
        # Faust ignores cancellation while it stops, and may wait on a broker that is gone. Dying at any moment is safe.
        last_resort = threading.Timer(_EXIT_SECONDS, self._give_up)
        last_resort.daemon = True
        last_resort.start()
        self._stopping = True
        if self._under_way:
            await asyncio.wait(self._under_way, timeout=_LAST_BATCH_SECONDS)
        await app.stop()
        last_resort.cancel()

    def _give_up(self) -> None:
        message = "could not stop in %d s; the next %s takes what is unfinished"
        log.error(message, _EXIT_SECONDS, self.name, exc_info=self._failure)
        os._exit(1)

    async def _agent(self, stream: faust.StreamT[Batch]) -> None:
        # 1. Take. Without `noack`, Faust would acknowledge even a batch that failed.
        async for event in cast(faust.Stream[Batch], stream).noack().events():
            if self._stopping or self._failed.is_set():
                await asyncio.Future()  # If it ended, Faust would start the agent again.
            self._under_way.add(task := asyncio.create_task(self._see_through(event)))
            task.add_done_callback(self._under_way.discard)

    async def _see_through(self, event: faust.EventT[Batch]) -> None:
        batch = cast(Batch, event.value)
        try:
            if batch.assignment is not self._assignment:
                self._assignment = batch.assignment
                self._reassigned()
            await self._deliver(batch)
        except Exception as error:
            self._failure = self._failure or error
            self._failed.set()
        else:
            # 5. Acknowledge.
            self._health.progressed()
            event.ack()
            batch.passed.set()

    async def _revoked(self, *_: object, **__: object) -> None:
        self._health.joined, self._metrics.lag = False, {}

    async def _assigned(self, _: faust.App, partitions: set[faust.types.TP], **__: object) -> None:
        self._health.working()
        self._health.joined = True
        numbers = sorted(tp.partition for tp in partitions)
        log.info("the %s is reading partitions %s of %s", self.name, numbers, self._kafka.topic)
        self.ready.set()

    async def _watch_topic(self) -> None:
        """By a client of its own, so that a consumer that is stuck is not taken for an outage."""
        while True:
            await asyncio.sleep(_CHECK_SECONDS)
            try:
                await asyncio.to_thread(check_source, self._kafka, self._source)
            except BrokerUnavailable as error:
                self._health.unreachable.add("Kafka")
                log.warning("%s", error)
            else:
                self._health.unreachable.discard("Kafka")

    async def _take_rests(self) -> None:
        while True:
            await asyncio.sleep(_REST_SECONDS)
            await self._rest()
