import json
import time
from contextlib import closing
from datetime import UTC, datetime

import psutil
import pytest

from tests.rig.broker import wait_until
from tests.rig.bundles import with_threshold
from tests.rig.command import json_lines, tonewire
from tests.rig.database import ask, tables_with
from tests.rig.service import Service
from tests.rig.stories import DAY, MONDAY
from tests.rig.topic import Topic
from tests.rig.web import get
from tonewire.analytics.erasure import entomb, sweep
from tonewire.analytics.retention import expire
from tonewire.analytics.runs import promote, read_runs
from tonewire.analytics.summaries import summarise
from tonewire.transcripts import Turn

LABEL = "turn_id, sentiment, p_negative, score, intent, intent_confidence, faq, topic, bundle"
COUNTS = (
    "SELECT count() AS n, countIf(is_negative) AS negative FROM turns",
    "SELECT sum(turns) AS n, sum(negative_turns) AS negative FROM conversations",
    "SELECT sum(turns) AS n, sum(negative_turns) AS negative FROM summaries",
    "SELECT sum(turns) AS n, sum(negative_turns) AS negative FROM rates_per_minute",
)


@pytest.fixture
def topic(broker, store, store_settings):
    return Topic(broker, store, store_settings)


def timed(turns, start=MONDAY):
    """As records, a second apart."""
    return [
        {"conversation_id": turn.conversation_id, "role": turn.role, "text": turn.text, "time": start + second}
        for second, turn in enumerate(turns)
    ]


def iso(second):
    return datetime.fromtimestamp(second, UTC).isoformat()


def replayed(topic, *options):
    return topic.run("replay", *options).stdout.strip()


def labels(store, view, where="true"):
    return ask(store, f"SELECT {LABEL} FROM {view} WHERE {where} ORDER BY turn_id")


def test_every_view_counts_100_and_20_until_a_run_that_finds_25_is_promoted(topic, store, labeller, turns, tmp_path):
    said = [turn for turn in turns if turn.role == "customer" and turn.conversation_id.startswith("en")][:100]
    said = [Turn(turn.conversation_id, turn.role, turn.text) for turn in said]
    ranked = sorted((each.label.p_negative or 0 for each in labeller.stream(said)), reverse=True)
    live, keener = (with_threshold(tmp_path / f"b{n}", (ranked[n - 1] + ranked[n]) / 2) for n in (20, 25))
    for table in ("turn_rows", "summary_rows", "relabel_rows"):
        store.database.command(f"SYSTEM STOP MERGES {table}")
    for part in (slice(37), slice(30, 100)):
        topic.produce(timed(said)[part])
        topic.take_in(live)

    def counts():
        (agreed,) = {tuple(ask(store, sql)[0].values()) for sql in COUNTS}
        return agreed

    same, other = replayed(topic, "--bundle", live), replayed(topic, "--bundle", keener)
    assert counts() == (100, 20)
    promote(store.database, same, lambda *_: None)
    assert counts() == (100, 20)

    (found,) = topic.rows("runs", "compare", other)
    assert found["coverage"] == {"turns": 100, "relabelled": 100}
    assert found["overall"]["changed"] == sum(group["changed"] for group in found["by_intent"]) == 5
    assert [g["live_turns"] - g["run_turns"] for g in found["by_sentiment"] if g["name"] == "neutral"] == [5]
    assert {(move["field"], move["live"]) for move in found["moves"]} == {("sentiment", "neutral")}
    assert {each["text"] for each in found["moves"][0]["examples"]} < {row["text"] for row in ask(store, "FROM turns")}
    assert found["moves"][0]["examples"]

    topic.run("runs", "promote", other)
    assert counts() == (100, 25)
    assert "undo" in topic.run("runs", "drop", other, status=1).stderr

    turn = "conversation_id, conversation_key, turn_id, time"
    (worst,) = ask(store, f"SELECT {turn} FROM turns ORDER BY p_negative DESC LIMIT 1")
    store.database.insert("correction_rows", [worst | {"field": "sentiment", "value": ["neutral"]}])
    summarise(store.database, named=[worst["conversation_id"]])
    assert counts() == (100, 24)
    topic.run("runs", "undo", other)
    assert counts() == (100, 19)
    assert ask(store, "SELECT DISTINCT run FROM turns") == [{"run": same}]
    promote(store.database, other, lambda *_: None)
    assert counts() == (100, 24)
    promote(store.database, same, lambda *_: None)
    assert counts() == (100, 19)

    topic.run("runs", "undo", other)
    topic.run("runs", "drop", other)
    assert [(row["run"], row["state"], row["done"]) for row in topic.rows("runs")] == [(same, "promoted", 1)]
    assert ask(store, "SELECT DISTINCT run FROM relabel_rows") == [{"run": same}]


