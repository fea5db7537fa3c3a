"""The assistant on Apache Kafka. In this process it drafts by a function of the test's, which shows what it read."""

import asyncio
import gc
import json
import os
import time
from contextlib import closing

import confluent_kafka
import psutil
import pytest
from msgspec.structs import replace

from tests.rig.broker import lag_of, wait_until
from tests.rig.command import tonewire
from tests.rig.database import ask, every_row, places_with
from tests.rig.gateway import Gateway
from tests.rig.pipeline import metrics
from tests.rig.topic import Topic
from tonewire.analytics.erasure import entomb
from tonewire.analytics.store import Store
from tonewire.models.replies.draft import Draft, Source
from tonewire.streams.assistant import Assistant
from tonewire.streams.settings import AssistSettings
from tonewire.streams.worker_settings import WorkerSettings
from tonewire.transcripts.settings import ReadSettings

ANSWER = Draft("answer", "It takes 3 days.", "3 days", Source("post.md", "Post", "Parcels take 3 days."))
PHONE = "+14155552671"


def said(name, text, role="customer", **fields):
    return {"conversation_id": name, "role": role, "text": text, "message_id": f"m{len(text)}"} | fields


def assisting(topic, scene, draft, store=None, group=None, reading=None, **settings):
    """Plays the scene, on a thread, while an assistant runs."""
    working, drafting = WorkerSettings(group or topic.name), AssistSettings(f"{topic.name}.drafts", **settings)
    assistant = Assistant(draft, store or topic.store, topic.kafka, working, reading or ReadSettings(), drafting)

    def drain():
        with lag_of(topic.broker, topic.name, working.assist_group) as lag:
            wait_until(lambda: not lag(), "the assistant to commit every record")

    async def run():
        stop = asyncio.Event()
        playing = asyncio.create_task(asyncio.to_thread(scene, assistant, drain))
        playing.add_done_callback(lambda _: stop.set())
        await assistant.run(stop)
        await playing

    thresholds = gc.get_threshold()
    with closing(assistant):
        asyncio.run(run())
    gc.unfreeze()
    gc.set_threshold(*thresholds)
    return assistant.metrics


def on_desktops(broker, name):
    """Each record of the topic, as its key and its value."""
    with confluent_kafka.Consumer({"bootstrap.servers": broker, "group.id": "desktop"}) as consumer:
        numbers = consumer.list_topics(name).topics[name].partitions
        partitions = [confluent_kafka.TopicPartition(name, number, 0) for number in numbers]
        count = sum(consumer.get_watermark_offsets(partition)[1] for partition in partitions)
        consumer.assign(partitions)
        found = sorted(consumer.consume(count, 60), key=lambda record: record.timestamp())
        return [(record.key().decode(), json.loads(record.value())) for record in found]


@pytest.fixture
def topic(broker, store, store_settings):
    return Topic(broker, store, store_settings)


def test_each_customers_turn_is_read_redacted_and_drafted_once_and_its_words_go_nowhere(topic, store):
    read = []

    def draft(turn):
        read.append(turn.text)
        return ANSWER

    def scene(_, drain):
        question = said("stored", "When does Zebulon's parcel come?")
        topic.produce([said("stored", "4821"), question, question, said("gone", "Hello?"), b"not JSON"])
        topic.produce([said("new", "Your PIN, please?", "Advisor", agent_id="a9"), said("new", "7365")])
        topic.produce([said(PHONE, "Is K9 in stock?"), said("odd", "Hello", "Kim"), said("new", "Closed", "system")])
        lines = [("AGENT", "And your PIN?", 900), ("CUSTOMER", "It is 5190", 0)]
        entries = [
            {"role": r, "text": t, "start_timestamp_usec": (int(time.time()) - ago) * 10**6} for r, t, ago in lines
        ]
        topic.produce([{"conversation_id": "call", "entries": entries}])
        drain()

    topic.produce(
        [said("stored", "What is your PIN?", "agent", agent_id="a7")], timestamp=int(time.time() - 3e3) * 1000
    )
    topic.take_in()
    list(entomb(store, ["gone"]))
    reading = ReadSettings(map=["agent=Advisor"], mask=["K9"])
    counted = assisting(topic, scene, draft, reading=reading, draft_max_age_s=600)
    assert read == [
        "[SECRET]",
        "When does Zebulon's parcel come?",
        "[SECRET]",
        "Is [CUSTOM] in stock?",
        "It is [SECRET]",
    ]
    assert +counted.skipped == {"duplicate": 1, "erased": 1}

    again = assisting(topic, lambda _, drain: drain(), draft, group="reset", reading=reading, draft_max_age_s=600)
    assert (again.drafts.total(), again.skipped["duplicate"]) == (0, 6)
    sent = on_desktops(topic.broker, f"{topic.name}.drafts")
    agents = [("anon-", None), ("call", None), ("new", "a9"), ("store", "a7"), ("store", "a7")]
    assert sorted((key[:5], value["agent_id"]) for key, value in sent) == agents
    written = [("topic", json.dumps(sent)), *every_row(lambda sql: ask(store, sql))]
    assert places_with(written, "Zebulon", '"4821"', '"7365"', PHONE[1:]) == []

    topic.take_in()
    joined = "SELECT turn_id, text FROM drafts JOIN turns USING (time, turn_id) WHERE message_id = 'm32'"
    ((turn_id, text),) = (row.values() for row in ask(store, joined))
    (value,) = (value for _, value in sent if value["turn_id"] == turn_id)
    assert text == read[1]
    assert value == {
        **{"conversation_id": "stored", "turn_id": turn_id, "message_id": "m32", "time": value["time"]},
        **{"agent_id": "a7", "partition": 0, "offset": 2, "kind": "answer", "reply": ANSWER.reply, "span": "3 days"},
        "source": {"file": "post.md", "heading": "Post", "passage": "Parcels take 3 days.", "faq": None},
    }


