"""The Faust agent that labels the topic, and the life of the process around it."""

import asyncio
import gc
import logging
import os
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import cast

import faust
from aiokafka.errors import KafkaError

from tonewire.analytics.store import Delivered, Skipped
from tonewire.streams.delivery import Delivery
from tonewire.streams.faust_app import App
from tonewire.streams.intake import Batch
from tonewire.streams.metrics import Metrics
from tonewire.streams.settings import KafkaSettings
from tonewire.streams.topics import BrokerUnavailable, check_source, ensure_topic
from tonewire.streams.worker_settings import WorkerSettings
from tonewire.transcripts.errors import TonewireError

log = logging.getLogger(__name__)

Listener = Callable[[Sequence[Delivered], Sequence[Skipped]], None]

_CHECK_SECONDS = 5
_LAG_CHECK_SECONDS = _REST_SECONDS = 2
_LAST_BATCH_SECONDS = 10
_EXIT_SECONDS = 25
_REPORT_SECONDS = 30
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


class Worker:
    """Creates the topic if it is missing. The listeners hear of each micro-batch once ClickHouse has it."""

    def __init__(
        self, delivery: Delivery, kafka: KafkaSettings, settings: WorkerSettings, listeners: Sequence[Listener] = ()
    ) -> None:
        self._delivery, self._kafka, self._settings = delivery, kafka, settings
        self._listeners = listeners or [self._report]
        self._source = ensure_topic(kafka)
        self._health = delivery.health
        self._busy = asyncio.Lock()
        self._failure: BaseException | None = None
        self._failed = asyncio.Event()
        self._assignment: object = None
        self._report_due = 0.0
        self.metrics = Metrics(delivery)
        self.ready = asyncio.Event()

    async def run(self, stop: asyncio.Event) -> None:
        """Until `stop` is set. Any unexpected error is raised, to end the process for its supervisor to restart."""
        app = App(self._kafka, self._settings, self._source, self._health)
        app.agent(app.batches, name="label", concurrency=1)(self._agent)
        app.on_partitions_revoked.connect(self._revoked)
        app.on_partitions_assigned.connect(self._assigned)  # type: ignore[arg-type]
        # A batch makes many objects and few cycles, and each full collection would go through every library's objects.
        gc.freeze()
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        with self._health.watched(self._settings):
            ends = stop.wait(), self._failed.wait(), app._crashed.wait()
            duties = self._serve(app), self._watch_topic(), self._rest()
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
            raise TonewireError("Faust stopped by itself; start the worker again")

    async def _serve(self, app: App) -> None:
        await app.start()
        while not app.should_stop:
            await asyncio.sleep(_LAG_CHECK_SECONDS)
            with suppress(TimeoutError, KafkaError):  # The last figures stand, and the topic's watcher says why.
                self.metrics.lag = await app.lag()

    async def _stop(self, app: faust.App) -> None:
        # Faust ignores cancellation while it stops, and may wait on a broker that is gone. Dying at any moment is safe.
        last_resort = threading.Timer(_EXIT_SECONDS, self._give_up)
        last_resort.daemon = True
        last_resort.start()
        with suppress(TimeoutError):
            async with asyncio.timeout(_LAST_BATCH_SECONDS):
                await self._busy.acquire()  # The batch under way ends, and no other starts.
        await app.stop()
        last_resort.cancel()

    def _give_up(self) -> None:
        log.error(
            "could not stop in %d s; the next worker takes what is unfinished", _EXIT_SECONDS, exc_info=self._failure
        )
        os._exit(1)

    async def _agent(self, stream: faust.StreamT[Batch]) -> None:
        # 1. Take. Without `noack`, Faust would acknowledge even a batch that failed.
        async for event in cast(faust.Stream[Batch], stream).noack().events():
            try:
                async with self._busy:
                    await self._deliver(cast(Batch, event.value))
                    event.ack()
            except Exception as error:
                self._failure = error
                self._failed.set()
                await asyncio.Future()  # If it raised, Faust would restart the agent at the next batch.

    async def _deliver(self, batch: Batch) -> None:
        if batch.assignment is not self._assignment:
            self._assignment = batch.assignment
            self._delivery.reassigned()
        for lost in batch.lost:
            self.metrics.lost.inc(await self._delivery.report(lost))
        if batch.records:
            turns, skipped = await self._delivery.process(batch.records)
            self.metrics.stored(batch.records, skipped)
            for listener in self._listeners:
                listener(turns, skipped)
        self._health.progressed()

    async def _revoked(self, *_: object, **__: object) -> None:
        self._health.joined, self.metrics.lag = False, {}

    async def _assigned(self, _: faust.App, partitions: set[faust.types.TP], **__: object) -> None:
        self._health.working()
        self._health.joined = True
        log.info("reading partitions %s of %s", sorted(tp.partition for tp in partitions), self._kafka.topic)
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

    async def _rest(self) -> None:
        while True:
            await asyncio.sleep(_REST_SECONDS)
            async with self._busy:
                await self._delivery.rest()

    def _report(self, *_: object) -> None:
        """A log line for the first batch, and then now and again."""
        if time.monotonic() >= self._report_due:
            self._report_due = time.monotonic() + _REPORT_SECONDS
            counts = (f"{name} {count:,}" for name, count in self.metrics.outcomes.items() if count)
            log.info("records stored so far: %s", ", ".join(counts))