def test_a_range_gets_the_context_that_the_worker_had_also_where_it_has_left_kafka(topic, store, turns):
    sent = timed(turns[:600])
    moved = sent[150] | {"text": "This is still not solved.", "time": MONDAY + DAY}
    late = sent[151] | {"text": "And you ignored my message.", "time": MONDAY + 300.5}
    topic.produce([*sent[:400], *sent[90:110], *sent[300:310], b"{broken"])
    for first, codec in zip(range(400, 600, 50), ("gzip", "snappy", "lz4", "zstd"), strict=True):
        producer = topic.producer(**{"compression.type": codec})
        topic.produce(sent[first : first + 50], producer=producer, headers=[(b"\xff", b"not UTF-8")])
    topic.produce([late])
    topic.take_in()
    topic.produce([moved], partition=1)
    topic.take_in()
    topic.delete_before(200)

    result = topic.run("replay", "--from", iso(MONDAY + 100), "--to", iso(MONDAY + 350))
    assert "100 turns of this range have left Kafka" in result.stderr
    expected = labels(store, "live_turns", f"time >= {MONDAY + 200} AND time < {MONDAY + 350}")
    assert labels(store, "run_labels") == expected
    assert len(expected) == 151

    run = replayed(topic, "--offsets", "0:500-549", "--offsets", "1:0-", "--processes", 2)
    expected = labels(store, "live_turns", "offset BETWEEN 500 AND 549 OR partition = 1")
    assert labels(store, "run_labels", f"run = '{run}'") == expected
    assert "have left Kafka, so there is nothing" in topic.run("replay", "--offsets", "0:0-99", status=1).stderr


def test_a_replay_leaves_out_what_is_erased_or_expired_and_its_labels_go_with_their_turns(topic, store):
    now = int(time.time())
    said = {"gone-1": now, "gone-2": now, "old-1": now - 9 * DAY, "old-2": now - 5 * DAY, "kept": now}
    topic.produce({"conversation_id": name, "role": "customer", "text": "Hi", "time": at} for name, at in said.items())
    topic.take_in()

    def remove(name, days):
        list(entomb(store, [name]))
        store.database.insert("retention_rows", [{"days": days}])
        sweep(store.database)
        expire(store.database)

    remove("gone-1", 7)
    topic.run("runs", "promote", replayed(topic))
    assert tables_with(store, "gone-1", "old-1") == set()
    assert len(labels(store, "run_labels")) == 3
    store.database.insert("retention_rows", [{"days": 3}])
    assert "relabelled 2 turns" in topic.run("replay").stderr, "a turn that awaits the daily deletion is not missing"
    remove("gone-2", 3)
    assert tables_with(store, "gone-2", "old-2") == set()
    assert ask(store, "SELECT DISTINCT conversation_id FROM relabel_rows") == [{"conversation_id": "kept"}]


def test_a_killed_replay_leaves_no_process_and_goes_on_where_it_was(topic, store, turns, tmp_path):
    for partition, (language, count) in enumerate({"en": 200, "ko": 100}.items()):
        topic.produce([row for row in timed(turns) if row["conversation_id"].startswith(language)][:count], partition)
    topic.take_in()
    store.database.command("ALTER TABLE relabel_rows ADD CONSTRAINT stall CHECK conversation_id LIKE 'en%'")
    with closing(Service(tmp_path / "log", "replay", **topic.settings)) as replay:
        wait_until(lambda: ask(store, "FROM progress_rows"), "the first batch")
        children = psutil.Process(replay.process.pid).children()
    wait_until(lambda: all(not c.is_running() or c.status() == "zombie" for c in children), "its processes to end")
    store.database.command("ALTER TABLE relabel_rows DROP CONSTRAINT stall")
    (run,) = read_runs(store.database)

    assert "--resume" in topic.run("runs", "promote", run.run, status=1).stderr
    assert "other settings" in topic.run("replay", "--resume", run.run, "--mask", "x", status=1).stderr
    assert "200 of 300 offsets done" in topic.run("replay", "--resume", run.run).stderr
    assert labels(store, "run_labels") == labels(store, "live_turns")
    assert read_runs(store.database)[0].state == "finished"


def test_a_replay_that_reads_the_records_otherwise_than_the_worker_says_so(topic, turns):
    topic.produce(timed(turns[:10]))
    topic.take_in()
    assert "only 0 of 10 turns" in topic.run("replay", "--map", "text=role", status=1).stderr


def test_it_works_embedded_while_the_worker_and_its_dashboard_run(embedded_pipeline, turns, tmp_path):
    pipeline, sent = embedded_pipeline, timed(turns[:200], int(time.time()) - 600)
    url = pipeline.start_worker().log().partition("dashboard at ")[2].split()[0]
    pipeline.produce((row["conversation_id"].encode(), row) for row in sent[:150])
    pipeline.drain()
    stored = tonewire("bundles", "add", with_threshold(tmp_path / "b", 1e-9), **pipeline.settings).stdout.strip()
    replay = tonewire("replay", "--bundle", stored, "--processes", 2, **pipeline.settings)
    assert replay.returncode == 0, replay.stderr
    pipeline.produce((row["conversation_id"].encode(), row) for row in sent[150:])
    assert tonewire("runs", "promote", replay.stdout.strip(), **pipeline.settings).returncode == 0
    pipeline.drain()
    sql = "SELECT run != '' AS promoted, count() AS n, countIf(sentiment = 'neutral') > 0 AS calm FROM turns GROUP BY 1"
    assert [tuple(row.values()) for row in pipeline.query(f"{sql} ORDER BY 1")] == [(0, 50, 1), (1, 150, 0)]
    assert sent[0]["conversation_id"] in get(f"{url}/conversation?id={sent[0]['conversation_id']}")
    accounts = json_lines(tonewire("reconcile", **pipeline.settings))
    assert sum(account["counts"].get("turn", 0) for account in accounts) == 200, json.dumps(accounts)
