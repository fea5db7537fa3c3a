"""The topic of notices, which also decides which evaluator is on duty."""

import logging
import threading
from collections.abc import Iterable
from contextlib import closing, suppress
from typing import Self

import msgspec
from kafka import ConsumerRebalanceListener, KafkaConsumer, KafkaProducer, TopicPartition

from tonewire.analytics.alerts.notice import Notice
from tonewire.analytics.alerts.receivers import Receiver
from tonewire.streams.settings import KafkaSettings, NoticeSettings
from tonewire.streams.topic_reader import TopicReader
from tonewire.streams.topics import BrokerUnavailable, ensure_topic, kafka_errors
from tonewire.transcripts.errors import TonewireError

log = logging.getLogger(__name__)

_SESSION_SECONDS = 10
_LOOK_BACK = 1000


class _Election(ConsumerRebalanceListener):  # type: ignore[misc]
    """Kafka revokes the partition from one evaluator before it gives it to another."""

    won = False

    def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        self.won = False

    def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
        self.won = any(held.partition == 0 for held in assigned)
        log.info("this evaluator is %s", "elected" if self.won else "standing by")


class NoticeTopic:
    """Inside the block, this process is in a consumer group, and elected while it has the first partition."""

    def __init__(self, kafka: KafkaSettings, settings: NoticeSettings) -> None:
        if settings.alert_topic == kafka.topic:
            raise TonewireError("--alert-topic must differ from --topic, or the workers would read notices as turns")
        self._kafka = msgspec.structs.replace(kafka, topic=settings.alert_topic, partitions=1)
        self._group = f"{kafka.topic}.evaluators"
        self._election = _Election()
        self._stop = threading.Event()
        self._thread = threading.Thread(target=self._stand, name="election", daemon=True)
        self.receiver = Receiver(f"Kafka {settings.alert_topic}", self._send)

    def elected(self) -> bool:
        return self._election.won

    def last_outage(self) -> Notice | None:
        """The topic remembers what could not be kept in ClickHouse."""
        found = []
        with closing(TopicReader(self._kafka)) as reader:
            for held in reader.held().values():
                for record in reader.fetch(held, range(held.end - _LOOK_BACK, held.end)):
                    with suppress(msgspec.DecodeError):
                        found.append(msgspec.json.decode(record.value or b"", type=Notice))
        outages = (notice for notice in found if notice.kind == "unreadable")
        return max(outages, key=lambda notice: (notice.began, notice.event == "resolved"), default=None)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop.set()
        self._thread.join(_SESSION_SECONDS)  # Leaving the group hands over at once.

    def _stand(self) -> None:
        while not self._stop.is_set():
            try:
                ensure_topic(self._kafka)
                with kafka_errors(self._kafka):
                    self._stay_in_group()
            except BrokerUnavailable as error:
                self._election.won = False
                log.warning("%s; the checks go on without it", error)
                self._stop.wait(3 * _SESSION_SECONDS)

    def _stay_in_group(self) -> None:
        consumer = KafkaConsumer(
            **self._kafka.client_options(),
            group_id=self._group,
            enable_auto_commit=False,
            session_timeout_ms=_SESSION_SECONDS * 1000,
            heartbeat_interval_ms=1000,
        )
        with closing(consumer):
            consumer.subscribe([self._kafka.topic], listener=self._election)
            while not self._stop.is_set():
                consumer.poll(timeout_ms=500)

    def _send(self, notice: Notice) -> bool:
        try:
            ensure_topic(self._kafka)
            with kafka_errors(self._kafka), closing(KafkaProducer(**self._kafka.client_options())) as producer:
                producer.send(self._kafka.topic, msgspec.json.encode(notice), key=notice.id.encode()).get(30)
        except BrokerUnavailable:
            return False
        return True
