import random
import re
import unicodedata
from itertools import pairwise
from pathlib import Path

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from tonewire.models import Conversation, Labeller
from tonewire.models.shelf import Shelf
from tonewire.transcripts import TonewireError, Turn


def labels(labeller, *texts, **fields):
    return [each.label for each in labeller.stream(Turn("c", "customer", text, **fields) for text in texts)]


@pytest.fixture(scope="module")
def expected(labeller, turns):
    return {each.entry.id: each.label for each in labeller.stream(turns)}


@settings(max_examples=12)
@given(seed=st.integers(), cuts=st.integers(0, 200))
def test_a_label_depends_on_neither_its_neighbours_nor_the_cuts(labeller, turns, expected, seed, cuts):
    chance = random.Random(seed)
    chosen = chance.sample(sorted({turn.conversation_id for turn in turns}), 20)
    scripts = {name: iter([turn for turn in turns if turn.conversation_id == name]) for name in chosen}
    order = [turn.conversation_id for turn in turns if turn.conversation_id in chosen]
    mixed = [next(scripts[name]) for name in chance.sample(order, len(order))]
    edges = sorted([0, len(mixed), *(chance.randrange(len(mixed)) for _ in range(cuts))])

    states = {}
    for start, end in pairwise(edges):
        results, moved = labeller.label(mixed[start:end], states)
        states |= moved
        assert [each.label for each in results] == [expected[each.entry.id] for each in results]


def test_more_threads_give_the_same_labels(turns, expected):
    assert {each.entry.id: each.label for each in Labeller(device="cpu", threads=2).stream(turns)} == expected


def test_the_state_passed_in_is_left_as_it_was(labeller):
    _, states = labeller.label([Turn("c", "customer", "My parcel is late.")])
    before = dict(states)
    _, moved = labeller.label([Turn("c", "customer", "Still nothing.")], states)
    assert states == before
    assert (states["c"].turns, moved["c"].turns) == (1, 2)


def test_only_the_ids_grow_with_the_conversation(labeller):
    turn = Turn("c", "customer", "Where is my refund for the order?")
    short, long = (labeller.label([turn] * count)[1]["c"] for count in (5, 300))
    assert (len(short.bags), len(short.memory)) == (len(long.bags), len(long.memory))
    assert max(long.bags) == 255


def test_each_side_has_its_own_bag(labeller):
    def bags(role):
        state = labeller.label([Turn("c", role, "환불해주세요 refund")])[1]["c"]
        return sum(state.bags[: len(state.bags) // 2]), sum(state.bags[len(state.bags) // 2 :])

    assert (bags("customer"), bags("agent"), bags("bot")) == ((2, 0), (0, 2), (0, 2))


def test_context_moves_a_label(labeller):
    after_trouble = labels(labeller, "This is the fourth time you have lost my order!", "And now?")[1]
    after_calm = labels(labeller, "I have opened the settings page.", "And now?")[1]
    assert after_trouble.p_negative > after_calm.p_negative


def test_a_resend_counts_once_and_the_same_words_under_a_new_id_count_again(labeller):
    said = [("m2", "still broken"), ("m3", "hello??"), ("m3", "hello??"), ("m4", "hello??"), ("m4", "anyone?")]
    turns = [Turn("c", "customer", text, message_id=name) for name, text in said]
    results, states = labeller.label(turns)
    assert [each and each.position for each in results] == [0, 1, None, 2, 3]
    assert labeller.label(turns, states) == ([None] * 5, {})


def test_turns_that_stand_alone_share_nothing(labeller):
    results, states = labeller.label([Turn(None, "customer", text, message_id="1") for text in ("ok", "awful!", "ok")])
    assert results[0].label == results[2].label
    assert states == {}


@pytest.mark.parametrize(
    "turn",
    [
        Turn("c", "agent", "I am so sorry about that."),
        Turn("c", "system", "The customer has left."),
        Turn("c", "customer", ""),
        Turn("c", "customer", "58812 ?!"),
        Turn("c", "customer", "someone@example.com"),
        Turn("c", "customer", "退款"),
        Turn("c", "customer", "Где мой заказ?"),
        Turn("c", "customer", "Ik wil mijn bestelling vandaag nog annuleren"),
        Turn("c", "customer", "Dov'è?", language="it-IT"),
    ],
)
def test_what_cannot_be_judged_is_unscored_and_never_neutral(labeller, turn):
    (result,) = labeller.stream([turn])
    assert (result.label.sentiment, result.label.p_negative, result.label.score, result.label.intent) == (None,) * 3 + (
        (),
    )


@pytest.mark.parametrize("language", [None, "en", "EN-us", "English", "ko_KR", "unknown"])
def test_a_supported_or_unknown_language_tag_changes_nothing(labeller, language):
    assert labels(labeller, "Hi, about my bill", language=language) == labels(labeller, "Hi, about my bill")


def test_how_a_keyboard_spells_the_same_words_changes_nothing(labeller):
    plain = labels(labeller, "Where's my refund?", "환불은 언제 되나요?")
    assert labels(labeller, "WHERE’S MY\u00a0REFUND?", unicodedata.normalize("NFD", "환불은 언제 되나요?")) == plain


def test_an_unsupported_turn_leaves_the_context_as_it_was(labeller):
    first, foreign, last = labels(labeller, "Hi, about my bill", "我想取消我的订单", "ok")
    assert [first, last] == labels(labeller, "Hi, about my bill", "ok")
    assert (foreign.sentiment, foreign.topic) == (None, first.topic)


def test_a_long_turn_is_read_to_its_end(labeller):
    calm = "I would like to order two blue chairs and one small table for the kitchen. " * 800
    (plain,), (complaint,) = (
        labels(labeller, calm + ending)
        for ending in ("", "This is outrageous, you are liars and I am sick of your useless service! " * 3)
    )
    assert plain.sentiment == "neutral"
    assert complaint.sentiment in ("negative", "very_negative")


@settings(max_examples=150)
@given(st.text())
def test_any_text_gets_a_label(labeller, text):
    (label,) = labels(labeller, text)
    assert (label.sentiment is None) == (label.score is None)
    assert label.score is None or (-1 <= label.score <= 1 and 0 <= label.p_negative <= 1)


def test_state_from_another_bundle_is_refused(labeller):
    turn = Turn("c", "customer", "hello")
    state = replace(labeller.label([turn])[1]["c"], bundle="another")
    with pytest.raises(TonewireError, match="another bundle"):
        labeller.label([turn], {"c": state})


def test_state_comes_back_whole_from_disk(labeller, turns):
    _, states = labeller.label(turns[:200])
    shelf = Shelf(in_memory=3)
    shelf.keep(states)
    assert shelf.fetch([*states, None, "new"]) == states


def test_the_manuals_examples_run(capsys):
    manual = (Path(__file__).parents[2] / "docs" / "python.md").read_text(encoding="utf-8")
    names = {}
    exec("".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), names)
    assert capsys.readouterr().out.count("\n") == 3
    state = names["conversations"]["c-1"]
    assert state.turns == 3
    assert msgspec.msgpack.decode(msgspec.msgpack.encode(state), type=Conversation) == state
