import random
import time

import pytest

from tests.rig.database import ask
from tests.rig.stories import DAY, MONDAY, agent, bot, customer, keep, story
from tonewire.analytics.marks import SECOND
from tonewire.analytics.store import turn_row
from tonewire.analytics.summaries import refresh, summarise
from tonewire.transcripts import Turn

SHARED = "conversation_id, started, ended, turns, negative_turns, end_score, trend, at_risk, intent, stint_agents"


def stored_equals_computed(store):
    stored, computed = (
        ask(store, f"SELECT {SHARED} FROM {view} ORDER BY 1") for view in ("summaries", "conversations")
    )
    assert stored == computed
    return stored


def test_summaries_follow_late_and_repeated_turns_in_any_order(store):
    store.database.command("SYSTEM STOP MERGES summary_rows")
    seeded, rows = random.Random(0), []
    for number in range(20):
        lines = [seeded.choice([customer("hm", seeded.uniform(-1, 1)), agent("a"), bot("b")]) for _ in range(6)]
        rows += story(f"c{number}", MONDAY, *(line | {"second": seeded.uniform(-9, 9) * DAY} for line in lines))
    seeded.shuffle(rows)
    for start in range(0, len(rows), 30):
        keep(store, rows[start : start + 45])
        stored_equals_computed(store)
    assert sum(row["turns"] for row in stored_equals_computed(store)) == 120


def test_a_relabelled_or_removed_turn_is_reflected_when_its_conversation_is_summarised_again(store):
    keep(store, story("c", MONDAY, customer("first", -0.5), customer("second", 0.0), customer("third", 0.0)))
    (_, relabelled) = story("c", MONDAY, customer("first", -0.5), customer("second", -0.9))
    store.database.insert("turn_rows", [turn_row(relabelled) | {"precedence": 2**64 - 1}])
    refresh(store.database)
    assert stored_equals_computed(store)[0]["negative_turns"] == 2

    store.database.command("DELETE FROM turn_rows WHERE position = 0")
    summarise(store.database, 0, int(time.time() + 1) * SECOND)
    assert [(row["turns"], row["started"][11:19]) for row in stored_equals_computed(store)] == [(2, "00:00:05")]


def test_an_insert_that_took_minutes_is_found_by_the_second_pass(store, monkeypatch):
    keep(store, story("quick", MONDAY, customer("hello", 0.0)))
    (slow,) = story("slow", MONDAY, customer("hello", 0.0))
    store.database.insert("turn_rows", [turn_row(slow) | {"written_at": str(int(time.time()) - 120)}])
    monkeypatch.setattr("tonewire.analytics.summaries._SLOWEST_INSERT", 60 * SECOND)  # As if nine minutes went by.
    refresh(store.database)
    assert len(stored_equals_computed(store)) == 2


def test_yes_and_thanks_do_not_replace_the_intent_and_a_vague_one_is_refined(store):
    lines = [customer("my bill", 0, "billing"), customer("twice", 0, "billing/charge"), customer("yes", 0)]
    keep(store, story("c", MONDAY, *lines, customer("also", 0, "orders/track"), customer("thanks", 0.5)))
    assert ask(store, "SELECT intent, top_intent FROM summaries") == [
        {"intent": "billing/charge", "top_intent": "billing"}
    ]


def test_the_anger_counts_against_the_bot_and_the_recovery_for_the_agent(store, labeller):
    lines = [customer("I need to change my delivery address.", 0), *[bot("helper")] * 3]
    lines += [customer("useless, get me a human", 0), agent("a7", "I've changed it."), customer("perfect, thanks", 0)]
    labels = labeller.stream(Turn("c", line["role"], line["text"]) for line in lines)
    keep(
        store,
        story("c", MONDAY, *(line | {"score": each.label.score} for line, each in zip(lines, labels, strict=True))),
    )
    first, second = ask(store, "SELECT role, agent_id, entry_score, exit_score, change FROM stints ORDER BY role DESC")
    assert (first["agent_id"], second["agent_id"]) == ("helper", "a7")
    assert first["change"] < -0.25 < 0.25 < second["change"]
    assert second["entry_score"] == first["exit_score"]


@pytest.mark.parametrize(
    ("lines", "stints"),
    [
        ([agent("a"), customer("angry", -0.75), agent("a"), customer("ok", 0.25)], [("a", -0.75, 0.25)]),
        ([agent("a"), customer("angry", -0.75), agent("b")], [("a", -0.75, None), ("b", -0.75, None)]),
        (
            [customer("hi", 0.5), agent("a"), agent(None, role="system"), customer("?", None), agent("a")],
            [("a", 0.5, None)],
        ),
        ([customer("alone", -0.5)], []),
    ],
    ids=["greeting", "passed on", "system and unscored turns", "no handler"],
)
def test_nobody_is_credited_with_a_mood_that_they_only_found(store, lines, stints):
    keep(store, story("c", MONDAY, *lines))
    found = ask(store, "SELECT agent_id, entry_score, exit_score FROM stints ORDER BY agent_id")
    assert [tuple(row.values()) for row in found] == stints


def test_a_turn_that_lands_in_the_middle_of_a_refresh_does_not_hide_its_conversation(store, monkeypatch):
    first, second = story("c", MONDAY, customer("x", -0.5), customer("y", -0.5))
    keep(store, [first])
    now, command = int(time.time() * 1e6), store.database.command

    def interrupted(sql, **parameters):
        if "withdrawn)" in sql:
            store.database.insert("turn_rows", [turn_row(second) | {"written_at": f"{now / 1e6 + 0.001:.6f}"}])
        command(sql, **parameters)

    monkeypatch.setattr(store.database, "command", interrupted)
    summarise(store.database, now, now + 2000)
    assert ask(store, "SELECT conversation_id FROM summaries") == [{"conversation_id": "c"}]
