"""The topic from which agents' desktops read the drafts. docs/assist.md gives its format."""

import msgspec
from kafka import KafkaProducer
from msgspec.structs import asdict, replace

from tonewire.analytics.drafts import Asked
from tonewire.models.replies.draft import Draft
from tonewire.streams.settings import AssistSettings, KafkaSettings
from tonewire.streams.topics import ensure_topic, kafka_errors
from tonewire.transcripts.errors import TonewireError

_PATIENCE_MS = 10_000


def draft_topic(kafka: KafkaSettings, settings: AssistSettings) -> KafkaSettings:
    if settings.draft_topic == kafka.topic:
        raise TonewireError("--draft-topic must differ from --topic, or the workers would read drafts as turns")
    return replace(kafka, topic=settings.draft_topic)


class Desktops:
    """Creates the topic if it is missing. Every call blocks, and may raise `BrokerUnavailable`."""

    def __init__(self, kafka: KafkaSettings, settings: AssistSettings) -> None:
        self._kafka = draft_topic(kafka, settings)
        self._producer = self._connect()

    def send(self, asked: Asked, draft: Draft) -> None:
        value, key = msgspec.json.encode(asdict(asked) | asdict(draft)), asked.conversation_id.encode()
        try:
            self._producer = self._producer or self._connect()
            with kafka_errors(self._kafka):
                self._producer.send(self._kafka.topic, value, key=key).get(_PATIENCE_MS / 1000)
        except TonewireError:
            self.close()  # Or it would deliver this draft when it is of no use. The next also makes a deleted topic.
            raise

    def close(self) -> None:
        if producer := self._producer:
            self._producer = None
            producer.close(timeout=0)

    def _connect(self) -> KafkaProducer:
        ensure_topic(self._kafka)
        with kafka_errors(self._kafka):
            return KafkaProducer(**self._kafka.client_options(), max_block_ms=_PATIENCE_MS, metrics_enabled=False)
