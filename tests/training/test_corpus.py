"""Reading labels, and splitting them."""

from pathlib import Path

import pytest

from tests.rig.command import tonewire, write_lines
from tonewire.training.corpus import prepare, split
from tonewire.training.examples import every, read_dialogues
from tonewire.training.recipe import Recipe
from tonewire.transcripts import TonewireError

STARTER = Path(__file__).parents[2] / "training" / "starter"


def read(tmp_path, rows):
    return read_dialogues([write_lines(tmp_path / "lessons.jsonl", [{"language": "en"} | row for row in rows])])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "lessons.jsonl: no turns"),
        ([{"text": "a"}, {"text": "b", "sentiment": "grumpy"}], "lessons.jsonl, line 2: unknown sentiment 'grumpy'"),
        ([{"text": "a", "intent": [1]}], "lessons.jsonl, line 1: `intent` must be a path"),
        ([{"text": "a", "intent": "['billing', 'pay']"}], "line 1: `intent` must be a path"),
        ([{"text": "a", "faq": ["x", "y"]}], "line 1: `faq` must be an entry's name"),
        ([{"text": "a", "negative_share": 40}], "line 1: `negative_share` must be a number from 0 to 1"),
        ([{"text": "a"}, {"text": "b", "intent": []}], "nothing to learn"),
        ([{"text": "a", "sentiment": "negative"}, {"text": "b", "sentiment": "very negative"}], "every `sentiment` is"),
    ],
)
def test_bad_files_are_refused_with_their_place(tmp_path, rows, message):
    with pytest.raises(TonewireError, match=message):
        prepare(read(tmp_path, rows), [], Recipe())


def test_a_bad_file_stops_the_command_before_it_starts(tmp_path):
    lessons = write_lines(tmp_path / "lessons.jsonl", [{"text": "b", "sentiment": "grumpy"}])
    result = tonewire("train", lessons, "--out", tmp_path / "bundle")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert list(tmp_path.iterdir()) == [lessons]


@pytest.mark.parametrize("spelling", [["billing", "pay"], "billing/pay", " billing > pay ", '["billing", "pay"]'])
def test_a_path_reads_alike_however_a_table_spells_it(tmp_path, spelling):
    assert read(tmp_path, [{"text": "a", "intent": spelling}])[0][0].intent == ("billing", "pay")


def test_an_intent_is_its_whole_path_and_doubtful_labels_are_named(tmp_path, caplog):
    rows = [
        {"text": "Check the status", "intent": "orders/status"},
        {"text": "check the  status", "intent": "refunds/status"},
    ]
    corpus = prepare(read(tmp_path, [*rows, {"text": "any news", "intent": "orders/status"}]), [], Recipe())
    assert corpus.intents == [(), ("orders", "status"), ("refunds", "status")]
    assert "line 2: the only example of the intent refunds/status" in caplog.text
    assert "line 2: intent refunds/status, but the same words have orders/status in" in caplog.text


def test_validation_files_lose_copies_of_training_turns_and_name_unknown_classes(tmp_path, caplog):
    training = read(tmp_path, [{"text": "pay my bill", "intent": "pay"}])
    validation = read(tmp_path, [{"text": "Pay my bill", "intent": "pay"}, {"text": "settle up", "intent": "pya"}])
    assert prepare(training, validation, Recipe()).validation == validation[1:]
    assert "line 2: no training turn has the intent pya" in caplog.text


def test_questions_with_one_answer_are_one_entry(tmp_path):
    rows = [
        {"text": "Can I park?", "answer": "Yes.", "paraphrases": ["Is there a car park?"]},
        {"text": "Parking?", "answer": "Yes."},
        {"text": "Are you open?", "faq": "hours", "answer": "Always."},
        {"text": "Who won?", "faq": "none", "answer": "Sorry."},
    ]
    assert [e.faq for e in every(read(tmp_path, rows))] == ["Can I park?"] * 3 + ["hours", ""]


def test_copies_of_a_conversation_are_never_on_both_sides_of_the_split(traffic):
    training, validation = split(read_dialogues([traffic]) * 2, share=0.2, seed=1)
    assert (len(training), len(validation)) == (160, 40)
    assert not any(dialogue in training for dialogue in validation)


def test_a_class_with_one_example_is_never_held_out(tmp_path):
    rows = [{"text": f"request {n}", "intent": f"rare{n}" if n < 20 else "common"} for n in range(40)]
    _, validation = split(read(tmp_path, rows), share=0.5, seed=1)
    assert [example.intent for example in every(validation)] == [("common",)] * 10


def test_the_starters_test_set_shares_no_long_turn_with_its_training_files():
    def long_turns(paths):
        return {e.turn.text.lower() for e in every(read_dialogues(paths)) if e.sentiment and len(e.turn.text) > 45}

    assert not long_turns([STARTER / "test.jsonl"]) & long_turns(sorted((STARTER / "conversations").iterdir()))
