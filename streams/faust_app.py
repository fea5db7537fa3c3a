"""Faust, without the defaults that lose or miscount data. It overrides internals, hence the pinned version.

A message on the agent's stream is a whole micro-batch, so Faust's cost is paid by the batch and not by the record.
"""

import asyncio
import logging
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any, TypeVar, cast

import aiokafka
import faust
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, ConsumerMessage, Message
from mode import ServiceT

from tonewire.streams.headers import ignore_headers
from tonewire.streams.health import Health
from tonewire.streams.intake import Batch, Intake
from tonewire.streams.settings import KafkaSettings
from tonewire.streams.worker_settings import WorkerSettings

Result = TypeVar("Result")

_NEVER_SECONDS = 3600
_ANSWER_SECONDS = 5


class _ConsumerThread(driver.AIOKafkaConsumerThread):
    def _create_worker_consumer(self, transport: driver.Transport) -> aiokafka.AIOKafkaConsumer:
        consumer = super()._create_worker_consumer(transport)
        consumer._isolation_level = "read_committed"  # Faust would label the turns of aborted transactions.
        return consumer

    async def on_start(self) -> None:
        await super().on_start()
        consumer, app = self._ensure_consumer(), cast(App, self.app)
        # A fetch for only some partitions can wait 1.5 s at the broker, and would hold up the others.
        consumer._fetcher._prefetch_backoff = _NEVER_SECONDS
        self.intake = Intake(consumer, app.kafka, app.source, app.working)


class _Consumer(driver.Consumer):
    _thread: _ConsumerThread

    def _new_consumer_thread(self) -> _ConsumerThread:
        return _ConsumerThread(self, loop=self.loop, beacon=self.beacon)

    async def _drain_messages(self, fetcher: ServiceT) -> None:
        """Faust drops messages around a rebalance, which is safe since the intake then gives the same batch again."""
        while not (self.should_stop or fetcher.should_stop):
            unacknowledged = [cast(Batch, message.value) for message in self.unacked]
            if held := next((batch for batch in unacknowledged if not batch.passed.is_set()), None):
                await _wait_to_pass(held)
            elif not self.flow_active:
                await self.can_resume_flow.wait()
            elif batch := await self._in_thread(self._thread.intake.take()):
                if not (batch.records or batch.lost):
                    batch.acknowledged = True
                    cast(App, self.app).health.progressed()
                elif self.flow_active and (tp := next(iter(self._active_partitions), None)):
                    await self.callback(self._message(tp, batch))
                    await _wait_to_pass(batch)
                else:
                    await asyncio.sleep(0.05)

    def _message(self, tp: TP, batch: Batch) -> ConsumerMessage:
        value, generation = cast(bytes, batch), self.app.consumer_generation_id
        return ConsumerMessage(*tp, 0, 0, 0, None, None, value, None, 0, 0, tp, generation_id=generation)

    async def _wait_for_ack(self, timeout: float) -> None:
        """Faust's own swallows a cancellation, and serves one waiter."""
        if self._waiting_for_ack is None or self._waiting_for_ack.done():
            self._waiting_for_ack = self.loop.create_future()
        await asyncio.wait([self._waiting_for_ack], timeout=timeout)

    def ack(self, message: Message) -> bool:
        message.acked = cast(Batch, message.value).acknowledged = True
        self.unacked.discard(message)
        if self._waiting_for_ack and not self._waiting_for_ack.done():
            self._waiting_for_ack.set_result(None)
        return True

    async def commit(self, topics: object = None, start_new_transaction: bool = True) -> bool:
        await self._in_thread(self._thread.intake.commit())
        return True

    async def wait_empty(self) -> None:
        """Before a rebalance, and when stopping. A stopping worker starts no further batch, so it waits for none."""
        while self.unacked and not self.app.should_stop:
            await self._wait_for_ack(1)
        with suppress(TimeoutError):
            async with asyncio.timeout(self.app.conf.broker_session_timeout):
                await self.commit()

    async def on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        self.stop_flow()  # Faust does so only if it had partitions before.
        await super().on_partitions_assigned(assigned, generation_id)

    async def perform_seek(self) -> None:
        """aiokafka starts each assignment from its commits already."""

    async def verify_all_partitions_active(self) -> None:
        """It would take a batch for one partition's, and report the others as stuck. See health.py."""

    async def _in_thread(self, work: Coroutine[None, None, Result]) -> Result:
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self._thread.thread_loop))


async def _wait_to_pass(batch: Batch) -> None:
    """Not for long, since Faust may have dropped it."""
    with suppress(TimeoutError):
        async with asyncio.timeout(1):
            await batch.passed.wait()


async def _pass_over(consumer: aiokafka.AIOKafkaConsumer, batch: Batch, before: float) -> int:
    async with asyncio.timeout(_ANSWER_SECONDS):
        ends = await consumer.end_offsets(list(batch.ends))  # First, or it could skip what came between the two.
        firsts = await consumer.offsets_for_times(dict.fromkeys(batch.ends, int(before * 1000)))
    passed = 0
    for tp, position in batch.ends.items():
        if batch.assignment.active and (target := firsts[tp].offset if firsts[tp] else ends[tp]) > position:
            consumer.seek(tp, target)
            passed += target - position
    return passed


class _Transport(driver.Transport):
    Consumer = _Consumer


class _AsItIs(faust.Schema[bytes, Batch]):
    def loads_value(self, app: object, message: Message, **_: object) -> Any:
        return message.value


class App(faust.App):
    def __init__(self, kafka: KafkaSettings, working: WorkerSettings, source: str, health: Health) -> None:
        logging.getLogger(__name__).setLevel(logging.ERROR)  # Faust's services log under their class's module.
        ignore_headers()
        self.kafka, self.working, self.source, self.health = kafka, working, source, health
        super().__init__(
            working.group,
            broker=[f"kafka://{server}" for server in kafka.servers()],
            broker_credentials=kafka.faust_credentials(),
            broker_session_timeout=working.session_timeout_s,
            broker_rebalance_timeout=working.rebalance_timeout_s,
            broker_request_timeout=max(90, working.rebalance_timeout_s + 5),
            broker_heartbeat_interval=1.0,
            broker_commit_interval=1.0,
            consumer_auto_offset_reset="none",  # Or records lost to the topic's retention would be passed in silence.
            env={},  # Or variables meant for other programs, such as BROKER_URL, would win over all of these.
            key_serializer="raw",
            stream_recovery_delay=0,
            stream_wait_empty=True,
            table_standby_replicas=0,
            topic_allow_declare=False,
            topic_disable_leader=True,
            web_enabled=False,
        )
        self.batches = self.topic(kafka.topic, schema=_AsItIs())

    async def lag(self) -> dict[int, int]:
        consumer = cast(_Consumer, self.consumer)
        return await consumer._in_thread(consumer._thread.intake.lag())

    async def pass_over(self, batch: Batch, before: float) -> int:
        """Goes on from the first records stamped at that second or later, and returns how many offsets that skips.

        Only while the agent holds the batch, since nothing is fetched then.
        """
        consumer = cast(_Consumer, self.consumer)
        with suppress(TimeoutError, aiokafka.errors.KafkaError):  # The records are then read, which is merely slower.
            return await consumer._in_thread(_pass_over(consumer._thread._ensure_consumer(), batch, before))
        return 0

    def _create_directories(self) -> None:
        """They are for Tables, and would litter the current folder."""

    def _new_transport(self) -> _Transport:
        return _Transport(self.conf.broker_consumer, self)
