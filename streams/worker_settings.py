"""Settings for the worker."""

from typing import Annotated

from msgspec import Meta, Struct


class WorkerSettings(Struct, frozen=True):
    group: Annotated[str, Meta(min_length=1, description="Workers of one consumer group share the topic.")] = "tonewire"
    batch_size: Annotated[int, Meta(ge=1, description="The most records in a micro-batch.")] = 2048
    batch_wait_ms: Annotated[
        int, Meta(ge=1, le=5000, description="The least time from a micro-batch that is not full to the next.")
    ] = 70
    open_conversations: Annotated[
        int, Meta(ge=1, description="How many stay in memory. Others are rebuilt from ClickHouse when they go on.")
    ] = 100_000
    idle_timeout_s: Annotated[int, Meta(ge=1, description="How long a silent conversation stays in memory.")] = 600
    session_timeout_s: Annotated[
        int, Meta(ge=6, le=300, description="How long Kafka waits for a dead worker before it moves the partitions.")
    ] = 10
    stall_timeout_s: Annotated[
        int, Meta(ge=10, description="A worker exits after this long without progress, and is unhealthy after half.")
    ] = 120
    metrics_host: Annotated[str, Meta(description="Where /healthz, /readyz and /metrics listen.")] = "127.0.0.1"
    metrics_port: Annotated[
        int, Meta(ge=0, le=65535, description="Their port. The default moves up if it is taken, and 0 is any.")
    ] = 8441

    @property
    def rebalance_timeout_s(self) -> int:
        """How long the group waits for a worker to finish its batch before it goes on without it."""
        return 2 * self.session_timeout_s

    @property
    def assist_group(self) -> str:
        return f"{self.group}.assist"
