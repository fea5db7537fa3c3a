"""What an assistant tells Prometheus. docs/assist.md describes each metric."""

from collections import Counter as Tally
from collections.abc import Iterator, Mapping
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from tonewire.analytics.drafts import Bar
from tonewire.models.replies.draft import Kind
from tonewire.streams.health import Health
from tonewire.streams.metrics import family_by, health_families

_LATENCIES = 0.1, 0.25, 0.5, 1, 2, 3, 5, 10, 20, 30, 60


class AssistMetrics:
    """None has the name of a worker's, which the alarms add up."""

    def __init__(self, health: Health) -> None:
        self._health = health
        self.lag: Mapping[int, int] = {}
        self.drafts: Tally[str] = Tally(dict.fromkeys(get_args(Kind), 0))
        self.skipped: Tally[str] = Tally(dict.fromkeys(("too_old", *get_args(Bar)), 0))
        self.registry = own = CollectorRegistry()
        self.latency = Histogram(
            "tonewire_assist_latency_seconds", "From a record to its draft.", buckets=_LATENCIES, registry=own
        )
        self.unread = Counter("tonewire_assist_unread_records", "Offsets of a backlog, passed over.", registry=own)
        self.unsent = Counter("tonewire_assist_unsent", "Drafts that Kafka did not take.", registry=own)
        ProcessCollector(registry=own)
        own.register(self)

    def collect(self) -> Iterator[Metric]:
        yield family_by(GaugeMetricFamily, "assist_lag_records", "Offsets not yet read.", "partition", self.lag)
        yield family_by(CounterMetricFamily, "assist_drafts", "Drafts made.", "kind", self.drafts)
        yield family_by(CounterMetricFamily, "assist_skipped", "Customers' turns left out.", "reason", self.skipped)
        yield from health_families("tonewire_assist", self._health)
