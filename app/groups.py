"""The settings that the folders declare, each with its heading in `--help`."""

import msgspec

from tonewire.analytics.settings import StoreSettings
from tonewire.models.settings import ModelSettings
from tonewire.streams.settings import KafkaSettings, WorkerSettings
from tonewire.transcripts.settings import ReadSettings

GROUPS: dict[type[msgspec.Struct], str] = {
    ReadSettings: "Reading",
    ModelSettings: "Models",
    KafkaSettings: "Kafka",
    WorkerSettings: "Worker",
    StoreSettings: "ClickHouse",
}
