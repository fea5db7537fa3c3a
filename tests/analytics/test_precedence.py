from concurrent.futures import ThreadPoolExecutor

from tests.rig.database import ask
from tests.rig.stories import MONDAY, customer, keep, story
from tonewire.analytics.summaries import refresh, summarise


def correct(store, position, field, value, action, **more):
    columns = "conversation_id, conversation_key, turn_id, time"
    (turn,) = ask(store, f"SELECT {columns} FROM turns WHERE position = {position}")
    store.database.insert("correction_rows", [turn | {"field": field, "value": value, "action": action} | more])


def label(store, view="turns"):
    columns = "sentiment, score, p_negative, is_negative, intent, intent_confidence, faq"
    return tuple(ask(store, f"SELECT {columns} FROM {view} WHERE position = 0")[0].values())


def test_a_correction_brings_its_own_numbers_and_a_confirmation_keeps_the_models(store):
    keep(store, story("c", MONDAY, customer("fine", 0.3, "billing")))
    said = label(store)
    correct(store, 0, "sentiment", ["positive"], "a")
    correct(store, 0, "intent", ["billing"], "a")
    assert label(store) == said
    correct(store, 0, "sentiment", ["very_negative"], "b")
    correct(store, 0, "intent", ["orders", "track"], "b")
    correct(store, 0, "faq", ["where"], "b")
    assert label(store) == ("very_negative", -1, 1, 1, ["orders", "track"], 1, "where")
    correct(store, 0, "intent", [], "c")
    correct(store, 0, "faq", [], "c")
    assert label(store)[4:] == ([], None, None)
    assert label(store, "model_turns") == label(store, "live_turns") == said


def test_an_undo_brings_back_the_correction_before_whatever_is_retried(store):
    keep(store, story("c", MONDAY, customer("fine", 0.0)))
    for value, action in (("negative", "a"), ("positive", "b"), ("negative", "a")):
        correct(store, 0, "sentiment", [value], action)
    assert label(store)[0] == "positive"
    correct(store, 0, "sentiment", ["positive"], "b", undone_by="kim", undone_at=MONDAY)
    correct(store, 0, "sentiment", ["positive"], "b")
    refresh(store.database)
    assert ask(store, "SELECT negative_turns FROM summaries") == [{"negative_turns": 1}]
    assert ask(store, "SELECT action, in_force FROM corrections ORDER BY action") == [
        {"action": "a", "in_force": 1},
        {"action": "b", "in_force": 0},
    ]


def test_twenty_corrections_at_once_all_reach_the_summary(store):
    keep(store, story("c", MONDAY, *(customer(f"turn {n}", 0.0) for n in range(20))))

    def review(position):
        correct(store, position, "sentiment", ["negative"], str(position))
        summarise(store.database, named=["c"])

    with ThreadPoolExecutor(20) as pool:
        list(pool.map(review, range(20)))
    assert ask(store, "SELECT turns, negative_turns FROM summaries") == [{"turns": 20, "negative_turns": 20}]
