"""What a refresh learns and keeps, and what its gate lets through."""

import random
from datetime import date
from pathlib import Path

import pytest
from msgspec.structs import replace

from tests.rig.command import tonewire, write_lines
from tests.rig.stories import REQUESTS
from tonewire.analytics.bundles import export_bundle
from tonewire.analytics.promotions import promote_bundle
from tonewire.models.bundle import CONTEXT, Bundle, load_bundle, manifest_of
from tonewire.models.habits import wording_of
from tonewire.models.label import Label
from tonewire.models.settings import ModelSettings
from tonewire.training.encoding import Frozen
from tonewire.training.examples import Example, every, read_dialogues
from tonewire.training.judging import Verdict, judge
from tonewire.training.refresh import gate
from tonewire.training.refresh.candidate import with_corrections
from tonewire.training.refresh.gate import as_stored, decide
from tonewire.training.refresh.lessons import Spotted
from tonewire.training.refresh.originals import uncorrected
from tonewire.training.refresh.topics import renew_topics, topics_are_due, under_old_names
from tonewire.training.scores import score, side
from tonewire.training.train import train
from tonewire.transcripts import TonewireError, Turn

STARTER = load_bundle()
UNSEEN = read_dialogues([Path(__file__).parents[2] / "training/starter/test.jsonl"])
TRAFFIC, HELD_OUT = UNSEEN[::3], UNSEEN[1::3]


@pytest.fixture(scope="module")
def refreshed():
    served = Frozen(STARTER.content)
    return lambda taught, live=STARTER, renames=(), traffic=TRAFFIC: with_corrections(
        uncorrected(live), served, taught, traffic, dict(renames)
    )


def moods(dialogues, rule=lambda level: level):
    return [[Example(e.turn, e.place, e.sentiment and rule(e.sentiment)) for e in each] for each in dialogues]


def stern(level):
    """A centre where thanks count for nothing."""
    return "neutral" if level.endswith("positive") else level


def spoken(language, dialogues):
    return [each for each in dialogues if each[0].turn.language == language]


def said(bundle, *texts):
    return [each.label for each in as_stored(bundle).stream(Turn(None, "customer", text) for text in texts)]


def test_a_house_rule_is_learnt_the_same_however_often_and_is_gone_with_its_corrections(refreshed):
    once = refreshed(taught := moods(TRAFFIC, stern))
    decision = decide(STARTER, once, moods(HELD_OUT, stern), {})
    assert decision.outcome == "passed" and decision.comparisons[0].low > 0
    assert {each.part for each in decision.comparisons} >= {"all", "negative", "neutral", "in en", "in ko"}
    assert refreshed(taught, once).id == once.id
    assert refreshed([], once).description == STARTER.description

    against_the_rule = decide(STARTER, once, moods(HELD_OUT), {})
    assert against_the_rule.outcome == "worse" and "sentiment, positive," in against_the_rule.reason
    few = decide(STARTER, once, moods(HELD_OUT[:12], stern), {})
    assert few.outcome == "too little evidence" and "12 of 20 conversations" in few.reason
    unjudged = decide(STARTER, once, moods(spoken("en", HELD_OUT), stern), {})
    assert unjudged.outcome == "too little evidence" and "sentiment changes in ko" in unjudged.reason


def test_the_gate_refuses_a_small_loss_in_one_language_behind_a_gain_in_another(monkeypatch):
    levels = ("negative", "neutral", "positive") * 2
    held_out = [
        [Example(Turn(None, "customer", "", language=language), str(n), level) for level in levels]
        for language in ("en", "ko")
        for n in range(40)
    ]

    def erring(language, conversations):
        def label(e):
            wrong = e.turn.language == language and int(e.place) < conversations and e.sentiment == "negative"
            return Label(sentiment="neutral" if wrong else e.sentiment, bundle="")

        return [[Verdict(e, label(e), None, 0, 0) for e in each] for each in held_out]

    about = STARTER.description
    candidate = replace(STARTER, description=replace(about, sentiment=replace(about.sentiment, wordings={"": ""})))
    judged = iter([erring("en", 20), erring("ko", 3)])
    monkeypatch.setattr(gate, "as_stored", lambda _: None)
    monkeypatch.setattr(gate, "judge", lambda *_: next(judged))
    decision = decide(STARTER, candidate, held_out, {})
    assert decision.comparisons[0].low > 0
    assert decision.outcome == "worse" and decision.reason.startswith("sentiment, in ko, -2.5 points")


