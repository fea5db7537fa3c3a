"""Reading chosen offsets of the topic as a worker would see them, outside any consumer group."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Literal

from aiokafka.record.util import calc_crc32c
from kafka import KafkaConsumer, TopicPartition
from kafka.consumer.fetcher import Fetcher
from kafka.record.default_records import DefaultRecordBatch

from tonewire.analytics.ranges import Offsets
from tonewire.analytics.store import Place
from tonewire.streams.records import Record
from tonewire.streams.settings import KafkaSettings
from tonewire.streams.topics import BrokerUnavailable, current_source, kafka_errors
from tonewire.transcripts.errors import TonewireError

Hidden = Literal["marker", "aborted"]
Listener = Callable[[Hidden, int, int], None]
"""Hears the first and the end offset of each batch that Kafka keeps from consumers. It may hear one twice."""

_RECORDS_AT_ONCE, _FETCH_BYTES = 2048, 2 * 2**20
_PATIENCE_SECONDS = 60
_CHEAPER_THAN_A_SEEK = 2000


class TopicReader:
    """Every call blocks, and may raise `BrokerUnavailable`."""

    def __init__(self, kafka: KafkaSettings) -> None:
        if (source := current_source(kafka)) is None:
            raise TonewireError(f"Kafka at {kafka.broker} has no topic {kafka.topic}; check --topic")
        self.source, self._kafka = source, kafka
        self._listener: Listener | None = None
        with kafka_errors(kafka):
            self._consumer = KafkaConsumer(
                **kafka.client_options(),
                isolation_level="read_committed",
                enable_auto_commit=False,
                auto_offset_reset="earliest",
                allow_auto_create_topics=False,
                max_partition_fetch_bytes=_FETCH_BYTES,
                fetch_max_wait_ms=50,  # A seek waits behind the fetch that is out.
                metrics_enabled=False,
            )
        self._consumer._fetcher.PartitionRecords = lambda *given, **more: _Fetched(self._listener, *given, **more)

    def held(self) -> dict[int, Offsets]:
        """What each partition holds, up to its first open transaction."""
        with kafka_errors(self._kafka):
            partitions = sorted(map(self._named, self._consumer.partitions_for_topic(self._kafka.topic)))
            firsts, ends = self._consumer.beginning_offsets(partitions), self._consumer.end_offsets(partitions)
        return {each.partition: Offsets(each.partition, firsts[each], ends[each]) for each in partitions}

    def offset_at(self, partition: int, microseconds: int) -> int | None:
        """Of the first record whose timestamp is this or later."""
        with kafka_errors(self._kafka):
            (found,) = self._consumer.offsets_for_times({self._named(partition): -(-microseconds // 1000)}).values()
        return None if found is None else int(found.offset)

    def read(self, span: Offsets, listener: Listener | None = None) -> Iterator[tuple[list[Record], int]]:
        """Batches of the span's committed records, each with the offset reached. The span must not end past `held`.

        What retention deletes meanwhile is passed over, but never within a batch.
        """
        named, reached, self._listener = self._named(span.partition), span.first, listener
        with kafka_errors(self._kafka):
            self._consumer.assign([named])
            self._consumer.seek(named, reached)
        deadline = time.monotonic() + _PATIENCE_SECONDS
        while reached < span.end:
            with kafka_errors(self._kafka):
                polled = self._consumer.poll(200, _RECORDS_AT_ONCE).get(named, [])
                position = self._consumer.position(named, 1000) or 0
            if position > reached:
                records = [
                    Record(Place(self.source, span.partition, each.offset), each.timestamp / 1000, each.key, each.value)
                    for each in polled
                    if reached <= each.offset < span.end
                ]
                yield records, (reached := min(position, span.end))
                deadline = time.monotonic() + _PATIENCE_SECONDS
            elif time.monotonic() > deadline:
                raise BrokerUnavailable(
                    f"Kafka at {self._kafka.broker} has sent nothing of partition {span.partition} "
                    f"for {_PATIENCE_SECONDS} s; check that it runs, and try again"
                )

    def fetch(self, held: Offsets, offsets: Iterable[int], listener: Listener | None = None) -> Iterator[Record]:
        """The committed records at these offsets of a partition, of those that are within `held`."""
        wanted = {offset for offset in offsets if held.first <= offset < held.end}
        spans: list[list[int]] = []
        for offset in sorted(wanted):
            if not spans or offset > spans[-1][1] + _CHEAPER_THAN_A_SEEK:
                spans.append([offset, offset])
            spans[-1][1] = offset + 1
        for first, end in spans:
            for records, _ in self.read(Offsets(held.partition, first, end), listener):
                yield from (record for record in records if record.place.offset in wanted)

    def close(self) -> None:
        self._consumer.close()

    def _named(self, partition: int) -> TopicPartition:
        return TopicPartition(self._kafka.topic, partition)


class _Fetched(Fetcher.PartitionRecords):  # type: ignore[misc]
    """One response of the broker. kafka-python has no public way to its batches, so its version is pinned."""

    def __init__(self, listener: Listener | None, offset: int, partition: TopicPartition, batches: Any, **more: Any):
        self._listener, self._batches = listener, batches
        super().__init__(offset, partition, self, **more)

    def next_batch(self) -> Any:
        if isinstance(batch := self._batches.next_batch(), DefaultRecordBatch):
            batch.__class__ = _Batch
            if self._listener and batch.is_control_batch:
                self._listener("marker", batch.base_offset, batch.next_offset)
        return batch

    def _is_batch_aborted(self, batch: Any) -> bool:
        aborted: bool = super()._is_batch_aborted(batch)
        if self._listener and aborted and not batch.is_control_batch:
            self._listener("aborted", batch.base_offset, batch.next_offset)
        return aborted


class _Batch(DefaultRecordBatch):  # type: ignore[misc]
    __slots__ = ()

    def validate_crc(self) -> bool:
        """kafka-python's own sum is pure Python."""
        return bool(calc_crc32c(memoryview(self._buffer)[self.ATTRIBUTES_OFFSET :]) == self.crc)

    def _read_msg(self) -> Any:
        """Takes a record whose header's name is not UTF-8, as the worker does."""
        try:
            return super()._read_msg()
        except UnicodeDecodeError:
            self._buffer: bytearray = _Lenient(self._buffer)  # type: ignore[misc]
            return super()._read_msg()


class _Lenient(bytearray):
    def __getitem__(self, index: Any) -> Any:
        found = super().__getitem__(index)
        return _Lenient(found) if isinstance(index, slice) else found

    def decode(self, encoding: str = "utf-8", errors: str = "replace") -> str:
        return super().decode(encoding, errors)
