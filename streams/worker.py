"""The Faust agent that labels the topic, and the life of the process around it."""

import asyncio
import logging
import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import cast

import faust

from tonewire.analytics.store import Delivered, Place, Skipped
from tonewire.models.batching import by_size
from tonewire.streams.delivery import Delivery
from tonewire.streams.faust_app import build_app
from tonewire.streams.records import Record
from tonewire.streams.settings import KafkaSettings
from tonewire.streams.topics import BrokerUnavailable, current_source, ensure_topic
from tonewire.streams.worker_settings import WorkerSettings
from tonewire.transcripts.errors import TonewireError

log = logging.getLogger(__name__)

Listener = Callable[[Sequence[Delivered], Sequence[Skipped]], None]

_BATCH_BYTES = 2 * 2**20
_TOPIC_CHECK_SECONDS = 10
_LAST_BATCH_SECONDS = 10
_EXIT_SECONDS = 25
_REPORT_SECONDS = 30


class Worker:
    """Creates the topic if it is missing. The listeners hear of each micro-batch once ClickHouse has it."""

    def __init__(
        self, delivery: Delivery, kafka: KafkaSettings, settings: WorkerSettings, listeners: Sequence[Listener] = ()
    ) -> None:
        self._delivery, self._kafka, self._settings = delivery, kafka, settings
        self._listeners = listeners or [_Report()]
        self._source = ensure_topic(kafka)
        self._busy = asyncio.Lock()
        self._failure: Exception | None = None
        self._failed = asyncio.Event()
        self.ready = asyncio.Event()

    async def run(self, stop: asyncio.Event) -> None:
        """Until `stop` is set. Any unexpected error is raised, to end the process for its supervisor to restart."""
        app = build_app(self._kafka, self._settings)
        topic = app.topic(self._kafka.topic, allow_empty=True)
        app.agent(topic, name="label", concurrency=1)(self._agent)
        app.on_partitions_assigned.connect(self._assigned)  # type: ignore[arg-type]
        await app.start()
        ends = [
            stop.wait(),
            self._failed.wait(),
            app.wait_until_stopped(),
            app._crashed.wait(),
            self._watch_topic(),
        ]
        tasks = [asyncio.create_task(end) for end in ends]
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        for task in tasks:
            task.cancel()
        await self._stop(app)
        if failure := self._failure or app.crash_reason:
            raise failure
        if not stop.is_set():
            raise TonewireError("Faust stopped by itself; start the worker again")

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

    async def _agent(self, stream: faust.StreamT[bytes]) -> None:
        # 1. Take. Faust's other ways to batch acknowledge even when the batch fails.
        size, seconds = self._settings.batch_size, self._settings.batch_wait_ms / 1000
        async for batch in cast(faust.Stream[bytes], stream).noack_take(size, within=seconds):
            try:
                async with self._busy:
                    await self._deliver(cast(Sequence[faust.EventT[bytes]], batch))
            except Exception as error:
                self._fail(error)
                await asyncio.Future()  # If it raised, Faust would restart the agent at the next batch.

    async def _deliver(self, events: Sequence[faust.EventT[bytes]]) -> None:
        messages = {(event.message.partition, event.message.offset): event.message for event in events}
        records = [
            Record(Place(self._source, *at), message.timestamp or 0, message.key, message.value)
            for at, message in sorted(messages.items())
        ]
        for part in by_size(records, lambda record: len(record.value or b""), len(records), _BATCH_BYTES):
            stored = await self._delivery.process(part)
            for listener in self._listeners:
                listener(*stored)
        for event in events:
            event.ack()

    async def _assigned(self, _: faust.App, partitions: set[faust.types.TP], **__: object) -> None:
        self._delivery.reassigned()
        log.info("reading partitions %s of %s", sorted(tp.partition for tp in partitions), self._kafka.topic)
        self.ready.set()

    async def _watch_topic(self) -> None:
        """Faust would drop a recreated topic's records, as their offsets are below those that it has read."""
        while True:
            await asyncio.sleep(_TOPIC_CHECK_SECONDS)
            try:
                if await asyncio.to_thread(current_source, self._kafka) != self._source:
                    self._fail(
                        TonewireError(f"topic {self._kafka.topic} was deleted or recreated; start the worker again")
                    )
            except BrokerUnavailable as error:
                log.warning("%s", error)

    def _fail(self, error: Exception) -> None:
        self._failure = error
        self._failed.set()


class _Report:
    """A log line for the first batch, and then now and again."""

    def __init__(self) -> None:
        self._counts: Counter[str] = Counter()
        self._due = 0.0

    def __call__(self, turns: Sequence[Delivered], skipped: Sequence[Skipped]) -> None:
        self._counts["turns"] += len(turns)
        self._counts.update(record.reason for record in skipped)
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + _REPORT_SECONDS
            log.info("stored so far: %s", ", ".join(f"{count:,} {name}" for name, count in self._counts.items()))
