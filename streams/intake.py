"""Cutting a consumer's records into micro-batches, and committing those that are stored.

Two rules keep every record. Nothing more is taken until the last batch has passed through the agent, or its assignment
has ended and the partitions start again from their commits. And a batch is committed only once it and all before it
are acknowledged.
"""

import asyncio
import logging
import time
from collections import deque
from dataclasses import dataclass, field
from typing import Any

from aiokafka import AIOKafkaConsumer, TopicPartition, errors

from tonewire.analytics.store import Lost, Place
from tonewire.streams.records import Record
from tonewire.streams.settings import KafkaSettings
from tonewire.streams.topics import BrokerUnavailable, check_source
from tonewire.streams.worker_settings import WorkerSettings

log = logging.getLogger(__name__)

_BATCH_BYTES = 2 * 2**20
_RECORDS_AT_ONCE = 64
"""Bounds how far very large records can overshoot a batch's bytes."""
_POLL_MS, _TOP_UP_MS = 1000, 30
_ANSWER_SECONDS = 5


@dataclass(repr=False)
class Batch:
    assignment: Any
    """aiokafka makes a new one at each rebalance."""
    records: list[Record] = field(default_factory=list)
    lost: list[Lost] = field(default_factory=list)
    size: int = 0
    ends: dict[TopicPartition, int] = field(default_factory=dict)
    """What to commit. It may be past the last record, since transactions leave offsets that hold none."""
    passed: asyncio.Event = field(default_factory=asyncio.Event)
    """The agent has it, and is ready for the next."""
    acknowledged: bool = False


class Intake:
    """Runs on the consumer's own event loop."""

    def __init__(self, consumer: AIOKafkaConsumer, kafka: KafkaSettings, source: str, settings: WorkerSettings) -> None:
        self._consumer, self._kafka, self._source, self._settings = consumer, kafka, source, settings
        self._given: deque[Batch] = deque()
        self._stored = self._committed = Batch(None)
        self._restarted = False
        self._due = self._answered = 0.0

    async def take(self) -> Batch | None:
        """The batch to deliver, which is empty on a quiet topic. None if Kafka has not answered since the last."""
        if self._unstored() and not self._given[-1].passed.is_set():
            return self._given[-1]
        await asyncio.sleep(self._due - time.monotonic())
        start = time.monotonic()
        batch = await self._poll(Batch(self._assignment()), _POLL_MS)
        first_answer = time.monotonic()
        if batch.records and first_answer - start < _TOP_UP_MS / 1000:
            # That answer may have waited here while the last batch was labelled.
            batch = await self._poll(batch, _TOP_UP_MS)
        if batch.records and not self._is_full(batch):
            self._due = first_answer + self._settings.batch_wait_ms / 1000
        await self._confirm_source()
        if (assignment := self._assignment()) is None or assignment is not batch.assignment:
            return None
        states = {tp: assignment.state_value(tp) for tp in assignment.tps}
        batch.ends = {tp: state.position for tp, state in states.items() if state.has_valid_position}
        answered = max((state.timestamp or 0 for state in states.values()), default=time.time())
        # Beside an insert that hangs, a quiet topic is no progress.
        if not (batch.records or batch.lost) and (answered == self._answered or self._unstored()):
            return None
        self._given.append(batch)
        self._answered = answered
        return batch

    async def commit(self) -> None:
        """A commit that fails only means that some records are delivered again."""
        self._unstored()
        stored = self._stored
        known = self._committed.assignment is stored.assignment and self._committed.ends == stored.ends
        if stored.assignment is self._assignment() and stored.ends and not known:
            try:
                await self._consumer.commit(stored.ends)
                self._committed = stored
            except (errors.CommitFailedError, errors.IllegalStateError):
                log.info("the partitions moved before a commit, so their last records will be delivered again")

    async def lag(self) -> dict[int, int]:
        """By partition, the offsets not yet stored. It asks Kafka, since nothing is fetched while a batch is stuck."""
        unstored = self._unstored()
        last = unstored[-1] if unstored else self._stored
        places = (record.place for batch in reversed(unstored) for record in reversed(batch.records))
        firsts = {place.partition: place.offset for place in places}
        positions = last.ends if last.assignment is self._assignment() else {}
        starts = {tp: firsts.get(tp.partition, position) for tp, position in positions.items()}
        async with asyncio.timeout(_ANSWER_SECONDS):
            ends = await self._consumer.end_offsets(list(starts))
        return {tp.partition: max(0, ends[tp] - start) for tp, start in starts.items()}

    def _unstored(self) -> deque[Batch]:
        """This assignment's batches, from the first that is not acknowledged. Notes how far a commit may go."""
        while self._given and (self._given[0].acknowledged or self._given[0].assignment is not self._assignment()):
            if (batch := self._given.popleft()).acknowledged:
                self._stored = batch
        return self._given

    async def _poll(self, batch: Batch, patience_ms: int) -> Batch:
        """Waits for one answer from Kafka, and adds as much as has come."""
        while not self._is_full(batch):
            room = min(_RECORDS_AT_ONCE, self._settings.batch_size - len(batch.records))
            try:
                fetched = await self._consumer.getmany(timeout_ms=patience_ms, max_records=room)
            except errors.NoOffsetForPartitionError as error:
                self._restart(error.args[0], 0)
                continue
            except errors.OffsetOutOfRangeError as error:
                batch = self._current(batch)
                await self._pass_loss(batch, *next(iter(error.args[0].items())))
                continue
            batch, patience_ms = self._current(batch), 0
            if not fetched:
                break
            for tp, records in fetched.items():
                for each in records:
                    place = Place(self._source, tp.partition, each.offset)
                    batch.records.append(Record(place, (each.timestamp or 0) / 1000, each.key, each.value))
                    batch.size += max(each.serialized_value_size, 0)
        return batch

    async def _pass_loss(self, batch: Batch, tp: TopicPartition, wanted: int) -> None:
        """Kafka does not hold the wanted offset, so the partition goes on from the first that it does hold."""
        first = (await self._consumer.beginning_offsets([tp]))[tp]
        if batch.assignment is not self._assignment():
            return
        if wanted < first:
            batch.lost.append(Lost(self._source, tp.partition, wanted, first - 1))
        else:
            log.warning("partition %d ends before the group's offset; reading it again from its start", tp.partition)
        self._restart(tp, first)

    def _restart(self, tp: TopicPartition, offset: int) -> None:
        self._consumer.seek(tp, offset)
        self._restarted = True

    async def _confirm_source(self) -> None:
        """A partition with no place to go on from may be a recreated topic's, whose records are another source's."""
        while self._restarted:
            try:
                await asyncio.to_thread(check_source, self._kafka, self._source)
                self._restarted = False
            except BrokerUnavailable:  # The worker's own check says why.
                await asyncio.sleep(_POLL_MS / 1000)

    def _current(self, batch: Batch) -> Batch:
        """What was taken before a rebalance is taken again after it, by whoever gets the partition."""
        return batch if batch.assignment is (assignment := self._assignment()) else Batch(assignment)

    def _is_full(self, batch: Batch) -> bool:
        return len(batch.records) >= self._settings.batch_size or batch.size >= _BATCH_BYTES

    def _assignment(self) -> Any:
        subscription = self._consumer._subscription.subscription
        return subscription and subscription.assignment
