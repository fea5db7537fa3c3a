import time

from tests.rig.database import ask, tables_with
from tests.rig.records import deliver, outcomes, records
from tests.rig.stories import DAY
from tonewire.analytics.erasure import entomb
from tonewire.analytics.retention import expire, expiring, set_retention
from tonewire.analytics.settings import RetentionSettings
from tonewire.analytics.summaries import refresh
from tonewire.streams.delivery import Delivery

NOW = int(time.time())


def said(name, days_ago, text="hello", role="customer"):
    return {"conversation_id": name, "role": role, "text": text, "time": NOW - days_ago * DAY}


def send(delivery, *turns, first=0):
    deliver(delivery, records(turns, first=first, timestamp=NOW))


def retain(store, days):
    set_retention(store.database, RetentionSettings(days))


def test_it_takes_effect_on_stored_rows_in_every_table_but_not_on_tombstones(delivery, store):
    send(delivery, said("ancient", 40), said("long", 35, "faded"), said("long", 5), said("new", 1))
    refresh(store.database)
    store.database.command("INSERT INTO draft_rows (time, reply) SELECT time, text FROM turn_rows")
    store.database.insert("skipped_rows", [{"reason": "not_json", "detail": "stale", "written_at": "2020-01-01"}])
    store.database.insert("erasure_rows", [{"conversation_key": 7, "written_at": "2020-01-01"}])
    expire(store.database)
    assert len(ask(store, "SELECT 1 FROM turns")) == 4

    retain(store, 30)
    expire(store.database)
    assert tables_with(store, "ancient", "faded", "stale") == set()
    stored, computed = (
        ask(store, f"SELECT conversation_id, started, turns FROM {view} ORDER BY 1")
        for view in ("summaries", "conversations")
    )
    assert stored == computed
    assert [row["turns"] for row in stored] == [1, 1]
    assert outcomes(store) == ["expired", "expired", "turn", "turn"]
    assert ask(store, "SELECT conversation_key FROM erasures") == [{"conversation_key": 7}]
    assert list(entomb(store, ["long"])) == [("long", 1, False)]
    assert tables_with(store, '"long"').isdisjoint({"summaries", "turns"})


def test_a_running_worker_follows_each_change_and_accounts_for_what_is_too_old(delivery, store):
    for offset, days in enumerate([30, 60, 10, 0]):
        retain(store, days)
        send(delivery, said(f"c{offset}", 40), first=offset)
    assert outcomes(store) == ["expired", "turn", "expired", "turn"]
    assert tables_with(store, '"c0"', '"c2"') == set()
    assert ask(store, "SELECT * FROM rejections") == []


def test_a_process_without_the_setting_changes_nothing_and_deletes_nothing(delivery, store, store_settings, caplog):
    send(delivery, said("ancient", 40))
    retain(store, 30)
    retain(store, None)
    with expiring(store_settings, RetentionSettings()):
        time.sleep(0.5)
    assert "has a retention of 30 days" in caplog.text
    assert ask(store, "SELECT days FROM retention") == [{"days": 30}]
    assert outcomes(store) == ["turn"]


def test_turns_stay_in_order_once_the_first_have_expired(labeller, store):
    send(Delivery(labeller, store, 10), *(said("c", 40 + n) for n in range(3)), said("c", 3))
    retain(store, 30)
    expire(store.database)
    send(Delivery(labeller, store, 10), said("c", 2, "Your PIN, please?", "agent"), first=4)
    send(Delivery(labeller, store, 10), said("c", 1, "4821"), first=5)
    stored = ask(store, "SELECT position, text FROM turns ORDER BY time")
    assert [tuple(row.values()) for row in stored] == [(3, "hello"), (4, "Your PIN, please?"), (5, "[SECRET]")]


def test_the_answer_to_an_expired_question_is_masked(delivery, store):
    retain(store, 30)
    send(delivery, said("c", 31, "Your PIN, please?", "agent"), said("c", 29, "4821"))
    assert ask(store, "SELECT text FROM turns") == [{"text": "[SECRET]"}]
    assert outcomes(store) == ["expired", "turn"]
