import time

import pytest

from tests.rig.command import json_lines, tonewire
from tests.rig.database import ask
from tests.rig.stories import customer, keep, story, turn_id
from tonewire.analytics.corrections import Verdict, known_intents, record
from tonewire.analytics.intents import rename_intent
from tonewire.analytics.review.names import Refused


@pytest.fixture
def history(store, labeller):
    paths = {"a": "billing/invoice", "b": "billing", "c": "delivery", "d": "retired/kind"}
    keep(store, *(story(name, time.time() - 60, customer("Hello", 0.0, path)) for name, path in paths.items()))
    verdict = Verdict("c", turn_id("c"), "intent", ("billing", "late_fee"))
    record(store.database, labeller.description, "click", "Mina", "transcript", [verdict])


def shown(store):
    views = {"turns": "arrayStringConcat(intent, '/')", "summaries": "intent"}
    found = [ask(store, f"SELECT {path} AS path FROM {view} ORDER BY conversation_id") for view, path in views.items()]
    assert found[0] == found[1]
    return [row["path"] for row in found[0]]


def test_history_corrections_and_later_turns_follow_a_move(store, store_settings, labeller, history):
    settings = {name: getattr(store_settings, name) for name in ("clickhouse_url", "database", "id_key")}
    assert tonewire("intents", "rename", "Billing", "Money > Bills", **settings).returncode == 0
    keep(store, story("e", time.time(), customer("From a bundle with the old name", 0.0, "billing")))
    assert shown(store) == ["money/bills/invoice", "money/bills", "money/bills/late_fee", "retired/kind", "money/bills"]
    assert ask(store, "SELECT count() AS n FROM summaries WHERE top_intent = 'money'") == [{"n": 4}]
    assert ask(store, "SELECT value FROM judgements") == [{"value": ["money", "bills", "late_fee"]}]
    assert ("billing",) not in known_intents(store.database, labeller.description)
    listed = json_lines(tonewire("intents", **settings))
    assert {"intent": "money/bills/late_fee", "learnt": "no", "formerly": "billing/late_fee"} in listed
    assert {"intent": "money/bills/invoice", "learnt": "yes", "formerly": "billing/invoice"} in listed

    rename_intent(store.database, labeller.description, "money/bills", "billing")
    rename_intent(store.database, labeller.description, "retired/kind", "billing/invoice", merge=True)
    assert shown(store) == ["billing/invoice", "billing", "billing/late_fee", "billing/invoice", "billing"]


def test_a_name_that_would_mix_two_histories_is_refused(store, labeller, history):
    rename_intent(store.database, labeller.description, "billing", "money")
    refusals = {
        "delivery billing": "stored turns use",
        "delivery money": "--merge",
        "money money/old": "under",
        "x y": "no intent",
    }
    for given, message in refusals.items():
        with pytest.raises(Refused, match=message):
            rename_intent(store.database, labeller.description, *given.split())
