"""The settings that the folders declare, each with its heading in `--help`."""

import msgspec

from tonewire.analytics.dashboard.settings import DashboardSettings
from tonewire.analytics.settings import AlertSettings, RetentionSettings, RuleSettings, StoreSettings
from tonewire.app.logs import LogSettings
from tonewire.models.replies.settings import ReplySettings
from tonewire.models.settings import ModelSettings
from tonewire.streams.settings import AssistSettings, KafkaSettings, NoticeSettings
from tonewire.streams.worker_settings import WorkerSettings
from tonewire.transcripts.settings import ReadSettings

GROUPS: dict[type[msgspec.Struct], str] = {
    ReadSettings: "Reading",
    ModelSettings: "Models",
    ReplySettings: "Replies",
    AssistSettings: "Replies",
    KafkaSettings: "Kafka",
    WorkerSettings: "Worker",
    StoreSettings: "ClickHouse",
    RetentionSettings: "ClickHouse",
    DashboardSettings: "Dashboard",
    RuleSettings: "Alert rules",
    AlertSettings: "Alerts",
    NoticeSettings: "Alerts",
    LogSettings: "Logs",
}
