import base64
import time
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from msgspec.structs import replace

from tests.rig.command import tonewire
from tests.rig.service import Service
from tests.rig.stories import DAY, HOUR, MONDAY, agent, crowd, customer, keep, story
from tests.rig.web import export, get, request
from tonewire.analytics.alerts.evaluator import evaluate
from tonewire.analytics.alerts.incident import read_incidents
from tonewire.analytics.dashboard.pages import PAGES
from tonewire.analytics.dashboard.server import serve_dashboard
from tonewire.analytics.dashboard.settings import DashboardSettings
from tonewire.analytics.settings import RuleSettings

ANY_PORT = DashboardSettings(dashboard_port=0)


def test_unscored_conversations_lower_coverage_and_never_the_negative_share(store, dashboard):
    scores = [-0.5, 0.0, 0.0, 0.5, None]
    keep(store, *(story(f"c{n}", time.time() - 60, *[customer("hi", score)] * 3) for n, score in enumerate(scores)))
    page = get(dashboard)
    assert all(figure in page for figure in ("<b>5</b>", ">25.0%</b>", "<b>80.0%</b>", "Alerts are not running"))


@pytest.mark.parametrize(
    ("query", "found"),
    [
        ("intent=billing", "ab"),
        ("intent=billing/pay", "a"),
        ("intent=bill", ""),
        ("queue=청구&language=ko", "b"),
        ("channel=voice", "c"),
        ("mood=negative", "a"),
        ("role=agent&agent=7", "c"),
        ("from=2026-03-02T00:01Z&to=2026-03-02T00:02Z", "b"),
    ],
)
def test_each_filter_selects_what_it_names(store, dashboard, query, found):
    keep(
        store,
        story("a", MONDAY, customer("x", -0.5, "billing/pay"), queue="청구", language="en"),
        story("b", MONDAY + 60, customer("x", 0, "billing"), queue="청구", language="ko"),
        story("c", MONDAY + 120, customer("x", 0, "billings"), agent("7"), channel="voice"),
    )
    assert "".join(row["conversation_id"] for row in export(f"{dashboard}/conversations?{query}")) == found


@pytest.mark.parametrize(
    ("zone", "hours"), [("America%2FNew_York", 23), ("Asia%2FKathmandu", 24), ("..%2Fnowhere", 24)]
)
def test_a_day_runs_from_the_viewers_midnight_even_when_the_clocks_change(store, dashboard, zone, hours):
    keep(store, *(story(f"c{n}", MONDAY + 5 * DAY + n * HOUR, customer("hi", 0)) for n in range(72)))
    days = export(f"{dashboard}/?from=2026-02-01&to=2026-04-01", Cookie=f"tonewire_zone={zone}")
    assert {day["start"][11:19] for day in days} == {"00:00:00"}
    assert [int(day["conversations"]) for day in days if day["start"].startswith("2026-03-08")] == [hours]
    assert sum(int(day["conversations"]) for day in days) == 72


def test_the_band_is_the_alerts_baseline_and_does_not_follow_an_incident(store, dashboard):
    rise = MONDAY + 6 * HOUR
    keep(store, crowd(MONDAY, 360, 4, 0.1, "billing"), crowd(rise, 180, 4, 0.6, "billing"))
    evaluate(store.database, RuleSettings(), rise + 900)
    points = export(f"{dashboard}/?from=2026-03-02T06:00Z&to=2026-03-02T09:00Z")
    assert float(points[0]["usual_share"]) == pytest.approx(read_incidents(store.database)[0].usual, abs=0.002)
    assert all(float(point["usual_share"]) < 0.11 < float(point["usual_high"]) < 0.5 for point in points)


def test_whoever_inherits_angry_customers_is_not_ranked_last(store, dashboard):
    handled = {"rescuer": (-0.9, -0.3), "struggler": (-0.9, -0.8), "coaster": (0.5, 0.5), "spoiler": (0.5, 0.3)}
    talks = [
        story(f"{name}{n}", MONDAY, customer("x", entry), agent(name), customer("y", leaving))
        for name, (entry, leaving) in handled.items()
        for n in range(20)
    ]
    keep(store, *talks, story("once", MONDAY, customer("x", 0), agent("lucky"), customer("y", 1)))
    rows = export(f"{dashboard}/agents")
    assert [(row["agent_id"], row["measured"]) for row in rows] == [
        *((name, "20") for name in ("rescuer", "coaster", "spoiler", "struggler")),
        ("lucky", "1"),
    ]
    assert [float(row["lift"]) for row in rows[:4]] == [0.25, 0.1, -0.1, -0.25]


