import json
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.rig.database import ask
from tests.rig.stories import DAY, HOUR, MONDAY, REQUESTS, agent, asking, customer, keep, names, story, turn_id
from tests.rig.web import correct, export, get, signed
from tonewire.analytics.dashboard import health
from tonewire.analytics.review.choosing import choose
from tonewire.analytics.review.groups import group
from tonewire.analytics.review.terms import terms
from tonewire.analytics.review.turns import Candidate, is_held_out, unmatched

SUBJECTS = [f"{one}{two}o" for one in ("ba", "ke", "li", "mo", "nu", "ra", "si", "tu") for two in "bdfgklmnprst"]


def candidate(name, text, p_negative=0.01, **labels):
    return Candidate(
        conversation_id=name, text=text, sentiment="neutral", p_negative=p_negative, score=-p_negative / 2, **labels
    )


def offered(url, name):
    return re.findall(r'class="labels" id="\S+" data-conversation="(\w+)" data-turn="(\w+)"', get(url, **signed(name)))


def test_the_choice_is_unsure_varied_and_includes_new_requests(labeller):
    edge, sure = labeller.description.sentiment.negative_threshold, {"intent": ("billing",), "intent_confidence": 0.99}
    turns = [candidate(f"s{n}", f"Send the {word} invoice", **sure) for n, word in enumerate(SUBJECTS)]
    turns += [
        candidate(f"d{n}", f"My parcel is still not here, {'really ' * (n // 9)}", edge, **sure) for n in range(30)
    ]
    wanted = [
        candidate("a", "환불이 좀 늦네요", edge * 0.8, **sure),
        candidate("b", "The app logged me out again", edge * 0.8, **sure),
        Candidate(conversation_id="e", text="Lovely!", sentiment="positive", p_negative=0.0, score=0.5, **sure),
        candidate("c", "About the thing on my statement", intent=("billing",), intent_confidence=0.4),
        candidate("d", "Can I charge my scooter in your car park?"),
    ]
    turns += wanted
    chosen = choose(turns, 6, labeller)
    assert [choice.reason for choice in chosen] == ["sentiment", "intent", "check", "new", "sentiment", "sentiment"]
    assert {turns[choice.place] for choice in chosen} > set(wanted)

    done = [choice.place for choice in chosen]
    rest = [turns[choice.place].text for choice in choose(turns, 1000, labeller, done)]
    assert sorted(rest + [turns[place].text for place in done]) == sorted({turn.text for turn in turns})
    assert choose([], 5, labeller) == []


@pytest.mark.parametrize(
    "text",
    [
        *("Hi there, good morning!", "Yes please, that's right", "OK thanks so much for your help", "it's [EMAIL]"),
        *("안녕하세요, 문의 드립니다", "네 맞아요", "아 네 알겠습니다", "도와주셔서 정말 감사합니다", "잠시만요"),
    ],
)
def test_courtesies_have_no_subject(text):
    assert terms(text) == {}


def test_requests_are_grouped_by_kind_in_both_languages_and_courtesies_are_not(labeller):
    lines = [
        ["Hello!", "네", text, "yes it is the blue one", "감사합니다"] for texts in REQUESTS.values() for text in texts
    ]
    turns = [candidate(f"c{n}", text) for n, texts in enumerate(lines) for text in texts]
    groups = group([turns[place] for place in unmatched(turns)], labeller)
    assert len(groups) == len(REQUESTS)
    for word, texts in REQUESTS.items():
        (found,) = (found for found in groups if word in found.words[:2])
        assert {turn.text for turn in found.turns} == set(texts)


def test_the_held_out_sample_never_moves_and_sql_can_name_it(store):
    assert names(4, held_out=True) == ["c1", "c4", "c6", "c8"]
    ids = [*(f"c{n}" for n in range(2000)), "상담-1"]
    sql = "reinterpretAsUInt64(reverse(substring(SHA256(id), 1, 8))) % 5 = 0"
    kept = ask(store, f"SELECT arrayJoin({ids}) AS id WHERE {sql}")
    assert [row["id"] for row in kept] == list(filter(is_held_out, ids))
    assert 0.17 < len(kept) / len(ids) < 0.23


def test_reviewers_get_different_turns_and_the_two_queues_share_no_conversation(store, dashboard):
    every = names(70) + names(26, held_out=True)
    keep(
        store,
        *(story(name, MONDAY, customer(f"Is {word} late?", 0.0)) for name, word in zip(every, SUBJECTS, strict=True)),
    )
    with ThreadPoolExecutor(3) as pool:
        mina, sam, lee = pool.map(lambda name: offered(f"{dashboard}/review", name), ["Mina", "Sam", "이수진"])
    assert len({*mina, *sam, *lee}) == 60
    assert not any(is_held_out(name) for name, _ in mina + sam + lee)

    correct(dashboard, *((*turn, "sentiment", ["neutral"]) for turn in mina), origin="review")
    left = offered(f"{dashboard}/review", "Mina")
    assert (len(left), set(left) & {*mina, *sam, *lee}) == (10, set())

    # Were a turn that was corrected in its transcript left out, the sample would lack the known errors.
    correct(dashboard, (every[-1], turn_id(every[-1]), "sentiment", ["negative"]))
    drawn = offered(f"{dashboard}/audit", "Mina") + offered(f"{dashboard}/audit?intent=billing", "Sam")
    assert sorted(name for name, _ in drawn) == sorted(every[70:])
    assert 'aria-pressed="true"' not in get(f"{dashboard}/audit", **signed("Mina"))


