import copy
import csv
import json
import re
import time
from contextlib import ExitStack, closing
from urllib.parse import urlencode

import pytest
from msgspec.structs import replace
from playwright.sync_api import expect

from tests.rig.database import ask
from tests.rig.stories import HOUR, MONDAY, agent, asking, bot, crowd, customer, keep, names, story, suggest, turn_id
from tests.rig.web import correct, export
from tonewire.analytics.alerts.evaluator import evaluate
from tonewire.analytics.dashboard.pages import PAGES
from tonewire.analytics.dashboard.server import serve_dashboard
from tonewire.analytics.dashboard.settings import DashboardSettings
from tonewire.analytics.settings import RuleSettings
from tonewire.models.bundle import FaqTask
from tonewire.models.replies.draft import Draft, Source

HOSTILE = "=1+1\"'><img id=planted src=x onerror=alert(1)><script>alert(2)</script>{{7*7}};@a\\&amp;"
expect.set_options(timeout=30_000)


@pytest.fixture
def page(browser):
    """In Seoul. Any script error, dialog, breach of the content policy or request to elsewhere fails the test."""
    faults = []
    with closing(browser.new_context(timezone_id="Asia/Seoul", viewport={"width": 1366, "height": 768})) as context:
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or faults.append(request.url))
        yield page
    assert faults == []


def visit(page, url):
    page.goto(url)
    expect(page.locator("footer")).to_contain_text("Asia/Seoul")  # The first visit loads twice, to learn the zone.
    page.wait_for_load_state()


def give_name(page, name="김민지"):
    page.fill("#name", name)
    page.keyboard.press("Enter")


def handover(name, start):
    asked = customer("환불이 아직 안 됐어요", 0.0, "refunds/status"), bot("helper"), customer("정말 답답하네요", -0.7)
    return story(
        name, start, *asked, agent("a7", "배송 전에 환불했습니다"), customer("감사합니다", 0.6), topic="환불, 입금"
    )


def test_a_transcript_is_two_clicks_from_either_chart(store, dashboard, page):
    keep(store, *(handover(f"c{n}", MONDAY + 60 * n) for n in range(30)))
    for chart in ("#share-chart", "#volume-chart"):
        visit(page, dashboard)
        page.click(chart)
        page.wait_for_url("**/conversations?*")
        page.click("a.row >> nth=0")
        expect(page.locator(".transfer")).to_have_text("Transferred to a7")
    expect(page.locator(".turn.negative")).to_contain_text("정말 답답하네요")
    expect(page.locator(".turn >> nth=0")).to_contain_text(re.compile(r"09:\d\d:00.*refunds › status", re.DOTALL))
    page.wait_for_load_state()
    assert page.evaluate("() => Chart.getChart('mood-chart').data.datasets[0].data") == [0, -0.7, 0.6]


def test_the_keyboard_alone_leads_from_a_chart_to_a_transcript(store, dashboard, page):
    keep(store, handover("first", MONDAY), handover("last", MONDAY + HOUR))
    visit(page, dashboard)
    for key in ("Tab", "Enter", *["Tab"] * 4, "Home"):  # The skip link, three tiles, the chart.
        page.keyboard.press(key)
    expect(page.locator("#spoken")).to_contain_text("100% negative: 1 of 1")
    page.keyboard.press("Enter")
    page.locator("a.row").press("Enter")
    expect(page.locator("h1")).to_have_text("Conversation first")


def test_filters_live_in_the_address_follow_to_other_pages_and_are_in_the_viewers_zone(store, dashboard, page):
    keep(store, crowd(MONDAY, 120, 2, 0.1, "billing", "billing/invoice"), crowd(MONDAY, 120, 1, 0.5, "orders"))
    visit(page, dashboard)
    page.select_option("#queue", "billing")
    expect(page.locator("#volume b")).to_have_text("240")
    page.wait_for_load_state()
    page.select_option("#range", "custom")
    page.fill("#from", "2026-03-02T09:00")
    page.fill("#to", "2026-03-02T09:30")
    page.click("#apply")
    expect(page.locator("#volume b")).to_have_text("60")
    assert page.url.endswith(urlencode({"queue": "billing", "from": "2026-03-02T00:00Z", "to": "2026-03-02T00:30Z"}))

    page.get_by_role("link", name="Intents").click()
    page.click(".tree a:has-text('billing')")
    page.click(".tree a:has-text('invoice')")
    expect(page.locator("h1")).to_have_text("Intents › billing › invoice")
    page.get_by_role("link", name="Read them").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="Export CSV").click()
    rows = list(csv.DictReader(download.value.path().read_text(encoding="utf-8-sig").splitlines()))
    assert (len(rows), rows[0]["started"]) == (60, "2026-03-02 09:00:00+09:00")


