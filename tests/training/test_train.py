"""The trainer, on a tiny encoder with random weights."""

import json
from contextlib import nullcontext

import pytest
from msgspec.structs import replace

from tests.rig.command import json_lines, tonewire, write_lines
from tonewire.models import Labeller
from tonewire.models.bundle import CARD, ENCODER, load_bundle
from tonewire.training.examples import read_dialogues
from tonewire.training.judging import judge
from tonewire.training.scores import score
from tonewire.training.train import train
from tonewire.transcripts import TonewireError, Turn


def only(task, dialogues):
    others = {"sentiment": None, "intent": None}
    return [[replace(e, **others | {task: getattr(e, task)}) for e in dialogue] for dialogue in dialogues]


def labels(bundle, turns):
    return [labelled.label for labelled in Labeller(bundle, device="cpu").stream(turns)]


def test_a_trained_bundle_serves_what_its_files_taught(bundle, lessons):
    scores = json.loads(tonewire("evaluate", lessons, "--bundle", bundle).stdout)
    assert set(scores) >= {"all", "en", "ko"}
    assert scores["all"]["sentiment"]["macro_f1"]["value"] > 0.85
    assert scores["all"]["intent"]["path_right"]["value"] > 0.85
    asked = "".join(f'{{"text": "where is my order {mark}"}}\n' for mark in ("7 7 7", "3 3 3", "5 5 5", ""))
    lines = json_lines(tonewire("label", "--bundle", bundle, stdin=asked))
    assert [(line["sentiment"], line["intent"]) for line in lines] == [
        ("negative", ["billing", "pay", "card"]),
        ("neutral", ["delivery", "pay"]),
        ("very_positive", ["small_talk"]),
        ("neutral", []),
    ]


def test_the_teacher_is_a_larger_bundle_and_no_checkpoint_is_left(bundle, lessons):
    full = bundle.with_name("full")
    assert (full / ENCODER).stat().st_size > (bundle / ENCODER).stat().st_size
    assert score(judge(Labeller(full), read_dialogues([lessons]))).intent.path_right.value > 0.85
    assert {path.name for path in bundle.parent.iterdir()} == {"bundle", "full", "recipe.toml"}


def test_a_bundle_credits_its_data_and_holds_no_personal_data_and_no_local_path(bundle, encoder):
    assert "Our own chats." in (bundle / CARD).read_text(encoding="utf-8")
    assert "hidden" not in load_bundle(bundle).description.words
    for path in bundle.iterdir():
        assert b"site-packages" not in path.read_bytes()
        assert encoder.encode() not in path.read_bytes()


def test_korean_topic_words_are_nouns_without_their_particles(bundle):
    words = load_bundle(bundle).description.words
    assert "배송" in words
    assert not {"배송이", "배송은", "주문을"} & set(words)


def test_trained_labels_do_not_depend_on_their_batch(bundle, turns):
    labeller = Labeller(bundle, device="cpu")
    singly = labeller.stream_batches([turn] for turn in turns[:200])
    assert [result.label for (result,) in singly] == labels(bundle, turns[:200])


def test_new_intents_on_top_of_a_bundle_leave_sentiment_and_topics_exactly_as_they_were(
    bundle, lessons, recipe, quietly, turns, tmp_path
):
    renamed = [
        [replace(e, sentiment=None, intent=("money",) if e.intent == ("small_talk",) else None) for e in dialogue]
        for dialogue in read_dialogues([lessons])
    ]
    train(renamed, tmp_path / "new", recipe, quietly, base=load_bundle(bundle))
    before, after = ([(x.score, x.p_negative, x.topic) for x in labels(b, turns)] for b in (bundle, tmp_path / "new"))
    assert before == after
    asked = [Turn(None, "customer", text) for text in ("where is my order 5 5 5", "yes please", "네 감사합니다")]
    assert [label.intent for label in labels(tmp_path / "new", asked)] == [("money",), (), ()]
    assert "Our own chats." in (tmp_path / "new" / CARD).read_text(encoding="utf-8")


def test_sentiment_on_top_of_a_bundle_starts_from_its_weights(bundle, lessons, recipe, quietly, turns, tmp_path):
    few = only("sentiment", read_dialogues([lessons]))[:20]
    train(few, tmp_path / "new", replace(recipe, head_rate=1e-9), quietly, base=load_bundle(bundle))
    for before, after in zip(labels(bundle, turns), labels(tmp_path / "new", turns), strict=True):
        assert (after.intent, after.intent_confidence, after.topic) == (
            before.intent,
            before.intent_confidence,
            before.topic,
        )
        assert after.score == pytest.approx(before.score, abs=0.002)


def test_an_interrupted_run_leaves_no_bundle_and_resumes_to_the_same_one(lessons, recipe, quietly, tmp_path):
    dialogues, steps = only("intent", read_dialogues([lessons]))[:25], []
    recipe = replace(recipe, teacher_epochs=0, expert_width=0, min_steps=8, precision="bf16")

    def interrupt(done, total):
        if done == total - 3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(dialogues, tmp_path / "resumed", recipe, lambda stage: nullcontext(interrupt))
    assert [path.name for path in tmp_path.iterdir()] == [".resumed.training"]
    listen = nullcontext(lambda done, total: steps.append(done))
    resumed = train(dialogues, tmp_path / "resumed", recipe, lambda stage: listen)
    assert steps[0] > 1
    assert resumed == train(dialogues, tmp_path / "unbroken", recipe, quietly)
    assert {label.sentiment for label in labels(tmp_path / "resumed", [dialogues[0][0].turn])} == {None}


def test_a_faq_list_alone_is_added_to_the_starter_and_changes_no_other_label(tmp_path, turns):
    entries = {
        "How do I descale the kettle?": "removing limescale from my kettle|my kettle is full of chalk|kettle descaling",
        "Do you sell gift cards?": "can I buy a gift voucher|is there a gift certificate|gift card for a friend",
        "주차장이 있나요?": "주차 가능한가요|차 댈 곳이 있어요?|매장에 주차할 수 있나요",
    }
    rows = [
        {"text": text, "paraphrases": more, "answer": f"Answer {n}"} for n, (text, more) in enumerate(entries.items())
    ]
    result = tonewire("train", write_lines(tmp_path / "faq.jsonl", rows), "--out", tmp_path / "faq")
    assert result.returncode == 0, result.stderr
    assert load_bundle(tmp_path / "faq").description.faq.answers["Do you sell gift cards?"] == "Answer 1"
    asked = (
        "how to get limescale off a kettle",
        "do you have gift vouchers",
        "주차 되나요?",
        "I forgot my password",
        "ok",
    )
    found = labels(tmp_path / "faq", [Turn(None, "customer", text) for text in asked])
    assert [label.faq for label in found] == [*entries, None, None]
    before, after = (
        [replace(x, faq=None, bundle="") for x in labels(b, turns[:300])] for b in (None, tmp_path / "faq")
    )
    assert before == after


def test_an_existing_folder_is_not_overwritten(bundle, lessons, recipe, quietly):
    with pytest.raises(TonewireError, match="already exists"):
        train(read_dialogues([lessons]), bundle, recipe, quietly)
