import re
import time
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from tests.rig.database import ask
from tests.rig.service import Service
from tests.rig.stories import agent, customer, keep, names, story, turn_id
from tests.rig.web import correct, export, get, write
from tonewire.analytics.dashboard.server import serve_dashboard
from tonewire.analytics.dashboard.settings import DashboardSettings
from tonewire.analytics.erasure import entomb
from tonewire.analytics.review.names import Refused, intent_path

(C,) = names(1)
ANGRY = {"conversation": C, "turn": turn_id(C), "field": "sentiment", "value": ["very_negative"]}


@pytest.fixture
def calm(store):
    keep(store, story(C, time.time() - 60, customer("Third time I am asking.", 0.0, "billing"), agent("a7")))


def level(store):
    return ask(store, "SELECT sentiment FROM turns WHERE role = 'customer'")[0]["sentiment"]


def test_a_correction_shows_in_every_figure_at_once_with_who_and_when(store, dashboard, calm):
    correct(dashboard, ANGRY.values(), (C, turn_id(C), "intent", ["Refunds > Gift card"]), name="김민지")
    assert ">100.0%</b>" in get(dashboard)
    assert [row["conversation_id"] for row in export(f"{dashboard}/at-risk")] == [C]
    assert [row["name"] for row in export(f"{dashboard}/intents")] == ["refunds/gift_card"]
    assert re.search(r"changed from <bdi>neutral</bdi>\s+by <bdi>김민지", get(f"{dashboard}/conversation?id={C}"))
    rows = ask(store, "SELECT field, said, author, written_at > now() - 60 AS lately FROM corrections ORDER BY field")
    assert [tuple(row.values()) for row in rows] == [
        ("intent", ["billing"], "김민지", 1),
        ("sentiment", ["neutral"], "김민지", 1),
    ]


def test_an_undo_brings_back_the_label_before_and_a_late_retry_changes_nothing(store, dashboard, calm):
    first = correct(dashboard, ANGRY.values())
    second = correct(dashboard, (C, turn_id(C), "sentiment", ["positive"]), name="Sam")
    correct(dashboard, ANGRY.values(), action=first)
    assert level(store) == "positive"
    assert get(f"{dashboard}/corrections").count("Replaced since") == 1
    for action, left in ((second, "very_negative"), (second, "very_negative"), (first, "neutral")):
        assert write(f"{dashboard}/undo", {"action": action}, "Lee").status == 200
        assert level(store) == left
    correct(dashboard, ANGRY.values(), action=first)
    assert (level(store), ">0.0%</b>" in get(dashboard)) == ("neutral", True)
    log = export(f"{dashboard}/corrections")
    assert [(row["author"], row["undone_by"]) for row in log] == [("Sam", "Lee"), ("Mina", "Lee")]


def test_one_field_of_an_action_can_be_undone(store, dashboard, calm):
    action = correct(dashboard, ANGRY.values(), (C, turn_id(C), "intent", []))
    write(f"{dashboard}/undo", {"action": action, "turn": turn_id(C), "field": "intent"})
    assert ask(store, "SELECT intent, negative_turns FROM summaries") == [{"intent": "billing", "negative_turns": 1}]


def test_bad_labels_are_refused_whole_with_a_reason(store, dashboard, calm):
    for fault, reason in [
        ({"value": ["furious"]}, "very_negative"),
        ({"value": []}, "very_negative"),
        ({"field": "topic"}, "field"),
        ({"field": "faq", "value": ["invented"]}, "no such FAQ entry"),
        ({"field": "intent", "value": [" / "]}, "Name the intent"),
        ({"field": "intent", "value": ["x" * 500]}, "shorter"),
        ({"field": "intent", "value": ["refunds / for jo_kim@example.com"]}, "personal data"),
        ({"field": "intent", "value": ["환불", "010-1234-5678"]}, "personal data"),
        ({"turn": turn_id(C, 1)}, "No such customer"),
        ({"turn": "'\\\0" * 40}, "No such customer"),
        ({"conversation": "other"}, "No such customer"),
    ]:
        answer = write(f"{dashboard}/correct", {"labels": [ANGRY, ANGRY | fault]})
        assert (answer.status, reason in answer.data.decode()) == (400, True), fault
    assert write(f"{dashboard}/correct", {"labels": [ANGRY], "origin": "audit"}).status == 400
    assert write(f"{dashboard}/undo", {}).status == 400
    list(entomb(store, [C]))
    assert write(f"{dashboard}/correct", {"labels": [ANGRY]}).status == 400
    assert ask(store, "SELECT * FROM correction_rows") == []


