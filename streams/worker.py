"""The Faust agent that labels the topic."""

import logging
import time
from collections.abc import Callable, Sequence

from tonewire.analytics.store import Delivered, Skipped
from tonewire.streams.agent import Agent
from tonewire.streams.delivery import Delivery
from tonewire.streams.intake import Batch
from tonewire.streams.metrics import Metrics
from tonewire.streams.settings import KafkaSettings
from tonewire.streams.worker_settings import WorkerSettings

log = logging.getLogger(__name__)

Listener = Callable[[Sequence[Delivered], Sequence[Skipped]], None]

_REPORT_SECONDS = 30


class Worker(Agent):
    """Creates the topic if it is missing. The listeners hear of each micro-batch once ClickHouse has it."""

    name = "worker"

    def __init__(
        self, delivery: Delivery, kafka: KafkaSettings, settings: WorkerSettings, listeners: Sequence[Listener] = ()
    ) -> None:
        self.metrics = Metrics(delivery)
        super().__init__(kafka, settings, delivery.health, self.metrics)
        self._delivery, self._listeners = delivery, listeners or [self._report]
        self._report_due = 0.0

    def _reassigned(self) -> None:
        self._delivery.reassigned()

    async def _deliver(self, batch: Batch) -> None:
        for lost in batch.lost:
            self.metrics.lost.inc(await self._delivery.report(lost))
        if batch.records:
            turns, skipped = await self._delivery.process(batch.records, batch.passed.set)
            self.metrics.stored(batch.records, skipped)
            for listener in self._listeners:
                listener(turns, skipped)

    async def _rest(self) -> None:
        await self._delivery.rest()

    def _report(self, *_: object) -> None:
        """A log line for the first batch, and then now and again."""
        if time.monotonic() >= self._report_due:
            self._report_due = time.monotonic() + _REPORT_SECONDS
            counts = (f"{name} {count:,}" for name, count in self.metrics.outcomes.items() if count)
            log.info("records stored so far: %s", ", ".join(counts))
