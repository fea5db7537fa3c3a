import email
import email.policy
import time
from contextlib import closing
from urllib.parse import urlsplit

import pytest
import requests
from aiosmtpd.controller import Controller
from apprise.plugins import pagerduty, slack
from msgspec.structs import replace

from tests.rig.broker import free_port
from tests.rig.receiver import webhook
from tests.rig.stories import HOUR, WORDS, crowd, keep
from tonewire.analytics.alerts.courier import Courier
from tonewire.analytics.alerts.evaluator import Evaluator, evaluate
from tonewire.analytics.alerts.incident import read_incidents, write_incidents
from tonewire.analytics.alerts.receivers import apprise_receivers
from tonewire.analytics.database import Database
from tonewire.analytics.settings import RuleSettings
from tonewire.transcripts import TonewireError

QUEUE = "<!channel> <b>청구</b>\r\nBcc: x@example.test"
DASHBOARD = "https://tonewire.example.test"


@pytest.fixture
def hook(monkeypatch):
    """Also stands in for Slack and PagerDuty. A request for any other place fails before it is made."""
    send = requests.Session.send
    with webhook() as server:

        def only_here(session, request, **options):
            assert urlsplit(request.url).netloc == server.address
            return send(session, request, **options | {"proxies": {}})

        monkeypatch.setattr(requests.Session, "send", only_here)
        monkeypatch.setattr(slack.NotifySlack, "webhook_url", f"http://{server.address}")
        monkeypatch.setitem(pagerduty.PAGERDUTY_API_LOOKUP, "us", f"http://{server.address}")
        yield server


@pytest.fixture
def incident(store):
    now = int(time.time())
    angry = crowd(now - 600, 10, 5, 0.8, QUEUE, "billing/charge", "Zapay took 환불을 from Mrs Secret, I want a refund")
    keep(
        store,
        crowd(now - HOUR, 50, 5, 0.1, QUEUE, "orders"),
        crowd(now - HOUR, 60, 5, 0.1, "other", "billing/charge"),
        angry,
    )
    evaluate(store.database, RuleSettings(), now)
    (found,) = read_incidents(store.database)
    assert found.slices[0] == ("queue", QUEUE)
    return found


def courier(url):
    return Courier(*apprise_receivers([url]), lambda: WORDS, DASHBOARD, on_duty=lambda: True)


def resolve(store, incident, ago=0):
    write_incidents(store.database, [replace(incident, revision=99, resolved=int(time.time()) + 1 - ago)])


def test_a_notice_has_the_counts_the_usual_level_the_causes_examples_and_a_link(store, incident, hook):
    courier(f"json://{hook.address}/hook").deliver(store.database)
    (message,) = hook.taken
    notice = message["incident"]
    assert (notice["queue"], notice["link"]) == (QUEUE, f"{DASHBOARD}/incident?number=1")
    assert notice["negative"] >= 38 and notice["usual"] == pytest.approx(0.1, abs=0.02)
    assert f"{notice['negative']} of {notice['conversations']} conversations" in message["message"]
    assert notice["intents"][0]["intent"] == "billing/charge"
    assert {"zapay", "refund", "환불"} <= set(notice["words"])
    assert [link.partition("?")[0] for link in notice["examples"]] == [f"{DASHBOARD}/conversation"] * 3
    assert "Mrs Secret" not in str(message)


def test_a_receiver_that_was_down_gets_both_notices_in_order_and_once_even_after_a_restart(store, incident, hook):
    url, hook.down = f"json://{hook.address}/hook", True
    first = courier(url)
    assert first.deliver(store.database) < first.deliver(store.database)
    resolve(store, incident)
    first.deliver(store.database)
    assert [message["incident"]["event"] for message in hook.refused] == ["opened"] * 3

    hook.down = False
    for _ in range(2):
        courier(url).deliver(store.database)
    assert [message["incident"]["event"] for message in hook.taken] == ["opened", "resolved"]


