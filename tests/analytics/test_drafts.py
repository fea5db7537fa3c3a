import re
import time

from tests.rig.database import ask
from tests.rig.stories import DAY, MONDAY, REQUESTS, customer, keep, story, suggest
from tests.rig.web import export, get
from tonewire.analytics.dashboard import unanswered
from tonewire.analytics.drafts import note_running
from tonewire.analytics.erasure import entomb
from tonewire.analytics.marks import SECOND, set_mark
from tonewire.analytics.review.questions import same_questions
from tonewire.models.replies.draft import Draft

UNANSWERED = Draft("unanswered")


def listed(url):
    return [(row["question"], int(row["conversations"])) for row in export(url)]


def test_wordings_of_one_question_are_grouped_in_both_languages_and_turns_with_no_subject_are_left_out():
    questions = [
        ["Do you deliver to Norway?", "Can you deliver to Norway too", "is delivery to norway possible"],
        ["Do you sell gift cards?", "Where can I get a gift card?"],
        ["반려견 동반 가능한가요?", "매장에 반려견 동반 입장 되나요?"],
        ["포인트가 적립이 안 됐어요", "어제 산 거 포인트 적립 되나요?"],
        ["Do you deliver on public holidays and weekends?"],
    ]
    asked = dict.fromkeys([*(text for wordings in questions for text in wordings), "yes", "[SECRET]", "네", ""], 1)
    assert sorted(map(sorted, same_questions(asked))) == sorted(map(sorted, questions))


def test_questions_count_by_conversations_under_the_filters_and_an_erased_one_goes_at_once(store, dashboard):
    nagging = story("nag", MONDAY, *[customer("Do you sell gift cards?", 0)] * 5, queue="shop")
    parking = [story(f"p{n}", MONDAY + n, customer("Is parking free?", 0), queue="visits") for n in range(3)]
    reworded = story("p3", MONDAY + DAY, customer("free parking for customers?", 0), queue="shop")
    greeting = story("hi", MONDAY, customer("Lovely weather", 0), queue="shop")
    keep(store, nagging, *parking, reworded, greeting)
    suggest(store, UNANSWERED, nagging, *parking, reworded, reworded)
    suggest(store, Draft("small_talk", "Indeed."), greeting)
    page = f"{dashboard}/unanswered"
    assert listed(page) == [("Is parking free?", 4), ("Do you sell gift cards?", 1)]
    assert re.findall(r"<b>(\d+)%</b>", get(page)) == ["0", "0", "10", "90"]
    assert listed(f"{page}?queue=visits") == [("Is parking free?", 3)]
    assert listed(f"{page}?from=2026-03-03T00:00Z&to=2026-03-04T00:00Z") == [("free parking for customers?", 1)]

    list(entomb(store, ["nag"]))
    assert listed(page) == [("Is parking free?", 4)]
    assert len(ask(store, "SELECT * FROM drafts")) == 5


def test_past_the_sample_the_counts_are_estimates_and_say_so(store, dashboard, monkeypatch):
    monkeypatch.setattr(unanswered, "SAMPLED_TURNS", 60)
    texts = [REQUESTS["parking"][0]] * 3 + [REQUESTS["recycle"][0]]
    talks = [story(f"c{n}", MONDAY + 5 * n, customer(texts[n % 4], 0)) for n in range(200)]
    keep(store, *talks)
    suggest(store, UNANSWERED, *talks)
    assert listed(f"{dashboard}/unanswered") == [(texts[0], 150), (texts[3], 50)]
    assert "Conversations, estimated" in get(f"{dashboard}/unanswered")


def test_the_page_says_when_suggestions_are_off_or_have_stopped(store, dashboard):
    assert "Reply suggestions are off" in get(f"{dashboard}/unanswered")
    set_mark(store.database, "assist", int(time.time() - 600) * SECOND)
    assert "No assistant has run since" in get(f"{dashboard}/unanswered")
    note_running(store.database)
    assert "No assistant" not in get(f"{dashboard}/unanswered")
