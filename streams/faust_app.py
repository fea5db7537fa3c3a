"""Faust, without the defaults that lose or miscount data. It overrides internals, hence the pinned version."""

import asyncio
import logging
from typing import Any

import aiokafka
import faust
from faust.transport.drivers import aiokafka as driver
from faust.types import TP, ConsumerMessage, Message

from tonewire.streams.settings import KafkaSettings
from tonewire.streams.worker_settings import WorkerSettings
from tonewire.transcripts.errors import TonewireError

_READ_AHEAD_BYTES = 16 * 2**20


class _ConsumerThread(driver.AIOKafkaConsumerThread):
    def _create_worker_consumer(self, transport: driver.Transport) -> aiokafka.AIOKafkaConsumer:
        consumer = super()._create_worker_consumer(transport)
        consumer._isolation_level = "read_committed"  # Faust would label the turns of aborted transactions.
        return consumer

    async def _fetch_records(self, consumer: aiokafka.AIOKafkaConsumer, *args: Any, **kwargs: Any) -> Any:
        # Faust never asks, so after a fatal group error it would stay alive and consume nothing.
        consumer._coordinator.check_errors()
        try:
            return await super()._fetch_records(consumer, *args, **kwargs)
        except UnicodeDecodeError:
            tp, fetched = next(iter(consumer._fetcher._records.items()))
            raise TonewireError(
                f"partition {tp.partition} of {tp.topic} has a header name that is not UTF-8, which aiokafka cannot "
                f"read, at offset {fetched._partition_records.next_fetch_offset}; see docs/delivery.md"
            ) from None


class _Consumer(driver.Consumer):
    _bytes_since_acknowledging = 0

    def _new_consumer_thread(self) -> _ConsumerThread:
        return _ConsumerThread(self, loop=self.loop, beacon=self.beacon)

    async def _wait_next_records(self, timeout: float) -> Any:
        """Faust's queues count records, and a few thousand large ones would fill the memory."""
        while self._bytes_since_acknowledging > _READ_AHEAD_BYTES and self.unacked and self.flow_active:
            await asyncio.sleep(0.01)
        return await super()._wait_next_records(timeout)

    def _to_message(self, tp: TP, record: Any) -> ConsumerMessage:
        self._bytes_since_acknowledging += len(record.value or b"")
        return super()._to_message(tp, record)

    def ack(self, message: Message) -> bool:
        self._bytes_since_acknowledging = 0
        return super().ack(message)

    def _new_offset(self, tp: TP) -> int | None:
        """Records are acknowledged in order, so the last one speaks for all before it.

        Faust looks for unbroken runs instead, and passes only one of the gaps that transactions leave at each commit.
        """
        if not (acknowledged := self._acked[tp]):
            return None
        offset = max(acknowledged) + 1
        acknowledged.clear()
        self._acked_index[tp].clear()
        return offset

    async def wait_empty(self) -> None:
        """A stopping worker starts no further batch, so Faust would wait for ever for the records taken after it."""
        await (self.commit_and_end_transactions() if self.app.should_stop else super().wait_empty())

    async def _add_gap(self, tp: TP, offset_from: int, offset_to: int) -> None:
        """`_new_offset` needs no list of gaps."""


class _Transport(driver.Transport):
    Consumer = _Consumer


class _App(faust.App):
    def _create_directories(self) -> None:
        """They are for Tables, and would litter the current folder."""

    def _new_transport(self) -> _Transport:
        return _Transport(self.conf.broker_consumer, self)


def build_app(kafka: KafkaSettings, worker: WorkerSettings) -> faust.App:
    logging.getLogger(__name__).setLevel(logging.ERROR)  # Faust's services log under their class's module.
    return _App(
        worker.group,
        broker=[f"kafka://{server}" for server in kafka.servers()],
        broker_credentials=kafka.faust_credentials(),
        broker_session_timeout=worker.session_timeout_s,
        broker_request_timeout=max(90, worker.session_timeout_s),
        broker_heartbeat_interval=1.5,
        broker_commit_interval=1.0,
        broker_max_poll_records=64,
        consumer_auto_offset_reset="earliest",
        env={},  # Or variables meant for other programs, such as BROKER_URL, would win over all of these.
        key_serializer="raw",
        value_serializer="raw",
        stream_buffer_maxsize=worker.batch_size,
        stream_recovery_delay=0,
        stream_wait_empty=True,
        table_standby_replicas=0,
        topic_allow_declare=False,
        topic_disable_leader=True,
        web_enabled=False,
    )
