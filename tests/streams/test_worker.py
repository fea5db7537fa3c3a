"""The worker as a process, on Apache Kafka."""

import json
import signal
from contextlib import closing

import pytest
from kafka import KafkaAdminClient, KafkaProducer, TopicPartition

from tests.rig.broker import free_port, wait_until
from tests.rig.command import tonewire, write_lines
from tests.rig.pipeline import labelled, metrics, probe


@pytest.fixture(scope="module")
def expected(traffic):
    return labelled(traffic)


def said(text, conversation="c", **fields):
    return {"conversation_id": conversation, "role": "customer", "text": text} | fields


def outcomes(pipeline):
    return {row["outcome"]: row["n"] for row in pipeline.query("SELECT outcome, count() AS n FROM records GROUP BY 1")}


def test_a_file_sent_twice_is_stored_once_as_label_prints_it(embedded_pipeline, traffic, expected):
    worker = embedded_pipeline.start_worker()
    embedded_pipeline.send(traffic)
    embedded_pipeline.send(traffic)
    embedded_pipeline.drain()
    assert outcomes(embedded_pipeline) == {"turn": len(expected), "duplicate": len(expected)}

    worker.terminate()
    assert worker.wait(30) == 0
    assert embedded_pipeline.stored() == expected
    assert " on cpu" in worker.log() or " on cuda" in worker.log()
    assert not any(row["text"] in worker.log() for row in expected if len(row["text"]) > 20)


def test_killing_a_worker_with_clickhouse_inside_it_loses_nothing(embedded_pipeline, traffic, expected):
    embedded_pipeline.send(traffic)
    assert embedded_pipeline.start_worker("kill_after_insert", batch_size=50).wait(60) == -signal.SIGKILL
    assert 0 < len(embedded_pipeline.stored()) < len(expected)

    embedded_pipeline.start_worker()
    embedded_pipeline.drain()
    assert embedded_pipeline.stored() == expected


def test_one_map_serves_existing_producers_and_send_which_holds_back_a_half_read_conversation(pipeline, tmp_path):
    pipeline.settings["map"] = "conversation_id=@key, text=event.words, role=direction, customer=in, agent=out"
    pipeline.start_worker()
    pipeline.produce([(b"live", {"direction": "IN", "event": {"words": "<p>hello</p>"}})])
    rows = ["chat_id,direction,body", "a,in,type &lt;b&gt; here", "b,Kim,What is your PIN?", "b,in,4821"]
    (export := tmp_path / "export.csv").write_text("\n".join(rows))
    result = tonewire("send", export, **pipeline.settings)
    assert (result.returncode, "held back the other turns (1)" in result.stderr) == (1, True)
    assert (
        tonewire("send", export, **pipeline.settings | {"map": "role=direction,customer=in,agent=Kim"}).returncode == 0
    )
    pipeline.drain()
    assert [(row["conversation_id"], row["text"]) for row in pipeline.stored()] == [
        ("a", "type <b> here"),
        ("b", "What is your PIN?"),
        ("b", "[SECRET]"),
        ("live", "hello"),
    ]


def test_a_worker_told_to_stop_under_load_commits_exactly_what_it_stored(pipeline, traffic, expected):
    pipeline.send(traffic)
    worker = pipeline.start_worker(batch_size=3)
    wait_until(lambda: "stored so far" in worker.log(), "the first batch")
    worker.terminate()
    assert worker.wait(30) == 0
    with pipeline.lag() as lag:
        assert 0 < lag() == len(expected) - len(pipeline.stored())


def test_bad_records_are_stored_as_rejections_and_the_stream_goes_on(pipeline):
    worker = pipeline.start_worker(partitions=1, idle_timeout_s=3)
    records = {
        "not_json": (b"c", b"my secret {"),
        "missing_field": (b"c", {"role": "customer", "text": "my secret"}),
        "unknown_role": (b"c", said("my secret", role="supervisor")),
        "no_key": (None, said("my secret")),
        "invalid_time": (b"c", said("my secret", time="2099-01-01T00:00:00Z")),
        "too_large": (b"c", said("my secret " * 7000)),
        "invalid_field": (b"c", said(["my secret"])),
    }
    pipeline.produce([*records.values(), (b"c", None), (b"c", said("hello??")), (b"c", said("hello??"))])
    pipeline.drain()

    rejections = pipeline.query("SELECT * FROM rejections ORDER BY offset")
    assert [(row["offset"], row["reason"]) for row in rejections] == list(enumerate([*records, "not_json"]))
    assert "secret" not in json.dumps(rejections)
    assert [row["text"] for row in pipeline.stored()] == ["hello??", "hello??"]

    expected = {"records_total:turn": 2, "records_total:rejected": 8, "rejections_total:not_json": 2}
    expected |= {"latency_seconds_count": 10, "batch_records_sum": 10, "store_retries_total": 0}
    expected |= {f"bundle_info:{pipeline.stored()[0]['bundle']}": 1, "lag_records:0": 0, "open_conversations": 0}
    wait_until(lambda: {name: metrics(worker).get(f"tonewire_{name}") for name in expected} == expected, "metrics")