def test_topics_show_each_sides_words_without_korean_particles(store, dashboard, page):
    keep(store, handover("c", MONDAY))
    visit(page, f"{dashboard}/topics")
    expect(page.locator(".topics dd")).to_have_text(
        [re.compile(r"^\s*환불\s"), re.compile(r"^\s*(환불 배송|배송 환불)\s")]
    )


def test_the_risk_list_updates_by_itself_and_admits_when_it_cannot(store, store_settings, labeller, page):
    keep(store, handover("recovered", time.time() - 60))
    with ExitStack() as stack:
        url = stack.enter_context(
            serve_dashboard(DashboardSettings(dashboard_port=0), store_settings, lambda: labeller)
        )
        visit(page, f"{url}/at-risk")
        expect(page.locator(".empty")).to_contain_text("Nobody is at risk")
        keep(store, story("upset", time.time() - 20, customer("This is awful", -0.8), customer("A manager, now", 0.0)))
        expect(page.locator("a.row")).to_have_text(["This is awful"])
    expect(page.get_by_role("alert")).to_contain_text("Not up to date")
    expect(page.locator("a.row")).to_have_text(["This is awful"])


def test_an_incident_is_explained_and_hostile_text_in_every_field_stays_text(store, dashboard, page):
    now, intent = int(time.time()), HOSTILE.replace("/", "")
    fields = dict.fromkeys(("queue", "channel", "language", "topic"), HOSTILE)
    lines = bot(HOSTILE, HOSTILE), customer(HOSTILE, -0.9, f"{intent}/{intent}"), agent(HOSTILE, HOSTILE + "x" * 500)
    angry = (story(HOSTILE + "x" * n, now - 200 + n, *lines, **fields) for n in range(40))
    keep(store, crowd(now - 4 * HOUR, 235, 3, 0.1, HOSTILE), crowd(now - 4 * HOUR, 240, 3, 0.1, "other"), *angry)
    evaluate(store.database, RuleSettings(), now)

    visit(page, dashboard)
    page.click(".banner")
    expect(page.locator("h1")).to_contain_text(f"in the {HOSTILE} queue")
    expect(page.locator(".conversations a.row >> nth=0")).to_have_text(HOSTILE)
    page.goto(f"{dashboard}/conversation?{urlencode({'id': HOSTILE})}")
    page.click("button[data-field=intent]")
    page.fill("#search", "x" + intent)
    page.keyboard.press("Enter")
    give_name(page, HOSTILE[:60])
    expect(page.locator(".labels small")).to_contain_text(HOSTILE[:60])
    page.click(".undo")
    expect(page.locator(".labels small")).to_have_count(0)
    everything = urlencode(fields | {"id": HOSTILE, "intent": intent, "role": "agent", "agent": HOSTILE})
    for path in PAGES:
        assert page.goto(f"{dashboard}{path}?{everything}").ok
        assert "<img id=planted" in page.locator("main").text_content(), path
        assert page.locator("#planted").count() == 0, path
        assert page.evaluate("() => document.documentElement.scrollWidth <= innerWidth"), path
        cells = [cell for row in export(f"{dashboard}{path}?{everything}") for cell in row.values()]
        assert not [cell for cell in cells if cell.startswith("=")], path
    assert export(f"{dashboard}/conversation?{everything}")[0]["text"] == "'" + HOSTILE


