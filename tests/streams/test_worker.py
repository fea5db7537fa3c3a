"""The worker as a process, on Apache Kafka."""

import json
import signal
from contextlib import closing

import confluent_kafka
import pytest
from kafka import KafkaAdminClient, KafkaProducer

from tests.rig.broker import free_port, wait_until
from tests.rig.command import tonewire, write_lines
from tests.rig.pipeline import labelled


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


@pytest.mark.parametrize(
    "fault", ["kill_after_catch_up", "kill_after_labelling", "kill_before_acknowledge", "error_after_labelling"]
)
def test_a_crash_at_any_step_changes_no_label_and_no_count(pipeline, traffic, expected, fault):
    pipeline.send(traffic)
    assert pipeline.start_worker(fault, batch_size=50).wait(60) != 0

    pipeline.start_worker(batch_size=77)
    pipeline.drain()
    assert pipeline.stored() == expected
    assert outcomes(pipeline) == {"turn": len(expected)}


@pytest.mark.parametrize("fault", ["kill_after_insert", "kill_before_acknowledge"])
def test_a_crash_changes_no_label_of_records_that_hold_several_turns(pipeline, turns, tmp_path, fault):
    scripts = {turn.conversation_id: [] for turn in turns[:12]}
    for turn in turns:
        if (script := scripts.get(turn.conversation_id)) is not None:
            heard = {"ParticipantRole": turn.role.upper(), "Content": turn.text, "BeginOffsetMillis": len(script)}
            script.append({"Transcript": heard})
    events = [{"ContactId": name, "InstanceId": "i", "EventType": "STARTED"} for name in scripts] + [
        {"ContactId": name, "Segments": script[start : start + 3][::-1]}
        for start in range(0, 30, 3)
        for name, script in scripts.items()
        if script[start:]
    ]
    worker = pipeline.start_worker(fault, batch_size=9)
    pipeline.produce([(event["ContactId"].encode(), event) for event in events + events[-1:]])
    assert worker.wait(60) == -signal.SIGKILL

    pipeline.start_worker(batch_size=7)
    pipeline.drain()
    whole = [{"ContactId": name, "Segments": script[:30]} for name, script in scripts.items()]
    assert pipeline.stored() == labelled(write_lines(tmp_path / "calls.jsonl", whole))
    skipped = pipeline.query("SELECT reason, count() AS n FROM skipped_rows FINAL GROUP BY 1 ORDER BY 1")
    assert skipped == [{"reason": "duplicate", "n": 1}, {"reason": "event", "n": len(scripts)}]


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


def test_conversations_keep_their_context_as_workers_join_and_leave(pipeline, traffic, expected, tmp_path):
    rows = [json.loads(line) | {"message_id": n} for n, line in enumerate(traffic.read_text().splitlines())]
    parts = [write_lines(tmp_path / f"{n}.jsonl", rows[n * 250 : (n + 1) * 250 if n < 2 else None]) for n in range(3)]
    pipeline.start_worker(batch_size=10)
    pipeline.send(parts[0])
    second = pipeline.start_worker(batch_size=10)
    pipeline.send(parts[1])
    wait_until(lambda: "stored so far" in second.log(), "the second worker to take its share")
    second.terminate()
    pipeline.send(parts[2])
    pipeline.drain()
    assert second.wait(30) == 0
    assert pipeline.stored() == expected


def test_bad_records_are_stored_as_rejections_and_the_stream_goes_on(pipeline):
    pipeline.start_worker(partitions=1)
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


def test_aborted_transactions_are_not_counted_and_leave_no_lag(pipeline):
    pipeline.start_worker(partitions=1)
    with closing(KafkaProducer(bootstrap_servers=pipeline.broker, transactional_id=pipeline.name)) as producer:
        producer.init_transactions()
        for number in range(41):
            producer.begin_transaction()
            producer.send(pipeline.name, json.dumps(said(f"turn {number}")).encode(), key=b"c").get(30)
            (producer.abort_transaction if number % 2 else producer.commit_transaction)()
    pipeline.drain(leaving=1, seconds=15)  # The last offset is the commit marker.
    assert [row["text"] for row in pipeline.stored()] == [f"turn {number}" for number in range(0, 41, 2)]


def test_variables_meant_for_other_programs_do_not_steer_faust(pipeline, tmp_path, monkeypatch):
    monkeypatch.setenv("BROKER_URL", f"kafka://127.0.0.1:{free_port()}")
    monkeypatch.setenv("CONSUMER_AUTO_OFFSET_RESET", "latest")
    pipeline.send(write_lines(tmp_path / "backlog.jsonl", [said("hello")]))
    pipeline.start_worker()
    pipeline.drain()
    assert len(pipeline.stored()) == 1


def test_a_header_that_cannot_be_read_stops_the_worker_and_names_the_record(pipeline):
    class Latin1(str):
        def encode(self, *_):
            return super().encode("latin-1")

    worker = pipeline.start_worker(partitions=1)
    pipeline.produce([(b"c", said("hello"))])
    pipeline.drain()
    with closing(KafkaProducer(bootstrap_servers=pipeline.broker)) as producer:
        producer.send(pipeline.name, b"{}", key=b"c", headers=[(Latin1("région"), b"")]).get(30)
    assert worker.wait(60) == 1
    assert "at offset 1;" in worker.log().splitlines()[-1]


def test_every_compression_is_read(pipeline):
    pipeline.start_worker(partitions=1)
    codecs = ["gzip", "snappy", "lz4", "zstd"]
    for codec in codecs:
        with confluent_kafka.Producer({"bootstrap.servers": pipeline.broker, "compression.type": codec}) as producer:
            producer.produce(pipeline.name, json.dumps(said(f"{codec} " * 200)), key="c")
            assert producer.flush(30) == 0
    pipeline.drain()
    assert [row["text"].split()[0] for row in pipeline.stored()] == codecs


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
    result = tonewire(command, broker=address, data_dir=tmp_path)
    assert result.returncode == 1
    assert result.stderr == f"tonewire: cannot reach Kafka at {address}; check that it runs, and --broker\n"


def test_an_unreachable_database_gives_one_clear_line_without_its_password(pipeline):
    address = f"127.0.0.1:{free_port()}"
    result = tonewire("worker", **pipeline.settings | {"clickhouse_url": f"http://me:hunter2@{address}"})
    assert result.returncode == 1
    assert (
        result.stderr == f"tonewire: cannot reach ClickHouse at {address}; check that it runs, and --clickhouse-url\n"
    )
