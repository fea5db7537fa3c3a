"""Settings for the worker."""

from typing import Annotated

from msgspec import Meta, Struct


class WorkerSettings(Struct, frozen=True):
    group: Annotated[str, Meta(min_length=1, description="Workers of one consumer group share the topic.")] = "tonewire"
    batch_size: Annotated[int, Meta(ge=1, description="The most records in a micro-batch.")] = 2048
    batch_wait_ms: Annotated[int, Meta(ge=1, description="The longest that a micro-batch waits to fill.")] = 100
    open_conversations: Annotated[
        int, Meta(ge=1, description="How many stay in memory. Others are rebuilt from ClickHouse when they go on.")
    ] = 30_000
    session_timeout_s: Annotated[
        int, Meta(ge=6, le=300, description="How long Kafka waits for a dead worker before it moves the partitions.")
    ] = 15
