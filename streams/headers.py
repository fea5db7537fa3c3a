"""Reading Kafka's records without their headers, of which Tonewire uses none.

Kafka stores a header whose name is not UTF-8, and aiokafka then raises at that record for ever.
"""

from typing import Any, NamedTuple

from aiokafka.consumer import fetcher
from aiokafka.record.default_records import _DefaultRecordBatchPy
from aiokafka.record.memory_records import _MemoryRecordsPy
from aiokafka.record.util import decode_varint


class _Record(NamedTuple):
    offset: int
    timestamp: int
    key: bytes | None
    value: bytes | None
    timestamp_type: None = None
    checksum: None = None
    headers: tuple[()] = ()


class _Batch(_DefaultRecordBatchPy):  # type: ignore[misc]
    _pos: int

    def _read_msg(self, *_: object) -> Any:
        """The layout is that of "Record" in Kafka's message format."""
        buffer = self._buffer
        length, at = decode_varint(buffer, self._pos)
        self._pos = at + length
        delay, at = decode_varint(buffer, at + 1)
        step, at = decode_varint(buffer, at)
        size, at = decode_varint(buffer, at)
        key = None if size < 0 else bytes(buffer[at : (at := at + size)])
        size, at = decode_varint(buffer, at)
        value = None if size < 0 else bytes(buffer[at : at + size])
        timestamp = self.max_timestamp if self.timestamp_type == self.LOG_APPEND_TIME else self.first_timestamp + delay
        return _Record(self.base_offset + step, timestamp, key, value)


class _Batches(_MemoryRecordsPy):  # type: ignore[misc]
    def next_batch(self, *_: object) -> Any:
        raw = self._next_slice
        batch = super().next_batch()
        return _Batch(raw) if raw and raw[self.MAGIC_OFFSET] >= 2 else batch  # Older formats have no headers.


def ignore_headers() -> None:
    """In every aiokafka consumer of this process."""
    fetcher.MemoryRecords = _Batches