def test_old_data_is_shown_by_default_and_an_empty_range_says_where_it_is(store, dashboard):
    assert "No conversations yet" in get(dashboard)
    keep(store, crowd(MONDAY, 10, 3, 0.1, "billing"))
    assert "so this shows the latest data" in get(dashboard)
    assert "<b>30</b>" in get(dashboard)
    assert "run from 2 Mar" in get(f"{dashboard}/?range=24h")


def test_every_page_and_export_works_with_no_data_and_with_bare_turns(store, dashboard):
    for rows in ([], story("c", time.time() - 60, customer("", None)), story("d", time.time() - 50, agent(None))):
        keep(store, rows)
        for path in PAGES.keys() - {"/conversation", "/incident"}:
            assert "</html>" in get(f"{dashboard}{path}")
            export(f"{dashboard}{path}")
    assert "not scored" in get(f"{dashboard}/conversation?id=c")


def test_a_list_is_paged_and_its_export_is_whole(store, dashboard):
    keep(store, *(story(f"c{n:03}", MONDAY, customer("hi", 0)) for n in range(120)))
    assert [get(f"{dashboard}/conversations?page={n}").count('class="said"') for n in (1, 2, 3, 4)] == [50, 50, 20, 0]
    assert len(export(f"{dashboard}/conversations")) == 120


def test_a_wrong_address_is_explained(dashboard):
    for query in (
        "range=2h",
        "range=custom",
        "from=yesterday",
        "from=0001-01-01",
        "from=2026-03-02&to=2026-03-01",
        "page=-1",
    ):
        assert request(f"{dashboard}/conversations?{query}").status == 400, query
    for path in ("/nowhere", "/conversation?id=none%00'%5C", "/incident?number=7"):
        assert request(dashboard + path).status == 404, path


def test_a_missing_database_is_a_page_that_says_what_to_do(store_settings, labeller):
    with serve_dashboard(ANY_PORT, store_settings, lambda: labeller) as url:
        answer = request(url)
    assert (answer.status, "tonewire worker" in answer.data.decode()) == (503, True)


def test_other_sites_can_link_to_it_and_nothing_more(dashboard):
    assert request(dashboard, Host="rebound.example.test").status == 403
    assert request(dashboard, Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="script").status == 403
    assert request(dashboard, "POST").status == 405
    linked = request(dashboard, Sec_Fetch_Site="cross-site", Sec_Fetch_Dest="document")
    assert (linked.status, "default-src 'none'" in linked.headers["Content-Security-Policy"]) == (200, True)
    assert "Access-Control-Allow-Origin" not in linked.headers


def test_a_password_guards_every_page_and_export(store, store_settings, labeller):
    def basic(password):
        return "Basic " + base64.b64encode(f"anyone:{password}".encode()).decode()

    with serve_dashboard(
        replace(ANY_PORT, dashboard_password="열려라 참깨 open sesame"), store_settings, lambda: labeller
    ) as url:
        for given in ("", "Basic !", basic("wrong")):
            assert request(f"{url}/conversations?format=csv", Authorization=given).status == 401
        get(url, Authorization=basic("열려라 참깨 open sesame"), Host="tonewire.example.test")


def test_the_command_refuses_another_address_without_a_password_and_a_port_in_use(tmp_path):
    refused = tonewire("dashboard", "--dashboard-host", "0.0.0.0", data_dir=tmp_path, dashboard_port=0)
    assert (refused.returncode, "needs a password" in refused.stderr) == (1, True)
    with closing(Service(tmp_path / "log", "dashboard", data_dir=tmp_path, dashboard_port=0)) as first:
        address = urlsplit(first.dashboard())
        second = tonewire("dashboard", data_dir=tmp_path, dashboard_port=address.port)
        assert (address.hostname, second.returncode, "--dashboard-port" in second.stderr) == ("127.0.0.1", 1, True)
        assert first.stop() == 0
