"""Changing the bundle under a running worker."""

import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count, groupby

import msgspec
import pytest
from msgspec.structs import replace

from tests.rig.broker import wait_until
from tests.rig.bundles import damage, with_threshold
from tests.rig.command import json_lines, tonewire
from tests.rig.pipeline import metrics
from tests.rig.records import deliver, records
from tests.rig.web import get
from tonewire.analytics.bundles import add_bundle, read_workers
from tonewire.analytics.database import Database
from tonewire.analytics.settings import StoreSettings
from tonewire.models import Labeller
from tonewire.models.bundle import load_bundle
from tonewire.models.label import Label
from tonewire.streams import conversations
from tonewire.streams.delivery import Delivery


@pytest.fixture
def keener(tmp_path):
    return with_threshold(tmp_path / "keener", 0.02)


def test_a_swap_rebuilds_open_conversations_and_tells_the_watchdog(labeller, keener, store, turns, monkeypatch):
    new, log = Labeller(keener, device="cpu"), records(turns[:700])
    with closing(Delivery(labeller, store, 1000)) as delivery:
        deliver(delivery, log[:400])
        asyncio.run(delivery.rest())
        deliver(delivery, log[400:600])  # Its snapshots are still due at the swap.
        delivery.swap(new)
        asyncio.run(delivery.rest())
        signs = []
        monkeypatch.setattr(conversations, "BATCH_TURNS", 50)
        monkeypatch.setattr(delivery.conversations, "_on_work", lambda: signs.append(1))
        delivered, _ = deliver(delivery, log[600:])
    assert [row.labelled.label for row in delivered] == [each.label for each in new.stream(turns[:700])][600:]
    assert len(signs) >= 5


def test_a_batch_ends_with_the_bundle_that_it_began_with(labeller, keener, store, delivery, turns, monkeypatch):
    new, catch_up = Labeller(keener, device="cpu"), delivery.conversations.catch_up
    monkeypatch.setattr(delivery.conversations, "catch_up", lambda *given: delivery.swap(new) or catch_up(*given))
    batches = [deliver(delivery, records(turns[first : first + 20], first=first))[0] for first in (0, 20)]
    assert [{row.labelled.label.bundle for row in rows} for rows in batches] == [{labeller.bundle}, {new.bundle}]


def test_promote_damage_mend_and_roll_back_under_traffic(embedded_pipeline, labeller, keener, turns):
    pipeline, old, new = embedded_pipeline, labeller, Labeller(keener, device="cpu")
    worker = pipeline.start_worker()
    sent, stop = [], threading.Event()

    def traffic():
        for number in count():
            turn = turns[number % len(turns)]
            sent.append(turn := replace(turn, conversation_id=f"c{number % 10}", message_id=str(number)))
            yield turn.conversation_id.encode(), msgspec.json.encode(turn)
            if stop.wait(0.1):
                return

    def run(*arguments):
        return json_lines(tonewire("bundles", *arguments, **pipeline.settings))

    def serves(bundle):
        wait_until(lambda: [each.bundle for each in read_workers(database)] == [bundle], "the worker's report")
        later = len(sent) + 15
        wait_until(lambda: metrics(worker)["tonewire_records_total:turn"] >= later, "more traffic")

    storing = StoreSettings(data_dir=str(pipeline.settings["data_dir"]), database=pipeline.name)
    with closing(Database(storing)) as database, ThreadPoolExecutor(1) as pool:
        producing = pool.submit(pipeline.produce, traffic())
        try:
            serves(old.bundle)
            add_bundle(database, load_bundle(keener))
            damage(database, load_bundle(keener))  # As if just after the promotion's own check.
            row = {"number": 1, "action": "promote", "bundle": new.bundle, "previous": old.bundle}
            add_bundle(database, load_bundle())
            database.insert("promotion_rows", [row])
            wait_until(lambda: metrics(worker)["tonewire_bundle_fault"], "the alarm")
            serves(old.bundle)
            assert "model.json is damaged" in tonewire("bundles", **pipeline.settings).stderr
            doctor = tonewire("doctor", **pipeline.settings)
            assert doctor.returncode == 1 and f"{old.bundle} goes on serving" in doctor.stdout

            add_bundle(database, load_bundle(keener))
            serves(new.bundle)
            assert not metrics(worker)["tonewire_bundle_fault"]
            url = worker.log().partition("dashboard at ")[2].split()[0] + "/model-health?range=1h"
            wait_until(lambda: f'{new.bundle}</bdi> <span class="tag accent">' in get(url), "the dashboard to follow")
            run("rollback")
            serves(old.bundle)
            assert [(row["state"], row["workers"]) for row in run()] == [(None, 0), ("live", 1)]
        finally:
            stop.set()
        producing.result()
    pipeline.drain()

    rows = pipeline.query(f"SELECT {', '.join(Label.__struct_fields__)} FROM turns ORDER BY toUInt32(message_id)")
    whole = {each.bundle: [msgspec.to_builtins(one.label) for one in each.stream(sent)] for each in (old, new)}
    assert len(rows) == len(sent)
    assert rows == json.loads(json.dumps([whole[row["bundle"]][n] for n, row in enumerate(rows)]))
    assert [bundle for bundle, _ in groupby(row["bundle"] for row in rows[::10])] == [
        old.bundle,
        new.bundle,
        old.bundle,
    ]
    assert [each["sentiment"] for each in whole[old.bundle]] != [each["sentiment"] for each in whole[new.bundle]]
    assert worker.poll() is None