def test_an_unanswered_question_leads_to_its_turn_and_a_documents_text_stays_text(store, dashboard, page):
    talk = story("c", MONDAY, customer("How long does it take?", 0), agent("a7"), customer(f"Parking? {HOSTILE}", 0))
    keep(store, talk)
    suggest(
        store, Draft("answer", f"It is {HOSTILE}", HOSTILE, Source(HOSTILE, "배송", f"In {HOSTILE} days")), talk[:1]
    )
    suggest(store, Draft("unanswered"), talk[2:])
    visit(page, dashboard)
    page.get_by_role("link", name="Unanswered").click()
    expect(page.locator("#answer b")).to_have_text("50%")
    page.get_by_role("link", name=f"Parking? {HOSTILE}").click()
    expect(page.locator(".turn:has(:target)")).to_contain_text(re.compile("Parking.*Not in the documents", re.DOTALL))
    shown = page.locator(".turn >> nth=0").locator(".reply, .source, blockquote, mark")
    expect(shown).to_have_text([f"It is {HOSTILE}", f"{HOSTILE} · 배송", f"In {HOSTILE} days", HOSTILE])
    assert page.locator("#planted").count() == 0


def test_a_page_of_another_site_cannot_read_frame_or_write_to_the_dashboard(store, dashboard, browser):
    keep(store, handover("c", MONDAY))
    with closing(browser.new_page()) as other:
        elsewhere = dashboard.replace("127.0.0.1", "localhost") + "/elsewhere"
        other.route(
            elsewhere, lambda route: route.fulfill(content_type="text/html", body=f"<iframe src='{dashboard}'>")
        )
        other.goto(elsewhere)
        assert (
            other.evaluate("url => fetch(url).then(answer => answer.text(), () => 'refused')", dashboard) == "refused"
        )
        assert other.frames[1].locator(".brand").count() == 0
        other.context.add_cookies([{"name": "tonewire_name", "value": "Mina", "url": dashboard}])
        label = {"conversation": "c", "turn": turn_id("c"), "field": "intent", "value": []}
        other.evaluate(
            """([url, body]) => Promise.allSettled(["cors", "no-cors"].map((mode) =>
                fetch(url, {method: "POST", mode, body, credentials: "include",
                    headers: {"Content-Type": "application/json"}})))""",
            [f"{dashboard}/correct", json.dumps({"action": "a" * 32, "labels": [label]})],
        )
    assert ask(store, "SELECT * FROM corrections") == []


def judged(store):
    rows = ask(store, "SELECT conversation_id, field, value FROM corrections WHERE in_force ORDER BY written_at, field")
    return [(row["conversation_id"], row["field"], "/".join(row["value"])) for row in rows]


def test_one_click_corrects_a_transcript_through_an_outage_and_another_undoes_it(store, dashboard, page):
    keep(store, handover("c", MONDAY))
    visit(page, f"{dashboard}/conversation?id=c")
    first = page.locator("#turn-0")
    first.get_by_role("button", name="very negative").click()
    give_name(page)
    expect(first).to_contain_text(re.compile(r"changed from neutral\s+by 김민지"))
    page.wait_for_function("() => Chart.getChart('mood-chart').data.datasets[0].data[0] === -1")

    page.reload()  # The name is not asked again.
    page.route("**/correct", lambda route: (route.fetch(), route.abort()), times=1)  # Stored, but the answer is lost.
    first.get_by_title("Change the intent").click()
    page.keyboard.type("환불 / 부분 환불")
    page.keyboard.press("Enter")
    expect(page.locator("#unsaved")).to_contain_text("keeps trying")
    expect(page.locator(".facts")).to_contain_text("환불 › 부분 환불")
    expect(page.locator("#unsaved")).to_be_hidden()

    first.get_by_role("button", name="Undo").first.click()
    expect(first).not_to_have_class(re.compile("negative"))
    assert judged(store) == [("c", "intent", "환불/부분_환불")]


