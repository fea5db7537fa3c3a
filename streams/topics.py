"""Finding the topic, and creating it when it is missing."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from kafka import KafkaAdminClient, errors

from tonewire.streams.diagnosis import explain
from tonewire.streams.settings import KafkaSettings
from tonewire.transcripts.errors import TonewireError

log = logging.getLogger(__name__)


class BrokerUnavailable(TonewireError):
    """Try again later."""


@contextmanager
def kafka_errors(settings: KafkaSettings) -> Iterator[None]:
    try:
        yield
    except (errors.KafkaError, OSError, OverflowError, ValueError) as error:
        raise BrokerUnavailable(explain(settings, error)) from None


def ensure_topic(settings: KafkaSettings) -> str:
    """Returns the topic's name and id, which rows carry as their source."""
    with _admin(settings) as admin:
        if (source := _source(admin, settings.topic)) is None:
            with suppress(errors.TopicAlreadyExistsError):
                admin.create_topics({settings.topic: {"num_partitions": settings.partitions}})
                log.info("created topic %s with %d partitions", settings.topic, settings.partitions)
            admin.wait_for_topics([settings.topic])
            source = _source(admin, settings.topic)
    if source is None:
        raise BrokerUnavailable(f"topic {settings.topic} vanished while it was being created; try again")
    return source


def current_source(settings: KafkaSettings) -> str | None:
    """None if the topic does not exist."""
    with _admin(settings) as admin:
        return _source(admin, settings.topic)


def check_source(settings: KafkaSettings, source: str) -> None:
    if current_source(settings) != source:
        raise TonewireError(f"topic {settings.topic} was deleted or recreated; start the worker again")


@contextmanager
def _admin(settings: KafkaSettings) -> Iterator[KafkaAdminClient]:
    with kafka_errors(settings), closing(KafkaAdminClient(**settings.client_options())) as admin:
        yield admin


def _source(admin: KafkaAdminClient, topic: str) -> str | None:
    (found,) = admin.describe_topics([topic])
    error = errors.for_code(found["error_code"])
    if error is errors.UnknownTopicOrPartitionError:
        return None
    if error is not errors.NoError:
        raise error()
    return f"{topic}/{found.get('topic_id') or ''}"
