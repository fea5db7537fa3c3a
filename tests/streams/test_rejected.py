import json
import stat

import pytest

from tests.rig.command import write_lines
from tests.rig.database import ask
from tests.rig.stories import MONDAY
from tests.rig.topic import Topic
from tonewire.analytics.erasure import entomb

GOOD = {"conversation_id": "c", "role": "customer", "text": "Where is my parcel?"}


@pytest.fixture
def topic(broker, store, store_settings):
    return Topic(broker, store, store_settings)


def statuses(store):
    return [row["status"] for row in ask(store, "SELECT status FROM rejections ORDER BY partition, offset")]


def test_records_that_only_needed_other_settings_are_resent_from_kafka_and_count_once(topic, store):
    partly = {"conversation_id": "c", "turns": [{"role": "customer", "text": "Hello?"}, {"role": "Kim", "text": "Hi"}]}
    korean = json.dumps(GOOD | {"text": "환불해 주세요"}, ensure_ascii=False).encode("cp949")
    topic.produce([GOOD, partly, korean, b"{broken"], partition=1, timestamp=MONDAY * 1000)
    topic.produce([GOOD | {"conversation_id": "keyless"}], key=None)
    topic.take_in()
    counts = {row["reason"]: row["open"] for row in topic.rows("rejected")}
    assert counts == {"not_json": 2, "unknown_role": 1, "no_key": 1}

    mend = "rejected", "resend", "--map", "agent=Kim", "--encoding", "cp949"
    assert "would resend 3; left out 1 still" in topic.run(*mend, "--dry-run", status=1).stderr
    assert set(statuses(store)) == {"open"}
    assert "1:3: " in topic.run(*mend, status=1).stderr
    topic.take_in()
    assert statuses(store) == ["resent", "resent", "resent", "open"]
    stored = ask(store, "SELECT text, partition, toUnixTimestamp(time) AS at FROM turns WHERE conversation_id = 'c'")
    assert sorted(row["text"] for row in stored) == ["Hello?", "Hi", GOOD["text"], "환불해 주세요"]
    assert {(row["partition"], row["at"]) for row in stored} == {(1, MONDAY)}
    assert ask(store, "SELECT count() AS n FROM turns") == [{"n": 5}]

    topic.run("rejected", "dismiss", "--offsets", "1:3")
    assert statuses(store)[-1] == "dismissed"
    assert topic.rows("rejected", "--each") == []


def test_an_export_is_private_leaves_out_the_erased_and_is_sent_once_it_is_repaired(topic, store, tmp_path):
    card = GOOD | {"role": "Kim", "text": "My card is 4111 1111 1111 1111"}
    topic.produce([b"[", json.dumps(card, indent=2).encode(), json.dumps(GOOD).encode()[:-1]])
    topic.produce([card | {"conversation_id": "gone", "text": "Forget me"}], key="another")
    topic.take_in()
    list(entomb(store, ["gone"]))
    topic.delete_before(1)

    result = topic.run("rejected", "export", file := tmp_path / "bad.jsonl", status=1)
    assert "exported 2; left out 1 no longer in Kafka, 1 of erased conversations" in result.stderr
    assert "4111" not in result.stdout + result.stderr
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    assert "name a new file" in topic.run("rejected", "export", file, status=1).stderr
    first, second = map(json.loads, file.read_text().splitlines())
    assert (first["value"], first["reason"], second["offset"]) == (card, "unknown_role", 2)

    first["value"]["role"] = "customer"
    second["value"] += "}"
    file.write_text(json.dumps(first) + "\n{oops\n")
    assert "bad.jsonl:2" in topic.run("rejected", "resend", file, status=1).stderr
    assert set(statuses(store)) == {"open"}
    write_lines(file, [first, second, first | {"offset": 99}])
    assert "resent 2; left out 1" in topic.run("rejected", "resend", file, status=1).stderr
    assert "2 resent before" in topic.run("rejected", "resend", write_lines(file, [first, second])).stderr
    topic.take_in()
    assert sorted(row["text"] for row in ask(store, "FROM turns")) == ["My card is [CARD]", GOOD["text"]]
    assert statuses(store) == ["open", "resent", "resent", "open"]
