import time
from functools import partial

import numpy as np
import pytest

from benchmarks.centre import EMPTY, as_counts, simulate
from tests.rig.command import json_lines, tonewire
from tests.rig.database import ask
from tests.rig.stories import DAY, HOUR, MONDAY, crowd, customer, keep, story
from tonewire.analytics.alerts.backtest import backtest
from tonewire.analytics.alerts.counts import read_counts
from tonewire.analytics.alerts.detector import play
from tonewire.analytics.alerts.evaluator import evaluate
from tonewire.analytics.alerts.incident import read_incidents, write_incidents
from tonewire.analytics.alerts.inheritance import history
from tonewire.analytics.baseline import usual_share
from tonewire.analytics.intents import rename_intent
from tonewire.analytics.runs import finish, promote
from tonewire.analytics.settings import RuleSettings

RULES = RuleSettings()
NINE, NOON = MONDAY + 9 * HOUR, MONDAY + 12 * HOUR


def calm(start, minutes, queues=("billing", "orders", "technical")):
    return [row for queue in queues for row in crowd(start, minutes, 4, 0.1, queue)]


def billing_incident():
    """From noon, 40% of billing conversations are negative for two hours."""
    others = calm(NOON, 120, ("orders", "technical"))
    return calm(NINE, 180), others, crowd(NOON, 120, 4, 0.4, "billing"), calm(NOON + 2 * HOUR, 90)


def sent(store, start, end):
    return list(backtest(store.database, RULES, start, end, lambda *_: None))


def test_one_customer_who_sends_15_angry_turns_at_night_raises_no_alert(store):
    three = MONDAY + DAY + 3 * HOUR
    nights = [story(f"n{n}", three - n * 1800, customer("hello", 0.0), queue="billing") for n in range(1, 20)]
    keep(store, calm(NINE, 180), *nights, story("angry", three, *[customer("awful", -0.9)] * 15, queue="billing"))
    assert sent(store, three - 600, three + 600) == []


def test_volume_that_triples_at_an_unchanged_share_raises_no_alert(store):
    keep(store, crowd(NINE, 180, 10, 0.1, "billing"), crowd(NOON, 60, 30, 0.1, "billing"))
    assert sent(store, NINE, NOON + HOUR) == []


def test_two_bad_hours_are_one_incident_through_a_restart_and_none_for_their_replay(store):
    rows = billing_incident()
    keep(store, *rows)
    states = {}
    for minute in range(0, 210, 15):  # Nothing but ClickHouse carries over, so each check is as after a restart.
        evaluate(store.database, RULES, NOON + minute * 60)
        states[minute] = [incident.resolved is None for incident in read_incidents(store.database)]
    assert [states[minute] for minute in (0, 45, 75, 120, 165, 195)] == [[], [True], [True], [True], [False], [False]]
    (incident,) = read_incidents(store.database)
    assert set(incident.slices) == {("queue", "billing"), ("intent", "billing")}
    assert abs(incident.began - NOON) <= 300
    assert incident.usual == pytest.approx(0.1, abs=0.015)

    keep(store, *rows)
    for now in (NOON + 205 * 60, int(time.time())):
        evaluate(store.database, RULES, now)
    assert read_incidents(store.database) == [incident]


def test_a_backlog_that_brings_a_rise_that_is_over_pages_no_one(store):
    keep(store, *billing_incident())
    for now in (NOON + 150 * 60, NOON + DAY):
        evaluate(store.database, RULES, now)
    assert read_incidents(store.database) == []


def test_a_rise_in_the_very_first_hour_is_found_and_stays_open(store):
    keep(store, crowd(NINE, 30, 20, 0.1, "billing"), crowd(NINE + 1800, 240, 20, 0.35, "billing"))
    ((incident, event),) = sent(store, NINE, NINE + 270 * 60)
    assert (event, incident.opened - (NINE + 1800) < 600) == ("opened", True)


def test_a_new_database_does_not_take_its_first_daily_rhythm_for_a_rise():
    centre = simulate(seed=4, weeks=1)
    for start in range(0, 4 * 1440, 1800):
        since = np.arange(start + 1440)[:, None] >= start
        counts = as_counts(centre.conversations[: len(since)] * since, centre.negative[: len(since)] * since)
        assert list(play(counts, (EMPTY + start) * 60, (EMPTY + len(since)) * 60, [], RULES)) == []


def test_a_second_trouble_in_another_queue_is_a_second_incident(store):
    bad = crowd(NOON, 60, 4, 0.6, "billing"), calm(NOON, 30, ["orders"]), crowd(NOON + 1800, 30, 4, 0.6, "orders")
    keep(store, calm(NINE, 180), calm(NOON, 60, ["technical"]), *bad)
    assert [incident.slices[0][1] for incident, _ in sent(store, NOON, NOON + HOUR)] == ["billing", "orders"]