def test_aborted_transactions_are_not_counted_and_leave_no_lag(pipeline):
    pipeline.start_worker(partitions=1)
    with closing(KafkaProducer(bootstrap_servers=pipeline.broker, transactional_id=pipeline.name)) as producer:
        producer.init_transactions()
        for number in range(41):
            producer.begin_transaction()
            producer.send(pipeline.name, json.dumps(said(f"turn {number}")).encode(), key=b"c").get(30)
            (producer.abort_transaction if number % 2 else producer.commit_transaction)()
    pipeline.drain()
    assert [row["text"] for row in pipeline.stored()] == [f"turn {number}" for number in range(0, 41, 2)]


def test_records_that_kafka_deleted_unread_are_reported_once(pipeline):
    def lose(until):
        with closing(KafkaAdminClient(bootstrap_servers=pipeline.broker)) as admin:
            admin.delete_records({TopicPartition(pipeline.name, 0): until})

    first = pipeline.start_worker(partitions=1)
    pipeline.produce([(b"c", said(f"turn {number}")) for number in range(3)])
    pipeline.drain()
    first.terminate()
    assert first.wait(30) == 0
    pipeline.produce([(b"c", said(f"turn {number}")) for number in range(3, 10)])
    lose(until=8)

    for group, news in ((pipeline.name, 5), (f"{pipeline.name}-new", 0)):
        pipeline.settings["group"] = group
        worker = pipeline.start_worker()
        pipeline.drain()
        assert metrics(worker)["tonewire_lost_records_total"] == news
        assert ("deleted offsets 3 to 7 of partition 0" in worker.log()) == bool(news)
    assert pipeline.query("SELECT first_offset, last_offset FROM losses") == [{"first_offset": 3, "last_offset": 7}]
    assert [row["text"] for row in pipeline.stored()] == [f"turn {number}" for number in (0, 1, 2, 8, 9)]


def test_a_stuck_worker_fails_its_health_check_and_exits_while_a_quiet_one_stays(pipeline):
    quiet = pipeline.start_worker(topic=f"{pipeline.name}-quiet", group=f"{pipeline.name}-quiet", stall_timeout_s=10)
    stuck = pipeline.start_worker("hang_after_labelling", batch_size=1, stall_timeout_s=10)
    pipeline.produce([(b"c", said("my secret"))] * 3)
    wait_until(lambda: probe(stuck, "healthz") == (503, "making no progress\n"), "the health check to fail")
    assert sum(value for name, value in metrics(stuck).items() if name.startswith("tonewire_lag")) == 2
    assert stuck.wait(60) == 1
    assert "no progress for 10 s" in stuck.log() and "in _label" in stuck.log() and "secret" not in stuck.log()
    assert probe(quiet, "healthz") == probe(quiet, "readyz") == (200, "ok\n")


def test_an_insert_that_hangs_is_a_stall_and_is_not_committed_though_the_topic_is_quiet(pipeline):
    stuck = pipeline.start_worker("hang_after_insert", batch_size=1, stall_timeout_s=10)
    pipeline.produce([(b"c", said("hello"))] * 2)
    assert stuck.wait(60) == 1
    assert "no progress for 10 s" in stuck.log()
    with pipeline.lag() as lag:
        assert lag() == 1


@pytest.mark.parametrize("fault", ["error_after_labelling", "error_after_topic_check"])
def test_an_unexpected_error_ends_the_worker_and_is_named(pipeline, fault):
    worker = pipeline.start_worker(fault, batch_size=1)
    pipeline.produce([(b"c", said("hello"))] * 3)
    assert worker.wait(60) == 1
    assert "ZeroDivisionError" in worker.log()
    with pipeline.lag() as lag:
        assert lag() == 3 - len(pipeline.stored())


