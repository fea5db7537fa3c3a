"""What a worker tells Prometheus. docs/monitoring.md describes each metric."""

import time
from collections import Counter as Tally
from collections.abc import Iterator, Mapping, Sequence
from typing import get_args

from prometheus_client import CollectorRegistry, Counter, Histogram, Metric, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, InfoMetricFamily

from tonewire.analytics.store import Skipped, Unstored
from tonewire.streams.delivery import Delivery
from tonewire.streams.health import Health
from tonewire.streams.records import Record
from tonewire.transcripts.errors import Reason

_LATENCIES = 0.025, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.4, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800
_SIZES = 1, 4, 16, 64, 256, 1024, 2048, 8192
_REASONS = frozenset(get_args(Reason))


class Metrics:
    def __init__(self, delivery: Delivery) -> None:
        self._delivery = delivery
        self.lag: Mapping[int, int] = {}
        self.outcomes: Tally[str] = Tally(dict.fromkeys(("turn", "rejected", *get_args(Unstored)), 0))
        self._rejections: Tally[str] = Tally(dict.fromkeys(sorted(_REASONS), 0))
        self.registry = registry = CollectorRegistry()
        self._latency = Histogram(
            "tonewire_latency_seconds", "From a record's timestamp to its row.", buckets=_LATENCIES, registry=registry
        )
        self._sizes = Histogram("tonewire_batch_records", "Records in a batch.", buckets=_SIZES, registry=registry)
        self.lost = Counter("tonewire_lost_records", "Offsets that Kafka deleted unread.", registry=registry)
        ProcessCollector(registry=registry)
        registry.register(self)

    def stored(self, records: Sequence[Record], skipped: Sequence[Skipped]) -> None:
        """Each record has one outcome, as in the `records` view."""
        now, observe = time.time(), self._latency.observe
        for record in records:
            observe(max(now - record.timestamp, 0))
        self._sizes.observe(len(records))
        self.outcomes["turn"] += len(records) - len(skipped)
        self.outcomes.update("rejected" if row.reason in _REASONS else row.reason for row in skipped)
        self._rejections.update(row.reason for row in skipped if row.reason in _REASONS)

    def collect(self) -> Iterator[Metric]:
        delivery, health = self._delivery, self._delivery.health
        yield family_by(GaugeMetricFamily, "lag_records", "Offsets not yet stored.", "partition", self.lag)
        yield family_by(CounterMetricFamily, "records", "Records accounted for.", "outcome", self.outcomes)
        yield family_by(CounterMetricFamily, "rejections", "Records rejected.", "reason", self._rejections)
        yield GaugeMetricFamily("tonewire_open_conversations", "Conversations in memory.", len(delivery.conversations))
        yield InfoMetricFamily("tonewire_bundle", "The models in use.", {"bundle": delivery.bundle})
        yield GaugeMetricFamily("tonewire_bundle_fault", "1 while the live bundle fails to load.", health.bundle_fault)
        yield from health_families("tonewire", health)


def health_families(prefix: str, health: Health) -> Iterator[Metric]:
    yield CounterMetricFamily(f"{prefix}_store_retries", "Failed calls to ClickHouse.", health.store_retries)
    yield GaugeMetricFamily(
        f"{prefix}_last_progress_timestamp_seconds", "The last finished batch or empty poll.", health.last_progress
    )


def family_by(
    kind: type[GaugeMetricFamily | CounterMetricFamily],
    name: str,
    about: str,
    label: str,
    values: Mapping[str, int] | Mapping[int, int],
) -> Metric:
    family = kind(f"tonewire_{name}", about, labels=[label])
    for key, value in list(values.items()):
        family.add_metric([str(key)], value)
    return family