def test_a_rise_everywhere_is_one_incident(store):
    keep(store, calm(NINE, 180), *(crowd(NOON, 60, 4, 0.5, queue) for queue in ("billing", "orders", "technical")))
    assert [incident.title() for incident, _ in sent(store, NOON, NOON + HOUR)] == [
        "Negative conversations are up across the contact centre"
    ]


def test_a_level_that_lasts_a_day_becomes_the_usual_one(store):
    keep(store, crowd(NINE - DAY, 24 * 60, 1, 0.1, "billing"), crowd(NINE, 30 * 60, 1, 0.45, "billing"))
    events = [(event, incident.lasting) for incident, event in sent(store, NINE, NINE + 30 * HOUR)]
    assert events == [("opened", False), ("resolved", True)]


def test_a_feed_that_falls_silent_opens_an_incident_which_its_return_resolves(store):
    now = int(time.time()) // 60 * 60
    keep(store, calm(now - HOUR, 60))
    for minutes, expected in ((5, []), (12, [None]), (200, [None])):
        evaluate(store.database, RULES, now + minutes * 60)
        assert [incident.resolved for incident in read_incidents(store.database)] == expected
    keep(store, calm(now + 201 * 60, 1))
    evaluate(store.database, RULES, now + 202 * 60)
    assert [(found.kind, found.resolved) for found in read_incidents(store.database)] == [("silence", now + 202 * 60)]


def test_silence_pages_in_working_hours_and_not_after_closing_time(store):
    days = [crowd(NINE + day * DAY, 8 * 60, 2, 0.1, "billing") for day in range(2)]
    keep(store, *days, crowd(NINE + 2 * DAY, 3 * 60, 2, 0.1, "billing"))
    ((incident, _),) = sent(store, NINE + DAY + HOUR, NINE + 2 * DAY + 5 * HOUR)
    assert (incident.kind, incident.began) == ("silence", NOON + 2 * DAY)


def test_a_loaded_file_is_not_a_feed_that_fell_silent(store):
    now = int(time.time())
    keep(store, calm(now - 2 * HOUR, 90))
    evaluate(store.database, RULES, now)
    assert read_incidents(store.database) == []


def test_an_evaluator_that_wakes_after_being_replaced_changes_nothing(store):
    keep(store, *billing_incident()[:3])
    (stale, _), (current, _) = (sent(store, NOON + minute * 60, NOON + HOUR)[0] for minute in (0, 50))
    write_incidents(store.database, [current])
    write_incidents(store.database, [stale])
    assert read_incidents(store.database) == [current] != [stale]


def test_the_baseline_learns_the_time_of_day_and_nothing_from_an_incident_or_the_future():
    scored = np.full(14 * 24, 600.0)
    negative = scored * np.where(np.arange(14 * 24) % 24 < 12, 0.05, 0.2)
    usual = usual_share(scored, negative, 0, []).share
    assert usual[[-18, -6]] == pytest.approx([0.05, 0.2], abs=0.01)

    negative[-30:-7] = 400
    frozen = usual_share(scored, negative, 0, [((14 * 24 - 30) * HOUR, (14 * 24 - 7) * HOUR)]).share
    assert frozen == pytest.approx(usual, abs=0.03)
    assert usual_share(scored, negative, 0, []).share[-1] > 0.5
    assert usual_share(scored, negative, 0, []).share[:-29].tolist() == usual[:-29].tolist()


def test_a_backtest_shows_what_the_settings_would_have_sent_and_stores_nothing(store, store_settings):
    keep(store, *billing_incident())
    where = {"clickhouse_url": store_settings.clickhouse_url, "database": store_settings.database}
    opened, resolved = json_lines(tonewire("alerts", "backtest", **where))
    assert (opened["event"], resolved["event"], opened["id"]) == ("opened", "resolved", resolved["id"])
    assert [cause["intent"] for cause in opened["intents"]] == ["billing"]
    strict = tonewire("alerts", "backtest", "--alert-evidence", 500, **where)
    assert (strict.stdout, "0 incidents" in strict.stderr) == ("", True)
    assert read_incidents(store.database) == []


def test_a_bundle_that_finds_more_pages_no_one_and_a_true_rise_half_an_hour_later_does(store):
    swap, rise = NOON + 180, NOON + 33 * 60
    keener = partial(crowd, bundle="keener")
    shifted = keener(swap, 60, 10, 0.35, "orders"), keener(swap, 30, 10, 0.35, "billing")
    keep(store, calm(NINE, 183), *shifted, keener(rise, 30, 10, 0.8, "billing"))
    for now in range(swap, rise, 300):
        evaluate(store.database, RULES, now)
    assert read_incidents(store.database) == []
    ((incident, _),) = sent(store, NOON - HOUR, swap + HOUR)
    assert (incident.slices[0][1], rise < incident.opened < rise + 600) == ("billing", True)


