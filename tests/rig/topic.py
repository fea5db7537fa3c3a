"""A topic on Apache Kafka with its database, taken in by the worker's steps in this process."""

import json
from contextlib import closing

import confluent_kafka
from kafka import KafkaAdminClient, KafkaConsumer, OffsetAndMetadata, TopicPartition

from tests.rig.command import tonewire
from tests.rig.records import deliver
from tonewire.analytics.ranges import Offsets
from tonewire.analytics.summaries import refresh
from tonewire.models import Labeller
from tonewire.streams.delivery import Delivery
from tonewire.streams.settings import KafkaSettings
from tonewire.streams.topic_reader import TopicReader
from tonewire.streams.topics import ensure_topic


class Topic:
    def __init__(self, broker, store, storing, partitions=2):
        self.name, self.broker, self.store, self._read = storing.database, broker, store, {}
        self.kafka = KafkaSettings(broker=broker, topic=self.name, partitions=partitions)
        self.source = ensure_topic(self.kafka)
        names = dict.fromkeys(("topic", "group", "database"), self.name)
        self.settings = names | {"broker": broker, "clickhouse_url": storing.clickhouse_url, "id_key": storing.id_key}

    def producer(self, **options):
        return confluent_kafka.Producer({"bootstrap.servers": self.broker, "max.in.flight": 1} | options)

    def produce(self, values, partition=0, producer=None, **record):
        """A value that is not bytes goes as JSON, keyed by its conversation."""
        producer = self.producer() if producer is None else producer
        for value in values:
            raw, key = (value, "k") if isinstance(value, bytes) else (json.dumps(value), value["conversation_id"])
            producer.produce(self.name, raw, partition=partition, **{"key": key} | record)
        assert not producer.flush(60)

    def take_in(self, bundle=None):
        """Stores and commits every record that has not been yet."""
        labeller = Labeller(bundle, device="cpu", key=self.store.key)
        with closing(TopicReader(self.kafka)) as reader, closing(Delivery(labeller, self.store, 1000)) as delivery:
            for partition, held in reader.held().items():
                for records, _ in reader.read(Offsets(partition, self._read.get(partition, held.first), held.end)):
                    deliver(delivery, records)
                self._read[partition] = held.end
        with closing(KafkaConsumer(bootstrap_servers=self.broker, group_id=self.name)) as consumer:
            consumer.commit({TopicPartition(self.name, p): OffsetAndMetadata(o, "", -1) for p, o in self._read.items()})
        refresh(self.store.database)

    def delete_before(self, offset, partition=0):
        """As Kafka's retention does."""
        with closing(KafkaAdminClient(bootstrap_servers=self.broker)) as admin:
            admin.delete_records({TopicPartition(self.name, partition): offset})

    def run(self, *arguments, status=0):
        result = tonewire(*arguments, **self.settings)
        assert result.returncode == status, result.stderr
        return result

    def rows(self, *arguments, status=0):
        return [json.loads(line) for line in self.run(*arguments, status=status).stdout.splitlines()]