def test_an_evaluator_that_loses_the_election_while_it_composes_leaves_the_notice_to_its_successor(
    store, incident, hook
):
    url, elected = f"json://{hook.address}/hook", [True]

    def words():
        elected.clear()
        return WORDS

    evaluator = Evaluator(RuleSettings(), 60, lambda: bool(elected), [], words, DASHBOARD)
    evaluator.take_turn(store.database)
    Courier(*apprise_receivers([url]), words, DASHBOARD, evaluator.on_duty).deliver(store.database)
    assert hook.taken == []
    courier(url).deliver(store.database)
    assert len(hook.taken) == 1


def test_a_new_receiver_hears_nothing_of_an_incident_that_was_over(store, incident, hook):
    resolve(store, incident, ago=60)
    courier(f"json://{hook.address}/hook").deliver(store.database)
    assert hook.taken == []


def test_pagerduty_is_triggered_and_resolved_under_one_key(store, incident, hook):
    paging = courier("pagerduty://routing@apikey")
    paging.deliver(store.database)
    resolve(store, incident)
    paging.deliver(store.database)
    assert [event["event_action"] for event in hook.taken] == ["trigger", "resolve"]
    assert {event["dedup_key"] for event in hook.taken} == {f"tonewire-1-{incident.opened}"}
    assert hook.taken[0]["links"] == [{"href": f"{DASHBOARD}/incident?number=1"}]


@pytest.mark.parametrize("options", ["", "?blocks=yes"])
def test_a_queues_name_stays_text_in_slack(store, incident, hook, options):
    courier(f"slack://T0000000/B0000000/{'x' * 24}{options}").deliver(store.database)
    (message,) = hook.taken
    assert "&lt;!channel&gt;" in str(message)
    assert "<!channel>" not in str(message)


def test_a_queues_name_stays_text_in_an_email(store, incident):
    class Mailbox(list):
        async def handle_DATA(self, server, session, envelope):
            self.append(envelope)
            return "250 OK"

    server = Controller(mailbox := Mailbox(), hostname="127.0.0.1", port=free_port(), server_hostname="localhost")
    server.start()
    try:
        courier(f"mailto://127.0.0.1:{server.port}?from=t@example.test&to=oncall@example.test").deliver(store.database)
    finally:
        server.stop()
    (envelope,) = mailbox
    message = email.message_from_bytes(envelope.content, policy=email.policy.default)
    assert (envelope.rcpt_tos, message["Bcc"]) == (["oncall@example.test"], None)
    assert "<b>청구</b>" in message["Subject"]
    assert "The usual share is" in message.get_body(["plain"]).get_content()
    assert message.get_body(["html"]) is None


def test_a_wrong_url_is_refused_without_repeating_its_secret():
    with pytest.raises(TonewireError, match="URL 1") as failure:
        apprise_receivers(["nosuch://s3cret@host"])
    assert "s3cret" not in str(failure.value)


def test_checks_that_cannot_run_are_announced_once_and_so_is_their_return(store, store_settings, hook):
    receivers = apprise_receivers([f"json://{hook.address}/hook"])
    evaluator = Evaluator(
        RuleSettings(), 60, lambda: True, receivers, lambda: WORDS, DASHBOARD, _last_read=time.time() - 601
    )
    with closing(Database(replace(store_settings, database="gone"))) as gone:
        for _ in range(2):
            with pytest.raises(TonewireError):
                evaluator.take_turn(gone)
    evaluator.take_turn(store.database)
    events = [(message["incident"]["kind"], message["incident"]["event"]) for message in hook.taken]
    assert events == [("unreadable", "opened"), ("unreadable", "resolved")]


def test_an_evaluator_that_is_not_elected_steps_in_only_for_missed_checks(store, incident):
    def steps_in():
        store.database.command("TRUNCATE TABLE incident_rows")
        Evaluator(RuleSettings(), 60, lambda: False, [], lambda: WORDS, DASHBOARD, _started=-60).take_turn(
            store.database
        )
        return bool(read_incidents(store.database))

    assert not steps_in()
    store.database.command("TRUNCATE TABLE mark_rows")
    assert steps_in()