def test_a_backlog_is_passed_over_and_neither_overload_nor_an_outage_makes_a_late_draft(topic, store_settings, caplog):
    ages, limit = [], 4

    def slow(turn):
        ages.append(time.time() - turn.time.timestamp())
        time.sleep(0.5)
        return ANSWER

    def send(*names):
        topic.produce([said(name, "Where is it?", time=time.time()) for name in names])

    def scene(assistant, drain):
        drain()
        assert assistant.metrics.skipped["too_old"] < 100
        send(*(f"rush{number}" for number in range(30)))
        drain()
        assert 0 < len(ages) < 30
        gateway.down = True
        send("in the outage")
        wait_until(lambda: assistant.health.unreadiness() == "waiting for ClickHouse", "it to be unready")
        time.sleep(limit + 1)
        gateway.down = False
        drain()
        send("after")
        drain()
        assert assistant.health.unreadiness() is None

    backlog = [said(f"old{number}", "Hello?") for number in range(3000)]
    topic.produce(backlog, partition=1, timestamp=int(time.time() - 3600) * 1000)
    gateway = Gateway(store_settings.clickhouse_url)
    with closing(gateway), closing(Store(replace(store_settings, clickhouse_url=gateway.url))) as store:
        counted = assisting(topic, scene, slow, store, draft_max_age_s=limit)
    drafted = [row["conversation_id"] for row in ask(topic.store, "SELECT conversation_id FROM drafts ORDER BY time")]
    assert (drafted[-1], drafted[-2][:4]) == ("after", "rush")
    assert max(ages) < limit + 3
    unread = counted.registry.get_sample_value("tonewire_assist_unread_records_total")
    assert unread + counted.skipped["too_old"] + len(drafted) == 3032
    assert "trying again" in caplog.text


def test_a_worker_starts_one_beside_itself_and_labels_on_when_it_dies(pipeline, reader, knowledge):
    def assistant():
        (child,) = (each for each in psutil.Process(worker.pid).children() if "spawn_main" in " ".join(each.cmdline()))
        return child

    pipeline.settings |= {"draft_topic": f"{pipeline.name}.drafts", "draft_max_age_s": 600, "partitions": 1}
    refused = tonewire("worker", knowledge=knowledge, **pipeline.settings)
    assert (refused.returncode, "Traceback" in refused.stderr) == (1, False)
    assert "no reader in" in refused.stderr.splitlines()[-1]

    worker = pipeline.start_worker(knowledge=knowledge, reader=reader)
    assert min(os.getpriority(os.PRIO_PROCESS, thread.id) for thread in assistant().threads()) > os.nice(0)
    wait_until(lambda: "assistant is reading" in worker.log(), "the assistant to join")
    assistant().kill()
    wait_until(lambda: not metrics(worker)["tonewire_assist_running"], "the worker to notice")
    pipeline.produce([(b"c", said("c", "How much is a label for a parcel?"))])
    pipeline.drain()
    assert "the assistant ended with status -9" in worker.log()

    with lag_of(pipeline.broker, pipeline.name, f"{pipeline.name}.assist") as lag:
        wait_until(lambda: not lag(), "the next assistant to draft", 240)
    ((_, draft),) = on_desktops(pipeline.broker, f"{pipeline.name}.drafts")
    assert (draft["span"], draft["source"]["file"]) == ("$4.99", "returns.md")
    assert metrics(worker)["tonewire_assist_running"] == 1
    child = assistant()
    worker.terminate()
    assert (worker.wait(60), child.is_running()) == (0, False)
