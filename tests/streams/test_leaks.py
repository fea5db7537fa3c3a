"""Personal data in an id, after a question that was lost, and in all that is shown or sent."""

import json
import time
from urllib.parse import quote

import msgspec
import pytest

from tests.rig.database import ask, places_with, tables_with
from tests.rig.records import deliver, outcomes, records
from tests.rig.stories import HOUR, WORDS, crowd, keep
from tests.rig.web import get, request
from tonewire.analytics.alerts.evaluator import evaluate
from tonewire.analytics.alerts.incident import read_incidents
from tonewire.analytics.alerts.notice import compose
from tonewire.analytics.dashboard.pages import PAGES
from tonewire.analytics.erasure import entomb, sweep
from tonewire.analytics.settings import RuleSettings
from tonewire.analytics.summaries import refresh
from tonewire.streams.delivery import Delivery

PHONE = "+14155552671"


def turn(role, text, **fields):
    return {"conversation_id": "c", "role": role, "text": text} | fields


def test_a_phone_number_as_an_id_is_stored_under_a_pseudonym_that_everything_follows(labeller, store, dashboard):
    chat = [
        turn(role, text, conversation_id=PHONE[1:], message_id=f"{PHONE[1:]}_{role}", attributes={"wa": PHONE[1:]})
        for role, text in [("agent", "Your PIN?"), ("customer", "4821")]
    ]
    for record in records([*chat, *chat, turn("customer", "hello", conversation_id=PHONE)]):
        deliver(Delivery(labeller, store, 10), [record])
    refresh(store.database)
    assert outcomes(store) == ["turn", "turn", "duplicate", "duplicate", "turn"]
    assert tables_with(store, PHONE[2:], '"4821"') == set()

    names = [row["conversation_id"] for row in ask(store, "SELECT conversation_id FROM turns ORDER BY offset")]
    for typed, name in [(PHONE[1:], names[0]), (PHONE, names[2]), (quote(PHONE), names[2])]:
        assert request(f"{dashboard}/conversation?id={typed}").headers["Location"] == f"/conversation?id={name}"
    assert "[SECRET]" in get(f"{dashboard}/conversation?id={names[0]}")

    assert list(entomb(store, [PHONE[1:], names[2]])) == [(names[0], 2, False), (names[2], 1, False)]
    sweep(store.database)
    deliver(Delivery(labeller, store, 10), records([*chat, turn("customer", "hi", conversation_id=PHONE)], first=5))
    assert outcomes(store)[5:] == ["erased"] * 3
    assert tables_with(store, *names) == set()


@pytest.mark.parametrize("fault", [{"role": "Kim"}, {"time": "03/04/2026 10:00"}, {"attributes": "odd"}])
def test_the_answer_to_an_unreadable_question_is_masked_with_or_without_a_crash(fault, labeller, store):
    chat = [turn("customer", "Hi"), turn("agent", "Mr Fox, your PIN?") | fault, turn("customer", "4821")]
    steady, crashing = ([line | {"conversation_id": name} for line in chat] for name in "ab")
    deliver(Delivery(labeller, store, 10), records(steady))
    log = records(crashing, first=3)
    for batch in (log[:1], log[1:2], log[1:2], log[2:], log):
        deliver(Delivery(labeller, store, 10), batch)
    deliver(Delivery(labeller, store, 10), records([{"conversation_id": "c", "messages": chat}], first=6))

    assert outcomes(store) == ["turn", "rejected", "turn"] * 2 + ["rejected"]
    stored = ask(store, "SELECT text, position, score, topic FROM turns ORDER BY conversation_id, position")
    assert [row["text"] for row in stored[:2]] == ["Hi", "[SECRET]"]
    assert stored[:2] == stored[2:4] == stored[4:]
    assert tables_with(store, '"4821"', "Fox") == set()


@pytest.mark.parametrize(
    "broken",
    [
        b'{"conversation_id": "c", "role": "agent", "text": "Your "secret" PIN, please?", "time": 1780000000}',
        b'{"conversation_id": "c", "role": "agent", "text": "Thanks.\nYour PIN, please?"}',
        b'{"conversation_id": "c", "role": "agent", "text": "Your PIN, please?", "queue": "bil',
        b'{"conversation_id": "c", customer: "Mr Fox", "text": "Your PIN, please?"}',
        b"{'Chat ID': 'c', 'speaker': 'agent', 'message': \"What's your PIN?\"}",
        '{"conversation_id": "c", "role": "agent", "text": "Zoë, your PIN?"}'.encode("latin-1"),
        json.dumps(turn("agent", "비밀번호 네 자리를 알려 주세요.")).encode()[:-1],
    ],
)
def test_the_answer_to_a_question_in_broken_json_is_masked(broken, labeller, store):
    log = records([turn("customer", "Hi"), {}, turn("customer", "4821")])
    log[1] = msgspec.structs.replace(log[1], value=broken)
    for record in log:
        deliver(Delivery(labeller, store, 10), [record])
    assert outcomes(store) == ["turn", "rejected", "turn"]
    assert [row["text"] for row in ask(store, "SELECT text FROM turns ORDER BY position")] == ["Hi", "[SECRET]"]
    assert tables_with(store, "Fox") == set()


def test_no_notice_page_or_export_holds_a_raw_value(delivery, store, dashboard, labeller):
    now, card, email = int(time.time()), "4539 1488 0343 6467", "bluefox@example.com"
    keep(store, crowd(now - HOUR, 50, 5, 0.05, "billing", bundle=labeller.bundle))
    lines = [
        ("customer", f"This is terrible, I am furious! Zapay charged {card} twice. Useless. Write to {email}."),
        ("agent", "What is your password?"),
        ("customer", "tulipgarden77"),
    ]
    fields = {"queue": "billing", "channel": f"sms {PHONE}", "agent_id": PHONE, "attributes": {"card": card}}
    chats = [
        turn(role, text, conversation_id=f"+1415555{2600 + n}", time=now - 500 + 10 * n + second, **fields)
        for n in range(40)
        for second, (role, text) in enumerate(lines)
    ]
    delivered, _ = deliver(delivery, records(chats, timestamp=now))
    evaluate(store.database, RuleSettings(), now)

    (incident,) = read_incidents(store.database)
    notice = compose(store.database, WORDS, incident, "opened", dashboard)
    shown = [("notice", notice.body() + msgspec.json.encode(notice).decode())]
    query = f"?number=1&id={delivered[0].labelled.turn.conversation_id}"
    shown += [(path + form, get(dashboard + path + query + form)) for path in PAGES for form in ("", "&format=csv")]
    assert {"notice", "/at-risk", "/conversations&format=csv"} <= {place for place, _ in places_with(shown, "anon-")}
    assert {"/incident", "/conversation&format=csv"} <= {place for place, _ in places_with(shown, "Zapay")}
    # Long enough that no chart's figure holds one by chance.
    assert places_with(shown, "1488 0343", "45391488", "0343 6467", "41555526", "bluefox", "tulipgarden") == []