def test_a_faq_match_is_corrected_from_the_bundles_entries(store, store_settings, labeller, page):
    with_faq = copy.copy(labeller)
    with_faq.description = replace(
        labeller.description, faq=FaqTask({"환불 기간": "5일", "Opening hours": "9 to 5"}, 0.5)
    )
    keep(store, handover("c", MONDAY))
    with serve_dashboard(DashboardSettings(dashboard_port=0), store_settings, lambda: with_faq) as url:
        visit(page, f"{url}/conversation?id=c")
        page.locator("#turn-0").get_by_role("button", name="no FAQ entry").click()
        page.get_by_role("option", name="환불 기간").click()
        give_name(page)
        expect(page.locator("#turn-0")).to_contain_text("FAQ: 환불 기간")
    assert ask(store, "SELECT faq FROM turns WHERE position = 0") == [{"faq": "환불 기간"}]


def test_keys_that_come_quicker_than_answers_label_confirm_skip_and_undo(store, dashboard, page):
    keep(store, *(story(name, MONDAY, customer(f"Parcel {'x' * n}", 0, "delivery")) for n, name in enumerate(names(5))))
    page.context.add_cookies([{"name": "tonewire_name", "value": "Mina", "url": dashboard}])
    visit(page, f"{dashboard}/review")
    expect(page.locator(".offer.current")).to_be_visible()
    a, _, b, c, _ = page.locator(".labels").evaluate_all("all => all.map(({dataset}) => dataset.conversation)")
    for key in ("2", "Enter", "j", "i", *"track", "Enter", "Enter", "Enter", "u", "5"):
        page.keyboard.press(key)
    page.click("#more")
    page.wait_for_url("**page=2")
    assert judged(store) == [
        (a, "sentiment", "negative"),
        (a, "intent", "delivery"),
        (b, "intent", "delivery/track"),
        (b, "sentiment", "neutral"),
        (c, "sentiment", "very_positive"),
    ]


def test_confirming_the_rest_keeps_what_was_corrected_since_the_page_loaded(store, dashboard, page):
    (name,) = names(1)
    keep(store, story(name, MONDAY, customer("Where is my money?", 0, "delivery")))
    page.context.add_cookies([{"name": "tonewire_name", "value": "Mina", "url": dashboard}])
    visit(page, f"{dashboard}/review")
    correct(dashboard, (name, turn_id(name), "intent", ["refunds"]), name="Sam")
    page.get_by_role("button", name="Confirm").click()
    expect(page.locator(".labels")).to_contain_text("Sentiment confirmed")
    expect(page.locator(".labels")).to_contain_text("by Sam")
    assert judged(store) == [(name, "intent", "refunds"), (name, "sentiment", "neutral")]


def test_the_random_sample_wants_a_sentiment_of_the_reviewers_own_and_feeds_the_health_page(store, dashboard, page):
    keep(store, story(names(1, held_out=True)[0], MONDAY, customer("언제까지 기다려요?", -0.6)))
    visit(page, f"{dashboard}/audit")
    with page.expect_navigation():
        give_name(page)
    page.get_by_role("button", name="Confirm").click()
    expect(page.locator("#unsaved")).to_contain_text("sentiment first")
    page.get_by_role("button", name="very negative").click()
    page.keyboard.press("Enter")
    expect(page.locator("#progress")).to_have_text("1")
    page.get_by_role("link", name="Model health").click()
    expect(page.locator("#accuracy td >> nth=1")).to_contain_text(re.compile(r"100%\s+21% to 100%, of 1"))


def test_a_group_is_named_in_one_step_without_what_was_unticked(store, dashboard, page):
    keep(store, *asking(MONDAY))
    visit(page, f"{dashboard}/new-intents")
    points = page.locator(".group", has_text="포인트")
    points.get_by_label("소멸").uncheck()
    points.get_by_role("button", name="Name this group").click()
    page.keyboard.type("포인트")
    page.keyboard.press("Enter")
    give_name(page)
    expect(points.locator("output")).to_have_text("4 labelled: 포인트")
    assert {row["name"]: row["conversations"] for row in export(f"{dashboard}/intents")} == {"": "16", "포인트": "4"}
    points.get_by_role("button", name="Undo").click()
    expect(points.get_by_role("button", name="Name this group")).to_be_visible()
    assert judged(store) == []
