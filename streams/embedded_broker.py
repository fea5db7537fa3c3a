"""A broker for the demo that needs no Java: librdkafka's mock cluster, which speaks Kafka's protocol on loopback.

It holds 4 partitions of 5 MiB in memory and drops older records in silence, so it is for nothing else.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import confluent_kafka

from tonewire.streams.settings import AssistSettings, KafkaSettings


class _MockSettings(KafkaSettings, frozen=True):
    def client_options(self) -> dict[str, object]:
        # kafka-python cannot decode how the mock turns down the handshake of later versions.
        return super().client_options() | {"api_version": (2, 3)}


@contextmanager
def embedded_broker() -> Iterator[KafkaSettings]:
    topic = KafkaSettings().topic
    with confluent_kafka.Producer({"test.mock.num.brokers": 1, "log_level": 0}) as host:
        (broker,) = host.list_topics(topic, timeout=10).brokers.values()  # Asking about a topic creates it.
        host.list_topics(AssistSettings().draft_topic, timeout=10)
        yield _MockSettings(broker=f"{broker.host}:{broker.port}", topic=topic)
