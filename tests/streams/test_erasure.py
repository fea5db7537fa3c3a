import time

from tests.rig.broker import wait_until
from tests.rig.command import tonewire, write_lines
from tests.rig.database import ask, every_row, files_with, places_with, tables_with
from tests.rig.records import deliver, outcomes, records
from tonewire.analytics.deletion import TABLES
from tonewire.analytics.erasure import entomb, sweep
from tonewire.analytics.summaries import refresh
from tonewire.streams.delivery import Delivery

GONE, WORDS = "gone-Xq7", "Zebulon Quartermaine"
CHAT = [
    {"conversation_id": GONE, "role": "customer", "text": f"This is {WORDS}", "time": "2026-03-02T10:00:09Z"},
    {"conversation_id": "kept", "role": "customer", "text": "Where is my parcel?", "time": "2026-03-02T10:00:01Z"},
    {"conversation_id": GONE, "role": "agent", "text": "Hello", "time": "2026-03-02T10:00:02Z"},
]
MORE = CHAT[0] | {"time": "2026-03-02T10:01:00Z"}


def test_a_tombstone_hides_at_once_and_the_sweep_empties_every_table(delivery, store):
    for record in records([*CHAT, MORE | {"role": "Kim", "text": "Your PIN?"}]):
        deliver(delivery, [record])
        refresh(store.database)
    turn = "conversation_id, conversation_key, turn_id, time"
    store.database.command(f"INSERT INTO relabel_rows ({turn}, run) SELECT {turn}, 'r' FROM turn_rows")
    store.database.command(f"INSERT INTO correction_rows ({turn}, field) SELECT {turn}, 'faq' FROM turn_rows")
    store.database.command(f"INSERT INTO draft_rows ({turn}) SELECT {turn} FROM turn_rows")
    name = "conversation_id, conversation_key"
    store.database.command(f"INSERT INTO snapshot_rows ({name}) SELECT {name} FROM turn_rows")
    assert list(entomb(store, [GONE, "unknown"])) == [(GONE, 2, False), ("unknown", 0, False)]
    assert tables_with(store, GONE, WORDS) == {*TABLES, "history_feed"}
    assert outcomes(store) == ["erased", "turn", "erased", "rejected"]

    sweep(store.database)
    assert tables_with(store, GONE, WORDS, '"unknown"') == set()
    assert outcomes(store) == ["erased", "turn", "erased", "rejected"]
    assert ask(store, "SELECT conversation_id FROM summaries") == [{"conversation_id": "kept"}]
    assert list(entomb(store, [GONE])) == [(GONE, 0, True)]


def test_it_stays_erased_in_a_worker_that_holds_it_and_after_a_resend_or_a_reset(delivery, labeller, store):
    deliver(delivery, records(CHAT))
    list(entomb(store, [GONE]))
    sweep(store.database)
    deliver(delivery, records([MORE, *CHAT], first=3))
    deliver(Delivery(labeller, store, 10), records([*CHAT, MORE, *CHAT]))
    assert tables_with(store, GONE, WORDS) == set()
    assert outcomes(store) == ["erased", "turn", "erased", "erased", "erased", "duplicate", "erased"]


def test_rows_that_were_in_flight_are_hidden_until_the_next_sweep_deletes_them(delivery, store, monkeypatch):
    write = store.write

    def erase_first(*rows):
        list(entomb(store, [GONE]))
        sweep(store.database)
        write(*rows)

    monkeypatch.setattr(store, "write", erase_first)
    deliver(delivery, records(CHAT))
    refresh(store.database)
    assert tables_with(store, GONE) == {"turn_rows", "history_rows", "history_feed"}
    sweep(store.database)
    assert tables_with(store, GONE, WORDS) == set()
    assert outcomes(store) == ["erased", "turn", "erased"]


def test_deletion_knows_every_table_that_names_a_conversation(store):
    named = "SELECT table FROM system.columns WHERE database = currentDatabase() AND name = 'conversation_id'"
    assert {row["table"] for row in ask(store, f"{named} AND table LIKE '%rows'")} == set(TABLES)


def test_erase_clears_the_files_with_no_worker_running_and_a_second_load_brings_nothing_back(tmp_path):
    data, file = tmp_path / "data", write_lines(tmp_path / "chat.jsonl", CHAT)
    assert "has no database" in tonewire("erase", GONE, data_dir=data).stderr
    assert "stored 3 turns" in tonewire("label", file, "--store", data_dir=data).stderr
    assert files_with(data, GONE)
    assert files_with(data, WORDS)
    erased = tonewire("erase", GONE, "typo", data_dir=data)
    assert (erased.returncode, erased.stderr) == (1, "")
    assert erased.stdout.startswith(f"{GONE}: erased 2 turns\ntypo: matched nothing")
    assert files_with(data, GONE, WORDS) == []
    again = tonewire("label", file, "--store", data_dir=data)
    assert "stored 0 turns" in again.stderr
    assert "left out 1 already stored, left out 2 erased" in again.stderr


def test_erase_and_retention_work_beside_an_embedded_worker(embedded_pipeline, tmp_path):
    pipeline, now = embedded_pipeline, time.time()
    chat = [turn | {"time": now + second} for second, turn in enumerate(CHAT)]
    file = write_lines(tmp_path / "chat.jsonl", [*chat, CHAT[1] | {"conversation_id": "old", "time": now - 9e6}])
    assert "stored 4 turns" in tonewire("label", file, "--store", **pipeline.settings).stderr
    worker = pipeline.start_worker(partitions=1, retention_days=30)
    pipeline.send(file)
    pipeline.drain()
    assert files_with(tmp_path / "data", WORDS)

    erased = tonewire("erase", GONE, **pipeline.settings)
    assert (erased.returncode, erased.stdout) == (0, f"{GONE}: erased 2 turns\n"), erased.stderr
    assert files_with(tmp_path / "data", GONE, WORDS) == []
    pipeline.produce([(GONE.encode(), MORE | {"time": now + 9})])
    pipeline.drain()
    wait_until(lambda: not places_with(every_row(pipeline.query), '"old"', GONE, WORDS), "the old turn to go", 30)
    read = pipeline.query("SELECT outcome FROM records WHERE source NOT LIKE 'label/%' ORDER BY offset")
    assert [row["outcome"] for row in read] == ["duplicate", "duplicate", "duplicate", "expired", "erased"]
    assert "WARNING" not in worker.log()
