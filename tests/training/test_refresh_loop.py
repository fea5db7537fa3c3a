"""From a supervisor's correction to the running worker."""

import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count, groupby
from pathlib import Path

from msgspec.structs import replace

from tests.rig.broker import wait_until
from tests.rig.bundles import with_threshold
from tests.rig.command import json_lines, tonewire, write_lines
from tests.rig.pipeline import metrics
from tests.rig.stories import agent, customer, keep, names, story, turn_id
from tests.rig.web import correct
from tonewire.analytics.bundles import read_workers
from tonewire.analytics.corrections import Verdict, record, undo
from tonewire.analytics.database import Database
from tonewire.analytics.erasure import entomb
from tonewire.analytics.promotions import live_bundle, read_promotions
from tonewire.analytics.review.turns import is_held_out
from tonewire.analytics.settings import StoreSettings
from tonewire.models.bundle import load_bundle
from tonewire.models.settings import ModelSettings
from tonewire.training.examples import every
from tonewire.training.refresh import run
from tonewire.training.refresh.gate import Decision
from tonewire.training.refresh.run import promote_unless_overruled, refresh
from tonewire.training.refresh.stored import judged_dialogues, random_sample, read_judgements, recent_traffic

UNSEEN = Path(__file__).parents[2] / "training/starter/test.jsonl"


def taught(database):
    return judged_dialogues(database, read_judgements(database, held_out=False))


def test_only_peoples_labels_are_learnt_and_none_that_are_held_out_undone_or_erased(store, labeller):
    (kept, undone, erased), (audited, spotted) = names(3), names(2, held_out=True)
    late = customer("Write to [email]", -0.6, "billing") | {"second": -30}
    lines = agent("a7"), late, customer("Again?", 0.0), customer("Bye", 0.6)
    keep(store, *(story(name, time.time() - 600, *lines) for name in (kept, undone, erased, audited, spotted)))
    for name in (kept, undone, erased, audited, spotted):
        verdicts = [Verdict(name, turn_id(name, 2), "sentiment", ("negative",))]
        record(
            store.database, labeller.description, name, "Mina", "audit" if name == audited else "transcript", verdicts
        )
    undo(store.database, undone, "Mina")
    list(entomb(store, [erased]))

    (dialogue,) = taught(store.database)
    assert [(e.turn.conversation_id, e.turn.text, e.sentiment, e.intent) for e in dialogue] == [
        (kept, "Let me see.", None, None),
        (kept, "Write to [email]", None, None),
        (kept, "Again?", "negative", None),
    ]
    assert type(dialogue[-1]).__name__ == "Spotted"
    assert [each[0].turn.conversation_id for each in random_sample(store.database)] == [audited]
    traffic = recent_traffic(store.database)
    assert {each[0].turn.conversation_id for each in traffic} == {kept, undone}
    assert not any(example.labelled() for example in every(traffic))


def test_a_refresh_forgets_the_last_correction_once_it_is_undone_and_may_go_back_to_an_earlier_bundle(
    store, monkeypatch
):
    starter, judged = load_bundle(), []
    about = replace(starter.description, sentiment=replace(starter.description.sentiment, wordings={"0": "negative"}))
    monkeypatch.setattr(run, "decide", lambda _, new, *rest: judged.append(new) or Decision("worse", "", []))
    assert refresh(store.database, replace(starter, description=about), 0)
    assert judged[0].description == starter.description

    monkeypatch.setattr(run, "promote_bundle", lambda *_, **__: None)
    steps = [
        {"number": 1, "previous": "a", "bundle": "b", "reason": "refresh"},
        {"number": 2, "previous": "b", "bundle": "c", "reason": "a person's choice"},
    ]
    store.database.insert("promotion_rows", [step | {"action": "promote"} for step in steps])
    said = [promote_unless_overruled(store.database, name, starter, ModelSettings()) for name in "ab"]
    assert said[0] == "a is live" and "not promoted" in said[1]


