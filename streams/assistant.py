"""The Faust agent that drafts a reply to each customer's turn. It has a consumer group of its own."""

import logging
import math
import time
from collections.abc import Callable
from functools import partial

from msgspec.structs import replace

from tonewire.analytics.drafts import Asked, bar_to_drafting, note_running, write_draft
from tonewire.analytics.store import Standing, Store
from tonewire.models.replies.draft import Draft
from tonewire.streams.admission import admit
from tonewire.streams.agent import Agent
from tonewire.streams.assist_metrics import AssistMetrics
from tonewire.streams.desktops import Desktops
from tonewire.streams.health import Health
from tonewire.streams.hearing import Hearing
from tonewire.streams.intake import Batch
from tonewire.streams.records import Arrival, decode
from tonewire.streams.settings import AssistSettings, KafkaSettings
from tonewire.streams.steps import Steps
from tonewire.streams.topics import BrokerUnavailable
from tonewire.streams.worker_settings import WorkerSettings
from tonewire.transcripts.decode import Decoder
from tonewire.transcripts.settings import ReadSettings
from tonewire.transcripts.turn import Turn

log = logging.getLogger(__name__)

_BATCH_RECORDS = 8
"""A rebalance and a stop both wait for the batch, and a draft can take a second."""
_REPORT_SECONDS = 30
_GRACE_SECONDS = 1
"""For the queries before a draft. Under overload every turn is near the limit, and they would push each one past it."""
_DESKTOPS = "the topic of drafts"
_ALL_ADMITTED = Standing(days=0, horizon=None, erased=set(), loaded=0)
"""Erasure and retention are asked about later, just before each draft."""


class Assistant(Agent):
    """Creates both topics if they are missing. `draft` gets a customer's turn, redacted, and may block."""

    name = "assistant"

    def __init__(
        self,
        draft: Callable[[Turn], Draft],
        store: Store,
        kafka: KafkaSettings,
        working: WorkerSettings,
        reading: ReadSettings,
        settings: AssistSettings,
    ) -> None:
        self.health = Health()
        self.metrics = AssistMetrics(self.health)
        own = replace(working, group=working.assist_group, batch_size=_BATCH_RECORDS)
        super().__init__(kafka, own, self.health, self.metrics)
        self._draft, self._store, self._decoder = draft, store, Decoder(reading)
        self._max_age = settings.draft_max_age_s or math.inf
        self._hearing = Hearing(store, reading.redactor(), working.open_conversations)
        self._desktops, self._steps = Desktops(kafka, settings), Steps(self.health)
        self._report_due, self._reported = 0.0, (0, 0)

    def close(self) -> None:
        self._steps.close()
        self._desktops.close()

    def _reassigned(self) -> None:
        self._hearing.forget()

    async def _deliver(self, batch: Batch) -> None:
        if batch.lost:
            self._missed(sum(lost.last_offset - lost.first_offset + 1 for lost in batch.lost))
        arrivals, _ = admit(decode(batch.records, self._decoder)[0], _ALL_ADMITTED, self._store.key)
        # A record's older turns are the context of its newest.
        newest = {arrival.place: arrival for arrival in sorted(arrivals, key=_said)}
        for arrival in arrivals:
            await self._take(arrival, newest[arrival.place])
            self.health.working()
        # Up to that age it reads on, so that mere overload leaves no gap in what it has heard.
        if batch.records and time.time() - batch.records[-1].timestamp > 2 * self._max_age:
            self._missed(await self._app.pass_over(batch, time.time() - self._max_age))

    async def _take(self, arrival: Arrival, newest: Arrival) -> None:
        now = time.time()
        fresh = now - _said(arrival) <= self._max_age
        if now - _said(newest) <= self._max_age and not self._hearing.knows(arrival):
            await self._steps.run(partial(self._hearing.catch_up, arrival))
        heard = self._hearing.hear(arrival) if self._hearing.knows(arrival) else None
        if arrival.turn.role != "customer":
            return
        if not (fresh and heard):
            self.metrics.skipped["duplicate" if fresh else "too_old"] += 1
            return
        turn, asked = heard
        if bar := await self._steps.run(partial(bar_to_drafting, self._store, asked)):
            self.metrics.skipped[bar] += 1
        elif time.time() - _said(arrival) > self._max_age + _GRACE_SECONDS:
            self.metrics.skipped["too_old"] += 1
        else:
            draft = await self._steps.run(partial(self._suggest, turn, asked))
            self.metrics.latency.observe(max(time.time() - arrival.received.timestamp(), 0))
            # After the topic, since a stored draft is never made again.
            await self._steps.run(partial(write_draft, self._store, asked, draft))
            self.metrics.drafts[draft.kind] += 1

    def _suggest(self, turn: Turn, asked: Asked) -> Draft:
        draft = self._draft(turn)
        try:
            self._desktops.send(asked, draft)
        except BrokerUnavailable as error:
            self.health.unreachable.add(_DESKTOPS)
            self.metrics.unsent.inc()
            log.error("a draft did not reach the desktops: %s", error)
        else:
            self.health.unreachable.discard(_DESKTOPS)
        return draft

    def _missed(self, offsets: int) -> None:
        if offsets:
            self._hearing.forget()
            self.metrics.unread.inc(offsets)
            log.info("passed over %s records that are too old for a draft", f"{offsets:,}")

    async def _rest(self) -> None:
        """On a quiet topic, this is also what notices an outage of ClickHouse."""
        if time.monotonic() < self._report_due:
            return
        await self._steps.run(partial(note_running, self._store.database))
        self._report_due = time.monotonic() + _REPORT_SECONDS
        (drafts_before, late_before), drafts, late = (
            self._reported,
            self.metrics.drafts,
            self.metrics.skipped["too_old"],
        )
        self._reported = drafts.total(), late
        if drafts.total() > drafts_before:
            log.info("drafts so far: %s", ", ".join(f"{kind} {count:,}" for kind, count in drafts.items() if count))
        if late > late_before:
            log.warning(
                "turns that were over %d s old, and got no draft: %d more; if that goes on, add assistants, "
                "or check the turns' times and the producer's clock",
                *(self._max_age, late - late_before),
            )


def _said(arrival: Arrival) -> float:
    """An export that is sent today is old by its own times, and a backlog by its records'."""
    return min(arrival.turn.time or arrival.received, arrival.received).timestamp()
