"""The delivery steps against the ClickHouse engine, with the broker's misbehaviour played by hand."""

import asyncio
import json
import random
import time

import msgspec
import pytest

from tests.rig.database import ask
from tests.rig.records import NOW, deliver, outcomes, records
from tonewire.analytics.database import StoreUnavailable
from tonewire.analytics.erasure import entomb, sweep
from tonewire.analytics.retention import expire, set_retention
from tonewire.analytics.settings import RetentionSettings
from tonewire.models import Labeller
from tonewire.streams.delivery import Delivery


def stored_scores(store):
    return [(row["score"], row["topic"]) for row in ask(store, "SELECT score, topic FROM turns ORDER BY offset")]


def scores(labelled):
    return [(each.label.score, each.label.topic) for each in labelled]


@pytest.mark.parametrize("seed", range(3))
def test_labels_survive_redelivery_reassignment_resends_and_eviction(labeller, store, turns, seed):
    chance = random.Random(seed)
    turns = [turn for turn in turns if turn.conversation_id.endswith(("1", "2"))]
    sent = []
    for turn in turns:
        sent += [turn, chance.choice([turn, *sent])] if chance.random() < 0.1 else [turn]
    log = records(sent)
    expected = {each.entry.id: each.label for each in labeller.stream(turns)}
    workers = [Delivery(labeller, store, open_conversations=limit) for limit in (3, 1000)]
    worker, offset = workers[0], 0
    while offset < len(log):
        batch = log[offset : offset + chance.randint(1, 25)]
        delivered, _ = deliver(worker, batch)
        assert all(each.labelled.label == expected[each.labelled.entry.id] for each in delivered)
        offset += len(batch)
        if chance.random() < 0.5:
            asyncio.run(worker.rest())
        if chance.random() < 0.4:
            offset = max(0, offset - chance.randint(0, 20))
            if (successor := chance.choice(workers)) is not worker:
                worker = successor
                worker.reassigned()

    assert stored_scores(store) == scores(labeller.stream(turns))
    assert [row["offset"] for row in ask(store, "SELECT offset FROM records ORDER BY 1")] == list(range(len(log)))


def test_each_record_is_accounted_for_once_however_many_turns_it_holds(delivery, store):
    def chat(*texts, role="customer"):
        messages = [{"role": role if text == "odd" else "customer", "text": text, "id": text} for text in texts]
        return {"conversation_id": "c", "messages": messages}

    log = [chat("a", "b"), chat("a", "b"), chat("b", "c"), chat(), chat("d", "odd", role="Kim"), chat(*["e"] * 10_001)]
    for _ in range(2):
        deliver(delivery, records(log))
    assert [(row["text"], row["offset"]) for row in ask(store, "SELECT text, offset FROM turns ORDER BY position")] == [
        ("a", 0),
        ("b", 0),
        ("c", 2),
        ("d", 4),
    ]
    skipped = ask(store, "SELECT offset, reason FROM skipped_rows FINAL ORDER BY offset")
    assert [tuple(row.values()) for row in skipped] == [
        (1, "duplicate"),
        (3, "event"),
        (4, "unknown_role"),
        (5, "too_large"),
    ]


def test_an_insert_is_retried_even_when_it_succeeded_but_reported_failure(
    delivery, labeller, store, turns, monkeypatch
):
    write, failures = store.write, iter([True, True])

    def flaky(*rows):
        write(*rows)
        if next(failures, False):
            raise StoreUnavailable("connection reset")

    monkeypatch.setattr(store, "write", flaky)
    deliver(delivery, records(turns[:150]))
    deliver(delivery, records(turns[150:300], first=150))
    assert next(failures, None) is None
    assert stored_scores(store) == scores(labeller.stream(turns[:300]))


def test_a_conversation_that_moves_to_another_partition_keeps_its_context(delivery, labeller, store, turns):
    story = [turn for turn in turns if turn.conversation_id == turns[0].conversation_id]
    deliver(delivery, records(story[:2], partition=0, first=50))
    delivered, skipped = deliver(delivery, records(story[1:], partition=1))
    assert [record.reason for record in skipped] == ["duplicate"]
    assert scores(each.labelled for each in delivered) == scores(labeller.stream(story))[2:]


def test_going_back_for_skipped_offsets_counts_a_turn_once_that_its_resend_has_stored(store):
    delivery = Delivery(Labeller(device="cpu", key=store.key), store, open_conversations=10)
    said = [{"conversation_id": "c", "role": "agent", "text": "Hello", "message_id": name} for name in "abccd"]
    log = records(said[:3]) + records(said[3:], first=3, timestamp=NOW + 60)
    deliver(delivery, log[3:])
    for record in log:
        deliver(delivery, [record])
    assert sorted(row["message_id"] for row in ask(store, "SELECT message_id FROM turns")) == list("abcd")
    assert outcomes(store) == ["turn", "turn", "duplicate", "turn", "turn"]


