"""Batches that are under way together, as in a busy worker."""

import asyncio
import random
import threading
import time
from contextlib import closing

import pytest

from tests.rig.database import ask
from tests.rig.records import records
from tonewire.analytics.database import StoreUnavailable
from tonewire.streams.delivery import Delivery
from tonewire.transcripts import TonewireError


async def overlapping(delivery, batches):
    """Starts each batch as soon as the last makes way. Returns their outcomes or errors."""
    started = []
    for batch in batches:
        way = asyncio.Event()
        started.append(task := asyncio.create_task(delivery.process(batch, way.set)))
        await asyncio.wait([task, asyncio.create_task(way.wait())], return_when=asyncio.FIRST_COMPLETED)
    return await asyncio.gather(*started, return_exceptions=True)


def story(length):
    log = records({"conversation_id": "c", "role": "customer", "text": f"still broken, day {n}"} for n in range(length))
    return [[record] for record in log]


@pytest.mark.parametrize("held", [1, 1000])
def test_labels_are_the_same_when_inserts_lag_behind_the_labelling(labeller, store, turns, held, monkeypatch):
    chance, write = random.Random(held), store.write
    turns = [turn for turn in turns if turn.conversation_id.endswith("1")][:90]
    log, batches = records(turns), []
    while log:
        batches.append(log[: (size := chance.randint(1, 6))])
        log = log[size:]
    monkeypatch.setattr(store, "write", lambda *rows: (time.sleep(chance.uniform(0, 0.1)), write(*rows)))

    with closing(Delivery(labeller, store, held)) as delivery:
        asyncio.run(overlapping(delivery, batches))
    stored = [tuple(row.values()) for row in ask(store, "SELECT position, score, topic FROM turns ORDER BY offset")]
    assert stored == [(each.position, each.label.score, each.label.topic) for each in labeller.stream(turns)]


def test_the_next_batch_is_labelled_while_an_insert_waits_but_is_not_stored_before_it(labeller, store, monkeypatch):
    write, label, labelled, written = store.write, labeller.label, [], []

    def refusing(rows, skipped):
        if len(labelled) < 2:
            raise StoreUnavailable("too many parts")
        written.append(rows[0].place.offset)
        write(rows, skipped)

    monkeypatch.setattr(store, "write", refusing)
    monkeypatch.setattr(labeller, "label", lambda *given: (label(*given), labelled.append(given))[0])
    with closing(Delivery(labeller, store, 10)) as delivery:
        asyncio.run(asyncio.wait_for(overlapping(delivery, story(3)), 60))
    assert written == [0, 1, 2]


def test_nothing_is_stored_after_an_insert_that_failed_for_good(labeller, store, monkeypatch):
    write = store.write

    def failing_once(rows, skipped):
        if rows[0].place.offset == 1:
            time.sleep(0.3)  # For the next batch to start.
            raise TonewireError("denied")
        write(rows, skipped)

    monkeypatch.setattr(store, "write", failing_once)
    with closing(Delivery(labeller, store, 10)) as delivery:
        _, *later = asyncio.run(overlapping(delivery, story(4)))
    assert [str(error) for error in later] == ["denied"] * 3
    assert ask(store, "SELECT offset FROM turns") == [{"offset": 0}]


def test_no_snapshot_is_made_of_turns_that_are_not_stored_yet(labeller, store, monkeypatch):
    write, reached, released = store.write, threading.Event(), threading.Event()

    async def snapshots(delivery):
        batch = asyncio.create_task(delivery.process([record for (record,) in story(4)]))
        await asyncio.to_thread(reached.wait)
        await delivery.rest()
        during = ask(store, "SELECT turns FROM snapshot_rows")
        released.set()
        await batch
        await delivery.rest()
        return during, ask(store, "SELECT turns FROM snapshot_rows")

    monkeypatch.setattr(store, "write", lambda *rows: (reached.set(), released.wait(60), write(*rows)))
    with closing(Delivery(labeller, store, 10)) as delivery:
        assert asyncio.run(snapshots(delivery)) == ([], [{"turns": 4}])


def test_a_worker_is_not_ready_while_inserts_are_refused_though_queries_are_answered(labeller, store, monkeypatch):
    write, refused, mended = store.write, threading.Event(), threading.Event()

    def refusing(*rows):
        if not mended.is_set():
            refused.set()
            raise StoreUnavailable("read-only")
        write(*rows)

    async def outage(delivery):
        batch = asyncio.create_task(delivery.process(story(1)[0]))
        await asyncio.to_thread(refused.wait)
        await delivery.rest()
        during = set(delivery.health.unreachable)
        mended.set()
        await batch
        return during, delivery.health.unreachable

    monkeypatch.setattr(store, "write", refusing)
    with closing(Delivery(labeller, store, 10)) as delivery:
        assert asyncio.run(outage(delivery)) == ({"ClickHouse"}, set())