@pytest.mark.parametrize(
    ("typed", "path"),
    [
        (" Billing  >  Late Fee ", ("Billing", "late fee")),
        ("billing › new_thing", ("Billing", "new_thing")),
        (unicodedata.normalize("NFD", "포인트 / 적립 누락"), ("포인트", "적립_누락")),
        ("Password / reset 2FA", ("password", "reset_2fa")),
        ("None", ()),
    ],
)
def test_a_name_as_people_type_it_finds_the_intent_that_exists(typed, path):
    assert intent_path([typed], [("Billing", "late fee")]) == path
    with pytest.raises(Refused):
        intent_path([typed + "\u202e"], [])


def test_only_our_own_pages_can_write_and_only_under_a_name(store, dashboard, calm):
    url, body = f"{dashboard}/correct", {"labels": [ANGRY]}
    for headers in (
        {"Sec_Fetch_Site": "cross-site", "Sec_Fetch_Dest": "document"},
        {"Sec_Fetch_Site": "same-site", "Sec_Fetch_Dest": "document"},
        {"Origin": "http://other.example.test"},
        {"Origin": "null"},
        {"Host": "rebound.example.test", "Origin": "http://rebound.example.test"},
    ):
        assert write(url, body, **headers).status == 403, headers
    assert write(url, body, Content_Type="text/plain").status == 415
    assert [write(url, body, name).status for name in ("", " ", "a\0b")] == [403] * 3
    assert level(store) == "neutral"
    assert write(url, body, Origin=dashboard).status == 200


def test_where_a_proxy_names_people_a_typed_name_counts_for_nothing(store, store_settings, labeller, calm):
    settings = DashboardSettings(dashboard_port=0, dashboard_user_header="X-Forwarded-User")
    with serve_dashboard(settings, store_settings, lambda: labeller) as url:
        assert 'id="naming"' not in get(url)
        assert write(f"{url}/correct", {"labels": [ANGRY]}).status == 403
        assert write(f"{url}/correct", {"labels": [ANGRY]}, X_Forwarded_User="sam@example.test").status == 200
    assert ask(store, "SELECT author FROM corrections") == [{"author": "sam@example.test"}]


def test_a_write_during_an_outage_is_to_be_sent_again(store_settings, labeller):
    with serve_dashboard(DashboardSettings(dashboard_port=0), store_settings, lambda: labeller) as url:
        assert write(f"{url}/correct", {"labels": [ANGRY]}).status == 503


def test_twenty_reviewers_at_once_lose_nothing_while_a_worker_holds_the_database(embedded_pipeline, tmp_path):
    """Half write through the worker's own dashboard, and half through another process and the bridge."""
    pipeline, reviewers = embedded_pipeline, [f"검토자 {n}" for n in range(20)]

    def chat(name):
        return [(name.encode(), {"conversation_id": name, "role": "customer", "text": f"Order {n}"}) for n in range(10)]

    worker = pipeline.start_worker()
    pipeline.produce(chat("a") + chat("b"))
    pipeline.drain()
    turns = [tuple(row.values()) for row in pipeline.query("SELECT conversation_id, turn_id FROM turns")]
    with closing(Service(tmp_path / "dashboard.log", "dashboard", **pipeline.settings)) as guest:
        urls = re.search(r"dashboard at (\S+)", worker.log())[1], guest.dashboard()

        def work(number):
            own, shared = (*turns[number], "sentiment", ["negative"]), (*turns[0], "intent", [f"kind {number}"])
            for label in (own, shared):
                correct(urls[number % 2], label, name=reviewers[number])

        with ThreadPoolExecutor(21) as pool:
            traffic = pool.submit(pipeline.produce, [record for n in range(20) for record in chat(f"live-{n}")])
            list(pool.map(work, range(20)))
            traffic.result()
        listed = {row["conversation_id"]: row for row in export(f"{urls[1]}/conversations")}
    assert [listed[name]["negative_turns"] for name in "ab"] == ["10", "10"]
    stored = pipeline.query("SELECT author, in_force FROM corrections")
    assert (sorted(row["author"] for row in stored), sum(row["in_force"] for row in stored)) == (
        sorted(reviewers * 2),
        21,
    )