def test_catching_up_encodes_only_the_turns_that_another_worker_took(delivery, labeller, store, turns, monkeypatch):
    story = [turn for turn in turns if turn.conversation_id == turns[0].conversation_id]
    log = records(story)
    deliver(delivery, log[:2])
    deliver(Delivery(labeller, store, 10), log[2:3])
    rebuild, encoded = labeller.rebuild, []
    monkeypatch.setattr(labeller, "rebuild", lambda new, states: encoded.append(len(new)) or rebuild(new, states))
    delivery.reassigned()
    deliver(delivery, log[3:4])
    assert encoded == [1]


def test_a_card_split_over_a_restart_is_masked_in_every_table(labeller, store):
    story = [
        ("agent", "Card number?"),
        ("customer", "four one one one, one one one one"),
        ("customer", "1111 1111"),
        ("agent", "And the security code?"),
        ("customer", "737"),
        ("customer", "my order is 5376897"),
    ]
    for record in records({"conversation_id": "c", "role": role, "text": text} for role, text in story):
        deliver(Delivery(labeller, store, 10), [record])
    for table in ("turn_rows", "history_rows"):
        kept = json.dumps(ask(store, f"SELECT text, awaiting FROM {table}"))
        assert "5376897" in kept
        assert not any(secret in kept for secret in ("one one", "1111", "737"))


def test_names_that_look_like_sql_and_very_many_of_them_are_caught_up(labeller, store):
    names = [f"'); DROP TABLE turn_rows -- \\ {{x:String}} %s\t\0한 {'n' * 300}{number}" for number in range(400)]
    for first in (0, len(names)):
        turns = [{"conversation_id": name, "role": "agent", "text": "hi"} for name in names]
        deliver(Delivery(labeller, store, 1000), records(turns, first=first))
    rows = ask(store, "SELECT conversation_id FROM turns WHERE position = 1")
    assert sorted(row["conversation_id"] for row in rows) == sorted(names)


def test_one_batch_may_span_many_years(delivery, store):
    times = [f"{year}-{month:02}-01T00:00:00Z" for year in range(2010, 2020) for month in range(1, 13)]
    deliver(delivery, records({"conversation_id": "c", "role": "agent", "text": "hi", "time": time} for time in times))
    assert ask(store, "SELECT turns FROM conversations") == [{"turns": 120}]


def test_a_record_with_an_absurd_timestamp_is_rejected_unless_the_turn_has_a_time(delivery):
    turn = {"conversation_id": "c", "role": "agent", "text": "hi"}
    batch = records([turn, turn, turn | {"time": "2026-01-01T00:00:00Z"}])
    stamped = [msgspec.structs.replace(r, timestamp=t) for r, t in zip(batch, (-0.001, 9e15, 9e15), strict=True)]
    delivered, skipped = deliver(delivery, stamped)
    assert [record.reason for record in skipped] == ["invalid_time", "invalid_time"]
    assert len(delivered) == 1


def test_an_idle_conversation_leaves_memory_and_comes_back_with_its_context(labeller, store, turns):
    story = [turn for turn in turns if turn.conversation_id == turns[0].conversation_id]
    delivery, log = Delivery(labeller, store, 10, idle_seconds=0.5), records(story)
    deliver(delivery, log[:3])
    assert len(delivery.conversations) == 1
    time.sleep(0.6)
    asyncio.run(delivery.rest())
    assert len(delivery.conversations) == 0
    deliver(delivery, log[3:])
    assert stored_scores(store) == scores(labeller.stream(story))


def test_a_snapshot_spares_encoding_unless_it_is_ahead_of_the_record(delivery, labeller, store, turns, monkeypatch):
    story = [msgspec.structs.replace(turn, conversation_id="c", message_id=f"{n}") for n, turn in enumerate(turns[:12])]
    log, expected = records(story), scores(labeller.stream(story))
    deliver(delivery, log[:8])
    asyncio.run(delivery.rest())
    deliver(delivery, log[8:10])
    rebuild, encoded = labeller.rebuild, []
    monkeypatch.setattr(labeller, "rebuild", lambda new, states: encoded.append(len(new)) or rebuild(new, states))
    for first, caught_up in ((10, 2), (6, 6)):
        delivered, _ = deliver(Delivery(labeller, store, 10), log[first:])
        assert scores(each.labelled for each in delivered) == expected[first:]
        assert encoded[-1] == caught_up


def test_no_snapshot_outlives_an_erasure_or_the_expiry_of_a_turn(delivery, store):
    def saved():
        asyncio.run(delivery.rest())
        return {row["conversation_id"] for row in ask(store, "SELECT conversation_id FROM snapshot_rows")}

    def chat(name, first):
        deliver(delivery, records([{"conversation_id": name, "role": "agent", "text": "hi"}] * 4, first=first))

    chat("kept", 0)
    chat("saved", 4)
    assert saved() == {"kept", "saved"}
    chat("unsaved", 8)
    list(entomb(store, ["saved", "unsaved"]))
    sweep(store.database)
    assert saved() == {"kept"}
    set_retention(store.database, RetentionSettings(retention_days=1))
    expire(store.database)
    assert saved() == set()