def test_a_quiet_queue_is_still_watched_on_a_new_bundles_first_day(store):
    later = partial(crowd, queue="billing", bundle="next")
    keep(store, calm(NOON - 7 * HOUR, 60), later(NOON - 6 * HOUR, 360, 1, 0.1), later(NOON, 60, 1, 0.45))
    assert [event for _, event in sent(store, NOON, NOON + HOUR)] == ["opened"]


def test_a_rollback_pages_no_one_for_the_open_conversations_that_the_bad_bundle_called_negative(store):
    def straddling(number):
        lines = customer("Hello", -0.6 * (number % 2)), customer("Thanks", 0.0) | {"second": 600}
        told = partial(story, f"open-{number}", NOON + number * 5, *lines, queue="billing")
        return told(bundle="bad")[:1] + told()[1:]

    keep(store, calm(NINE, 180), *map(straddling, range(120)), calm(NOON + 600, 10))
    assert sent(store, NOON, NOON + 1200) == []


def test_a_change_of_bundle_during_an_incident_neither_ends_it_nor_hides_another(store):
    swap, rise = NOON + HOUR, NOON + 2 * HOUR
    before = calm(NINE, 180), calm(NOON, 60, ("orders", "technical")), crowd(NOON, 60, 4, 0.5, "billing")
    later = partial(crowd, bundle="next")
    after = later(swap, 90, 4, 0.5, "billing"), later(swap, 60, 10, 0.2, "orders"), later(rise, 30, 10, 0.7, "orders")
    keep(store, *before, *after)
    found = [
        (incident.slices[0][1], incident.opened > rise, event) for incident, event in sent(store, NOON, rise + 1800)
    ]
    assert found == [("billing", False, "opened"), ("orders", True, "opened")]


def test_promoting_a_run_that_finds_far_more_in_the_last_hour_pages_no_one(store):
    keep(store, calm(NINE, 240))
    database, turn = store.database, "conversation_id, conversation_key, turn_id, time"
    database.command(
        f"INSERT INTO relabel_rows ({turn}, run, bundle, sentiment) SELECT {turn}, 'r', 'keener', "
        f"if(cityHash64(turn_id) % 2, 'negative', 'neutral') FROM turn_rows WHERE time >= {NOON}"
    )
    database.command(f"INSERT INTO run_rows (run, since, until) SELECT 'r', toDateTime({NOON}), now()")
    finish(database, "r")
    promote(database, "r", lambda *_: None)
    assert ask(store, f"SELECT avg(is_negative) > 0.4 AS up FROM summaries WHERE started >= {NOON}") == [{"up": 1}]
    keep(store, calm(NOON + HOUR, 20))
    for minutes in (59, 65, 79):
        evaluate(database, RULES, NOON + minutes * 60)
    assert read_incidents(database) == []


@pytest.mark.parametrize(("given", "wanted"), [("billing", "money"), ("billing/charge", "refunds/charge")])
def test_renaming_or_moving_an_intent_neither_resolves_its_incident_nor_opens_another(store, labeller, given, wanted):
    charges = partial(crowd, queue=None, intent="billing/charge")
    others = crowd(NINE, 300, 4, 0.1, "orders"), crowd(NINE, 300, 2, 0.1, "invoices", "billing/invoice")
    keep(store, *others, charges(NINE, 180, 4, 0.1), charges(NOON, 120, 4, 0.6))
    evaluate(store.database, RULES, NOON + 1800)
    rename_intent(store.database, labeller.description, given, wanted)
    for minutes in (70, 100):
        evaluate(store.database, RULES, NOON + minutes * 60)
    (incident,) = read_incidents(store.database)
    assert (incident.resolved, incident.slices[-1]) == (None, ("intent", wanted.split("/")[0]))


@pytest.mark.parametrize(("share", "inherits"), [(0.1, True), (0.25, False), (0.02, False)])
def test_a_nightly_bundle_inherits_the_baseline_if_it_labels_like_the_last(store, share, inherits):
    days = (crowd(NINE + day * DAY, 120, 2, 0.1, "billing", bundle=f"night-{day}") for day in range(3))
    keep(store, *days, crowd(NINE + 3 * DAY, 120, 2, share, "billing", bundle="last"))
    now = NINE + 3 * DAY + 2 * HOUR
    counts = read_counts(store.database, now, now, "last")
    learnt = history(counts.hours, counts.all_bundles, [])
    assert (learnt.scored[0].sum(), learnt.young.all()) == ((960, False) if inherits else (240, True))