def test_errors_alone_in_one_language_undo_neither_what_was_right_nor_the_other_languages(refreshed):
    taught = [
        [
            Spotted(v.example.turn, "", v.example.sentiment)
            if v.example.sentiment and side(v.example.sentiment) != side(v.label.sentiment)
            else Example(v.example.turn, "")
            for v in dialogue
        ]
        for dialogue in judge(as_stored(STARTER), spoken("en", TRAFFIC + UNSEEN[2::3]))
    ]
    candidate = refreshed(taught)
    assert list(candidate.description.sentiment.habits) == ["en"]
    assert decide(STARTER, candidate, spoken("en", HELD_OUT), {}).comparisons[0].gain > -0.02

    # None of these declares its language, and the last turn of each is too short to tell.
    talks = [("Where is the parcel that I ordered?", "ok"), ("Wo ist das Paket, das ich bestellt habe?", "ok"), ("네",)]
    turns = [Turn(str(n), "customer", text) for n, talk in enumerate(talks) for text in talk]
    turns += [replace(e.turn, language=None) for e in every(spoken("ko", HELD_OUT)[:10]) if e.turn.role == "customer"]
    old, new = ([replace(one.label, bundle="") for one in as_stored(b).stream(turns)] for b in (STARTER, candidate))
    assert old[1] != new[1] and old[2:] == new[2:]
    singly = as_stored(candidate).stream_batches([turn] for turn in turns[:2])
    assert [replace(one.label, bundle="") for (one,) in singly] == new[:2]


def test_one_correction_mends_its_wording_but_turns_no_stock_phrase_and_keeps_no_ones_details(refreshed):
    texts = "Lovely, the parcel went next door.", "Thanks!!", "My name is Zdenka", "김철수입니다", "It is 4 8 2 1"
    taught = [[Spotted(Turn(None, "customer", text), "", "very_negative")] for text in texts]
    taught += [[Spotted(Turn("one", "customer", "Zdenka again"), "", "negative")] * 3]
    taught += [[Spotted(Turn(name, "customer", "Zorbix is down"), "", "negative")] for name in "abc"]
    thanks = [[Example(Turn(None, "customer", "Thanks"), "")] for _ in range(3)]
    candidate = refreshed(taught, traffic=thanks)
    mended, stock = said(candidate, "lovely,  the parcel went next door", texts[1])
    assert (mended.sentiment, mended.p_negative, mended.score) == ("very_negative", 1, -1)
    assert stock.sentiment.endswith("positive")
    assert candidate.description.sentiment.wordings.keys() == {wording_of(texts[0]), wording_of("Zorbix is down")}


def test_a_new_intent_is_learnt_and_a_moved_one_takes_its_name_while_the_rest_stay(refreshed):
    texts = {("parking",): REQUESTS["parking"], ("slip",): REQUESTS["recycle"][:1]}
    taught = [[Example(Turn(None, "customer", text), "", intent=path)] for path in texts for text in texts[path]]
    taught += [[Example(Turn(None, "customer", "Cancel my order for the shop"), "", intent=("human_agent",))]]
    renames = {("billing", "invoice"): ("papers", "bills", "copy")}
    candidate = refreshed(taught, renames=renames)
    assert ("slip",) not in candidate.description.intent.paths
    asked = "How much is the parking at your shop?", "Please send me a copy of my invoice.", "yes"
    labels = said(candidate, *asked, "cancel my order for the shop.")
    assert [label.intent for label in labels] == [("parking",), ("papers", "bills", "copy"), (), ("human_agent",)]
    compared = decide(STARTER, candidate, HELD_OUT, renames).comparisons
    assert {each.task for each in compared} == {"intent"} and compared[0].gain > -0.03


def test_a_faq_entry_learns_new_wordings_and_the_others_keep_theirs(recipe, quietly, tmp_path):
    def asking(entry, texts):
        return [[Example(Turn(None, "customer", text, language="en"), "", faq=entry)] for text in texts]

    listed = [each for entry, texts in REQUESTS.items() for each in asking(entry, texts)]
    train(listed, tmp_path / "faq", replace(recipe, faq_epochs=1), quietly, base=STARTER, device="cpu")
    live, cars = (
        load_bundle(tmp_path / "faq"),
        [f"Where can I leave my {it}?" for it in ("car", "van", "motorbike", "truck")],
    )
    taught = asking("recycle", cars)
    candidate = with_corrections(uncorrected(live), Frozen(live.content), taught, TRAFFIC, {})
    assert said(live, cars[0])[0].faq != "recycle" == said(candidate, cars[0])[0].faq
    others = [text for texts in REQUESTS.values() for text in texts] + ["thanks", "Where is my parcel?"]
    assert [label.faq for label in said(candidate, *others)] == [label.faq for label in said(live, *others)]

    # With the graph as it was, only the recall can move these.
    matched = next(text for text, label in zip(others, said(live, *others), strict=True) if label.faq)
    taught += asking("", [matched] * 3)
    about = with_corrections(uncorrected(live), Frozen(live.content), taught, TRAFFIC[:3], {}).description
    assert [label.faq for label in said(replace(live, description=about), cars[0], matched)] == ["recycle", None]
    assert not uncorrected(candidate).about.faq.wordings