def test_correct_replay_refresh_gate_promote_and_roll_back_under_traffic(embedded_pipeline, labeller, tmp_path):
    pipeline, models = embedded_pipeline, ModelSettings(device="cpu")
    rows = [json.loads(line) for line in UNSEEN.read_text(encoding="utf-8").splitlines()]
    scripts = [(name, list(own)) for name, own in groupby(rows, key=lambda row: row["conversation_id"])]
    scripts = dict(each for n, each in enumerate(scripts) if is_held_out(each[0]) or n % 3 == 0)
    worker = pipeline.start_worker()
    pipeline.send(write_lines(tmp_path / "turns.jsonl", [row for script in scripts.values() for row in script]))
    pipeline.drain()
    sent, stop = [], threading.Event()

    def traffic():
        for number in count():
            turn = {"conversation_id": f"c{number % 3}", "role": "customer", "text": "Thank you, that is great."}
            sent.append(turn := turn | {"message_id": str(number)})
            yield turn["conversation_id"].encode(), turn
            if stop.wait(0.5):
                return

    def judge(origin):
        """In this centre, thanks count for nothing."""
        labels = [
            (name, turn, "sentiment", ("neutral" if level.endswith("positive") else level,))
            for name, position, turn in stored
            if is_held_out(name) == (origin == "audit") and (level := scripts[name][position].get("sentiment"))
        ]
        record(database, labeller.description, origin, "Mina", origin, [Verdict(*label) for label in labels[1:]])
        return labels[0]

    def serves(bundle):
        wait_until(lambda: [each.bundle for each in read_workers(database)] == [bundle], "the worker's report")
        later = len(stored) + len(sent) + 2
        wait_until(lambda: metrics(worker)["tonewire_records_total:turn"] >= later, "more traffic")

    stored = [tuple(row.values()) for row in pipeline.query("SELECT conversation_id, position, turn_id FROM turns")]
    storing = StoreSettings(data_dir=str(pipeline.settings["data_dir"]), database=pipeline.name)
    with closing(Database(storing)) as database, ThreadPoolExecutor(1) as pool:
        producing = pool.submit(pipeline.produce, traffic())
        try:
            starter = live_bundle(database, models)
            assert refresh(database, starter, 0) is None
            name, turn, *_ = judge("review")
            correct(worker.log().partition("dashboard at ")[2].split()[0], (name, turn, "sentiment", ["very_negative"]))
            replayed = tonewire("replay", "--bundle", with_threshold(tmp_path / "keener", 0.02), **pipeline.settings)
            assert tonewire("runs", "promote", replayed.stdout.strip(), **pipeline.settings).returncode == 0
            assert [e.sentiment for e in every(taught(database)) if e.place == turn] == ["very_negative"]

            judge("audit")
            assert json_lines(tonewire("refresh", "--promote", **pipeline.settings))
            (promotion,) = read_promotions(database)
            assert "nothing is promoted" in promote_unless_overruled(database, promotion.bundle, starter, models)
            serves(promotion.bundle)
            assert refresh(database, live_bundle(database, models), 0) is None

            assert tonewire("bundles", "rollback", **pipeline.settings).returncode == 0
            serves(starter.id)
            again = refresh(database, starter, 0).candidate
            assert "not promoted" in promote_unless_overruled(database, again, starter, models)
        finally:
            stop.set()
        producing.result()
    pipeline.drain()

    live = pipeline.query(
        "SELECT bundle, score FROM live_turns WHERE conversation_id LIKE 'c_' ORDER BY toUInt32(message_id)"
    )
    assert len(live) == len(sent)
    assert [bundle for bundle, _ in groupby(row["bundle"] for row in live)] == [
        starter.id,
        promotion.bundle,
        starter.id,
    ]
    before, after = ([row["score"] for row in live if row["bundle"] == name] for name in (starter.id, promotion.bundle))
    assert max(after) < min(before)