def test_a_named_group_leaves_the_page_and_its_name_can_be_picked(store, dashboard):
    keep(store, *asking(MONDAY))
    ticked = re.findall(r'checked data-conversation="(\w+)" data-turn="(\w+)"', get(f"{dashboard}/new-intents"))
    assert len(ticked) == sum(map(len, REQUESTS.values()))
    correct(dashboard, *((*turn, "intent", ["Store / Parking"]) for turn in ticked[:5]), origin="group")
    page = get(f"{dashboard}/new-intents")
    assert page.count('class="card group"') == len(REQUESTS) - 1
    assert ["store", "parking"] in json.loads(re.search("data-known='(.*?)'", page)[1])["intent"]


def accuracy(store, measure):
    (row,) = ask(store, f"SELECT agreed, turns, low, high FROM accuracy WHERE measure = '{measure}'")
    return tuple(row.values())


def test_accuracy_counts_the_random_sample_alone_with_wilsons_interval(store, dashboard):
    sample, other = names(50, held_out=True), names(1)[0]
    keep(store, *(story(name, MONDAY, customer("x", -0.6 if n < 10 else 0)) for n, name in enumerate([*sample, other])))
    truths = ["very_negative"] * 8 + ["neutral"] * 2 + ["negative"] * 8 + ["neutral"] * 32
    labels = [(name, turn_id(name), "sentiment", [truth]) for name, truth in zip(sample, truths, strict=True)]
    correct(dashboard, *labels, origin="audit")
    correct(dashboard, (other, turn_id(other), "sentiment", ["positive"]), origin="review")
    assert accuracy(store, "sentiment") == pytest.approx((40, 50, 0.6696, 0.8876), abs=1e-4)
    assert [accuracy(store, f"negative_{what}")[:2] for what in ("recall", "precision")] == [(8, 16), (8, 10)]
    assert "67% to 89%, of 50" in get(f"{dashboard}/model-health")


def test_turns_that_are_wrong_together_widen_the_interval(store, dashboard):
    sample = names(5, held_out=True)
    keep(store, *(story(name, MONDAY, *[customer("x", 0)] * 10) for name in sample))
    truth = {name: "negative" if name == sample[0] else "neutral" for name in sample}
    correct(
        dashboard, *((c, turn_id(c, n), "sentiment", [truth[c]]) for c in sample for n in range(10)), origin="audit"
    )
    assert accuracy(store, "sentiment") == pytest.approx((40, 50, 0.3755, 0.9638), abs=1e-4)  # As for 4 of 5.


def test_health_follows_the_models_own_labels_and_marks_a_swap_and_its_rollback(store, dashboard):
    def hour(number, bundle, text, score):
        lines = customer(text, score, "billing"), agent("a7"), customer("refund", score), customer("?", None)
        return [
            row
            for n in range(10)
            for row in story(f"h{number}-{n}", MONDAY + number * HOUR + n, *lines, bundle=bundle, queue=bundle)
        ]

    keep(store, *(hour(n, "old", "my refund", -0.8) for n in (*range(12), *range(14, 20))))
    keep(
        store,
        *(hour(n, "new", "my refund", -0.2) for n in (12, 13)),
        *(hour(n, "old", "my zapay", -0.8) for n in range(20, 24)),
    )
    correct(
        dashboard, *((f"h0-{n}", turn_id(f"h0-{n}"), "sentiment", ["negative" if n else "positive"]) for n in range(4))
    )
    url = f"{dashboard}/model-health?from=2026-03-02T00:00Z&to=2026-03-03T00:00Z"
    points = export(url)
    assert {n: point["swap"] for n, point in enumerate(points) if point["swap"]} == {12: "new", 14: "old"}
    figures = ("sentiment_confidence", "intent_confidence", "no_intent", "unscored", "drift", "corrected")
    assert [points[0][name] for name in figures] == ["0.9", "0.9", "0.6667", "0.3333", "0.0", "0.25"]
    assert (points[12]["sentiment_confidence"], points[23]["drift"], points[1]["corrected"]) == ("0.6", "0.5", "")
    assert "<bdi>zapay</bdi>" in get(url)
    assert {(point["turns"], point["judged"]) for point in export(f"{url}&queue=new")} == {("0", "0"), ("30", "0")}


def test_a_sample_of_much_traffic_reaches_every_point(store, dashboard, monkeypatch):
    keep(store, *(story(f"c{n}", MONDAY + 60 * n, customer("hi", None if n >= 720 else 0)) for n in range(DAY // 60)))
    monkeypatch.setattr(health, "_READ_FOR_FIGURES", 210)
    points = export(f"{dashboard}/model-health?from=2026-03-02T00:00Z&to=2026-03-03T00:00Z")
    assert [float(point["unscored"]) for point in points] == [0] * 12 + [1] * 12
    assert sum(int(point["turns"]) for point in points) == pytest.approx(1440 / 7, abs=3)


def test_a_sample_finds_turns_that_all_came_within_minutes(store, dashboard, monkeypatch):
    keep(store, *(story(f"c{n}", MONDAY + HOUR + 777 + n, customer("hi", 0)) for n in range(300)))
    monkeypatch.setattr(health, "_READ_FOR_FIGURES", 10)
    assert any(int(point["turns"]) for point in export(f"{dashboard}/model-health?from=2026-02-10&to=2026-03-10"))