def test_topics_follow_new_words_but_seldom_and_sentiment_stays():
    chance, today = random.Random(0), date(2026, 3, 2)
    subjects = [[f"{a}{b}{c}ex" for b in "aeiou" for c in "lmnr"] for a in "bdfgk"]
    traffic = [
        [Example(Turn(None, "customer", "I have a question about the " + " ".join(words), language="en"), "")]
        for words in (chance.sample(subject, 3) for subject in subjects * 100)
    ]
    old = uncorrected(STARTER)
    assert topics_are_due(old, traffic, 90, today)
    assert not topics_are_due(old, traffic, 0, today) and not topics_are_due(old, traffic[:499], 90, today)
    new = renew_topics(old, Frozen(old.content), traffic, today)
    assert set(subjects[0]) <= set(new.about.words) and not topics_are_due(new, traffic, 90, date(2027, 1, 1))
    moved_on = new._replace(about=old.about)
    assert [topics_are_due(moved_on, traffic, 90, date(2026, month, 1)) for month in (5, 6)] == [False, True]
    candidate = Bundle(manifest_of(new.files()).id, new.about, new.files())
    assert set(said(candidate, " ".join(subjects[1][:4]))[0].topic.split(", ")) <= set(subjects[1])
    assert decide(STARTER, candidate, HELD_OUT, {}).comparisons[0].gain > -0.03


def test_a_topic_that_is_much_the_same_keeps_its_name():
    earlier = [["parcel", "late", "box", "van"], ["bill", "fee", "card", "bank"]]
    topics = [["late", "door", "box", "parcel"], ["box", "late", "parcel", "lid"], ["fee", "bill", "plan", "tax"]]
    assert under_old_names(topics, earlier) == [["parcel", "late", "box", "door"], *topics[1:]]


def test_a_bundle_trained_on_shuffled_labels_is_refused_and_cannot_be_promoted(
    refreshed, store, store_settings, tmp_path
):
    levels = [e.sentiment for e in every(TRAFFIC) if e.sentiment]
    random.Random(0).shuffle(levels)
    shuffled = moods(TRAFFIC, lambda _: levels.pop())
    export_bundle(candidate := refreshed(shuffled), tmp_path / "shuffled")
    name = candidate.id
    rows = [
        {"conversation_id": e.turn.conversation_id, "role": e.turn.role, "text": e.turn.text, "sentiment": e.sentiment}
        for e in every(HELD_OUT)
    ]
    settings = {"clickhouse_url": store_settings.clickhouse_url, "database": store_settings.database}
    result = tonewire(
        "gate", tmp_path / "shuffled", write_lines(tmp_path / "held.jsonl", rows), "--promote", **settings
    )
    assert result.returncode == 3 and f"{name} is refused as worse than {STARTER.id}: sentiment -" in result.stderr
    with pytest.raises(TonewireError, match="the gate refused"):
        promote_bundle(store.database, name, ModelSettings())


def test_training_can_keep_a_bundles_intents_and_give_it_new_topics(bundle, lessons, recipe, quietly, tmp_path):
    base, known = load_bundle(bundle), read_dialogues([lessons])
    extra = [
        [Example(replace(e.turn, text=f"{e.turn.text} 9 9 9"), "", intent=("delivery", "box"))]
        for e in every(TRAFFIC[:20])
    ]
    taught = [[replace(e, sentiment=None) for e in each] for each in known] + extra
    choices = replace(recipe, keep_intents=True, new_topics=True, words=60, epochs=1, batch_turns=8)
    train(taught, tmp_path / "out", choices, quietly, base=base, device="cpu")
    new = load_bundle(tmp_path / "out")
    assert set(new.description.intent.paths) == {*base.description.intent.paths, ("delivery", "box")}
    assert len(new.description.words) == 60 and new.content[CONTEXT] != base.content[CONTEXT]
    scores = score(judge(as_stored(new), known))
    assert scores.sentiment.macro_f1.value > 0.85 and scores.intent.path_right.value > 0.85
