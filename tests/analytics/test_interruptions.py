"""Breaks, closing times and outages, which must neither page anyone nor end an incident."""

import threading
import time
from contextlib import closing
from datetime import UTC, datetime

import numpy as np
from apprise import Apprise
from playwright.sync_api import expect

from tests.rig.receiver import webhook
from tests.rig.stories import DAY, HOUR, MONDAY, WORDS, crowd, customer, keep, story
from tonewire.analytics.alerts.backtest import backtest
from tonewire.analytics.alerts.counts import Counts, Series
from tonewire.analytics.alerts.detector import play
from tonewire.analytics.alerts.evaluator import Evaluator, evaluate
from tonewire.analytics.alerts.incident import read_incidents
from tonewire.analytics.alerts.notice import Notice
from tonewire.analytics.alerts.receivers import apprise_receivers
from tonewire.analytics.marks import SECOND, set_mark
from tonewire.analytics.settings import RuleSettings
from tonewire.analytics.store import turn_row

RULES = RuleSettings()
NINE, LUNCH = MONDAY + 9 * HOUR, MONDAY + 12 * HOUR + 1800


def test_a_lunch_break_on_the_half_hour_is_a_silence_only_once_it_overruns(store):
    mornings = [crowd(NINE + day * DAY, 210, 2, 0.1, "billing") for day in range(2)]
    keep(store, *mornings, crowd(LUNCH + HOUR, 180, 2, 0.1, "billing"))
    ((incident, _),) = backtest(store.database, RULES, LUNCH + DAY, LUNCH + DAY + 80 * 60, lambda *_: None)
    assert (incident.kind, (incident.opened - incident.began) // 60) == ("silence", 71)


def test_a_trouble_that_spans_a_weekend_is_one_incident_which_resolves_when_it_ends(store):
    reopening = NINE + 3 * DAY
    before = crowd(NINE, 180, 2, 0.1, "billing"), crowd(NINE + 3 * HOUR, 60, 2, 0.4, "billing")
    keep(store, *before, crowd(reopening, 120, 2, 0.4, "billing"), crowd(reopening + 2 * HOUR, 90, 2, 0.1, "billing"))
    rules, end = RuleSettings(silence_minutes=0), reopening + 210 * 60
    (_, opened), (incident, resolved) = backtest(store.database, rules, NINE + 3 * HOUR, end, lambda *_: None)
    assert (opened, resolved, incident.lasting) == ("opened", "resolved", False)
    assert incident.resolved > reopening + 2 * HOUR


def test_a_rise_that_crosses_the_hour_before_it_is_found_does_not_raise_its_own_usual_share(store):
    start = NINE + HOUR - 360
    keep(store, crowd(start - 3000, 50, 5, 0.1, "billing"), crowd(start, 10, 5, 0.8, "billing"))
    evaluate(store.database, RULES, start + 600)
    assert [round(incident.usual, 2) for incident in read_incidents(store.database)] == [0.1]


def test_workers_get_time_to_catch_up_after_an_outage_before_the_feed_counts_as_silent(store, monkeypatch):
    def check_after_a_restart():
        Evaluator(RULES, 60, lambda: True, [], lambda: WORDS, "").take_turn(store.database)
        return [incident.kind for incident in read_incidents(store.database)]

    outage = int(time.time()) - 12 * 60
    live = crowd(outage - HOUR, 60, 4, 0.1, "billing")
    store.database.insert("turn_rows", [turn_row(row) | {"written_at": row.received} for row in live])
    set_mark(store.database, "alerts", outage * SECOND)
    assert check_after_a_restart() == check_after_a_restart() == []
    monkeypatch.setattr("tonewire.analytics.alerts.evaluator._CATCH_UP_SECONDS", 0)
    assert check_after_a_restart() == ["silence"]


def test_two_notices_sent_to_one_receiver_at_once_both_arrive(monkeypatch):
    notify, now = Apprise.notify, datetime.now(UTC)
    monkeypatch.setattr(Apprise, "notify", lambda *given, **named: time.sleep(0.2) or notify(*given, **named))
    fields = dict.fromkeys(("kind", "title", "summary", "link"), "x") | {"event": "opened", "began": now, "opened": now}
    with webhook() as hook:
        (receiver,) = apprise_receivers([f"json://{hook.address}/hook"])
        threads = [threading.Thread(target=receiver.send, args=[Notice(id=name, **fields)]) for name in "ab"]
        for step in (threading.Thread.start, threading.Thread.join):
            list(map(step, threads))
    assert sorted(message["incident"]["id"] for message in hook.taken) == ["a", "b"]


def test_a_wall_screen_outlives_a_forgotten_selection_and_a_proxys_error_page(store, dashboard, browser):
    keep(store, story("first", time.time() - 20, customer("Awful", -0.8)))
    with closing(browser.new_context(timezone_id="UTC")) as context:
        page = context.new_page()
        page.clock.install()
        page.goto(f"{dashboard}/at-risk")
        page.dblclick("h2", position={"x": 30, "y": 8})
        assert page.evaluate("() => !getSelection().isCollapsed")
        keep(store, story("second", time.time() - 10, customer("Dreadful", -0.8)))
        page.clock.fast_forward(61_000)
        expect(page.locator("a.row")).to_have_count(2, timeout=15_000)

        page.goto(f"{dashboard}/incidents")
        page.route("**/incidents", lambda route: route.fulfill(content_type="text/html", body="Back soon"))
        page.clock.fast_forward(11_000)
        expect(page.get_by_role("alert")).to_contain_text("Not up to date", timeout=15_000)
        expect(page.locator(".empty")).to_contain_text("No incidents")


def test_a_thin_backlog_with_a_rise_that_ended_half_an_hour_ago_pages_no_one():
    end = 24 * 32 * 60
    shares = np.full(end, 0.1)
    shares[-300:-180] = 0.4
    for chance in map(np.random.default_rng, range(15)):
        started = chance.poisson(1, (1, end))
        minutes = [counts.astype(float) for counts in (started, started, chance.binomial(started, shares))]
        hours = [counts.reshape(1, -1, 60).sum(axis=2) for counts in minutes]
        counts = Counts([("", "")], Series(0, *minutes), Series(0, *hours), Series(0, *hours), lambda *_: 1.0, False)
        assert not list(play(counts, (end - 150) * 60, (end - 30) * 60, [], RuleSettings()))
