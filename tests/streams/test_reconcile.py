import time
from contextlib import closing

import pytest
from kafka import KafkaAdminClient

from tests.rig.broker import Broker, wait_until
from tests.rig.stories import DAY
from tests.rig.topic import Topic
from tonewire.analytics.ranges import Range
from tonewire.streams.reconciliation import reconcile
from tonewire.streams.topic_reader import TopicReader


@pytest.fixture
def topic(broker, store, store_settings):
    return Topic(broker, store, store_settings, partitions=1)


def said(*numbers, name="c"):
    return [{"conversation_id": name, "role": "agent", "text": "Hello", "message_id": str(n)} for n in numbers]


def account(topic):
    (found,) = reconcile(topic.store.database, topic.kafka, topic.name, Range(), lambda *_: None)
    assert found.counts.total() == found.end - found.first
    return found.counts


def test_every_offset_of_a_transactional_topic_is_accounted_for_and_a_gap_is_named(topic, store):
    producer = topic.producer(**{"transactional.id": topic.name})
    producer.init_transactions(60)
    for records, commit in ((said(0, 1, 1), True), (said(2, 3), False), ([*said(4), b"{"], True)):
        producer.begin_transaction()
        topic.produce(records, producer=producer)
        (producer.commit_transaction if commit else producer.abort_transaction)(60)
    with closing(TopicReader(topic.kafka)) as reader:
        wait_until(lambda: reader.held()[0].end == 10, "the last marker")
    topic.take_in()
    topic.produce(said(5))
    (found,) = topic.rows("reconcile")
    assert found["counts"] == {"turn": 3, "duplicate": 1, "rejected": 1, "marker": 3, "aborted": 2, "waiting": 1}
    topic.run("reconcile", "--offsets", "0:0-10", status=3)

    store.database.command("DELETE FROM turn_rows WHERE offset = 7")
    assert "missing: 0:7-7" in topic.run("reconcile", "--from", "1h", status=1).stderr
    topic.run("reconcile", "--offsets", "0:0-6")


def test_what_kafka_deleted_unread_is_lost_before_and_after_a_worker_reports_it(topic, store):
    topic.produce(said(0, 1))
    topic.take_in()
    topic.produce(said(2, 3, 4, 5))
    topic.delete_before(5)
    assert account(topic) == {"lost": 3, "waiting": 1}
    topic.take_in()
    assert topic.rows("reconcile", "--offsets", "0-", status=3)[0]["counts"] == {"turn": 3, "unknown": 3}
    store.database.insert("lost_rows", [{"source": topic.source, "partition": 0, "first_offset": 2, "last_offset": 4}])
    verdict = topic.run("reconcile", status=3).stderr
    assert "lost: 0:2-4" in verdict and "no gap" not in verdict


def test_a_row_that_our_own_retention_removed_is_no_gap(topic, store):
    topic.produce(said(0), timestamp=int(time.time() - 3 * DAY) * 1000)
    topic.produce(said(1))
    topic.take_in()
    store.database.command("TRUNCATE TABLE turn_rows")
    for days in (2, 0):
        store.database.insert("retention_rows", [{"days": days}])
        assert account(topic) == {"expired": 1, "missing": 1}


def test_records_that_compaction_took_unread_are_told_from_markers(store, store_settings, tmp_path):
    with Broker(tmp_path, "log.cleaner.backoff.ms=200") as kafka:
        compact = {"cleanup.policy": "compact", "segment.ms": "100", "min.cleanable.dirty.ratio": "0"}
        with closing(KafkaAdminClient(bootstrap_servers=kafka.address)) as admin:
            admin.create_topics({store_settings.database: {"num_partitions": 1, "configs": compact}})
            admin.wait_for_topics([store_settings.database])
        topic = Topic(kafka.address, store, store_settings)
        topic.produce(said(0, 1, 2), timestamp=int(time.time() - 60) * 1000)
        topic.produce(said(3, name="other"))
        wait_until(lambda: account(topic)["compacted"], "the log cleaner")
        topic.take_in()
        assert account(topic) == {"compacted": 2, "turn": 2}