def test_variables_meant_for_other_programs_do_not_steer_faust(pipeline, tmp_path, monkeypatch):
    monkeypatch.setenv("BROKER_URL", f"kafka://127.0.0.1:{free_port()}")
    monkeypatch.setenv("CONSUMER_AUTO_OFFSET_RESET", "latest")
    pipeline.send(write_lines(tmp_path / "backlog.jsonl", [said("hello")]))
    pipeline.start_worker()
    pipeline.drain()
    assert len(pipeline.stored()) == 1


def test_a_record_whose_header_name_is_not_utf8_is_an_ordinary_one(pipeline):
    class Latin1(str):
        def encode(self, *_):
            return super().encode("latin-1")

    pipeline.start_worker(partitions=1)
    with closing(KafkaProducer(bootstrap_servers=pipeline.broker, linger_ms=200, compression_type="gzip")) as producer:
        for number, name in enumerate(["region", Latin1("région"), "region"]):
            value = json.dumps(said(f"turn {number}")).encode()
            producer.send(pipeline.name, value, b"c", [(name, b"x")], timestamp_ms=1_780_000_000_000 + 1000 * number)
    pipeline.drain()
    rows = pipeline.query("SELECT text, toUnixTimestamp(time) - 1780000000 AS second FROM turns ORDER BY offset")
    assert rows == [{"text": f"turn {number}", "second": number} for number in range(3)]


def test_a_recreated_topic_is_a_new_source_for_the_same_conversations(pipeline):
    worker = pipeline.start_worker()
    pipeline.produce([(b"c", said("My parcel is late.", message_id=1))])
    pipeline.drain()
    with closing(KafkaAdminClient(bootstrap_servers=pipeline.broker)) as admin:
        admin.delete_topics([pipeline.name])
    assert worker.wait(60) == 1
    assert "deleted or recreated" in worker.log()

    pipeline.start_worker()
    pipeline.produce([(b"c", said("My parcel is late.", message_id=1)), (b"c", said("Any news?", message_id=2))])
    pipeline.drain()
    rows = pipeline.query("SELECT position, source FROM turns ORDER BY position")
    assert [row["position"] for row in rows] == [0, 1]
    assert rows[0]["source"] != rows[1]["source"]


def test_a_topic_recreated_between_two_checks_is_not_read_as_the_old_source(pipeline):
    first = pipeline.start_worker(partitions=1)
    pipeline.produce([(b"c", said(f"old {number}")) for number in range(3)])
    pipeline.drain()
    first.terminate()
    worker = pipeline.start_worker("unwatchful")
    worker.send_signal(signal.SIGSTOP)
    with closing(KafkaAdminClient(bootstrap_servers=pipeline.broker)) as admin:
        admin.delete_topics([pipeline.name])
        admin.create_topics({pipeline.name: {"num_partitions": 1}})
    pipeline.produce([(b"c", said("new"))])
    worker.send_signal(signal.SIGCONT)
    assert worker.wait(60) == 1
    assert "deleted or recreated" in worker.log()
    assert [row["text"] for row in pipeline.stored()] == ["old 0", "old 1", "old 2"]


def test_rows_without_a_conversation_stay_apart_and_count_once(pipeline, tmp_path):
    monday = write_lines(tmp_path / "monday.jsonl", [{"text": "hello"}, {"text": "thanks"}, {"text": "thanks"}])
    tuesday = write_lines(tmp_path / "tuesday.jsonl", [{"text": "refund please"}, {"text": "thanks"}])
    pipeline.send(monday, tuesday, monday)
    pipeline.start_worker()
    pipeline.drain()
    assert pipeline.query("SELECT turns FROM conversations") == [{"turns": 1}] * 5


@pytest.mark.parametrize("command", ["worker", "send"])
def test_an_unreachable_broker_gives_one_clear_line(command, tmp_path):
    address = f"127.0.0.1:{free_port()}"
    result = tonewire(command, cold=True, broker=address, data_dir=tmp_path)
    assert result.returncode == 1
    assert result.stderr == f"tonewire: cannot reach Kafka at {address}; check that it runs, and --broker\n"


def test_an_unreachable_database_gives_one_clear_line_without_its_password(pipeline):
    address = f"127.0.0.1:{free_port()}"
    result = tonewire("worker", **pipeline.settings | {"clickhouse_url": f"http://me:hunter2@{address}"})
    assert result.returncode == 1
    assert (
        result.stderr == f"tonewire: cannot reach ClickHouse at {address}; check that it runs, and --clickhouse-url\n"
    )
