import numpy as np
import pytest

from tonewire.models.batching import by_length
from tonewire.models.bundle import FaqTask, IntentTask, SentimentShape, SentimentTask
from tonewire.models.decisions import IntentTree, matches, moods

PATHS = [(), ("billing", "invoice"), ("billing", "pay"), ("delivery", "pay"), ("human_agent",)]
TREE = IntentTree(IntentTask(PATHS, threshold=0.45))
SHAPE = SentimentShape(8, 8, 2, 2, ())


def logits(*probabilities):
    return np.log(np.array([probabilities], np.float32) + 1e-12)


@pytest.mark.parametrize(
    ("probabilities", "intent", "confidence"),
    [
        ((0.1, 0.7, 0.1, 0.1, 0.0), ("billing", "invoice"), 0.7),
        ((0.1, 0.4, 0.4, 0.1, 0.0), ("billing",), 0.8),
        ((0.2, 0.0, 0.4, 0.4, 0.0), (), None),
        ((0.9, 0.0, 0.0, 0.0, 0.1), (), None),
        ((0.0, 0.0, 0.0, 0.1, 0.9), ("human_agent",), 0.9),
    ],
)
def test_an_intent_is_cut_where_the_model_is_no_longer_sure(probabilities, intent, confidence):
    assert TREE.requests(logits(*probabilities)) == [(intent, confidence)]


def test_a_low_threshold_does_not_overrule_a_likely_none():
    rows = logits(0.7, 0.28, 0, 0.02, 0)
    assert IntentTree(IntentTask(PATHS, 0.2)).requests(rows)[0].intent == ("billing", "invoice")
    assert IntentTree(IntentTask(PATHS, 0.2, veto=0.5)).requests(rows) == [((), None)]


def test_a_turn_split_between_both_negative_levels_is_negative():
    assert moods(logits(0.28, 0.32, 0.4, 0, 0), SentimentTask(SHAPE, 0.5, 0.5)) == [("negative", 0.6, -0.44)]


def test_a_side_needs_its_threshold_and_its_probability_is_told_as_it_is():
    rows = logits(0, 0.35, 0.25, 0.4, 0)
    assert moods(rows, SentimentTask(SHAPE, 0.5, 0.5))[0][:2] == ("neutral", 0.35)
    assert moods(rows, SentimentTask(SHAPE, 0.3, 0.5))[0][:2] == ("negative", 0.35)


def test_each_faq_entry_has_a_probability_of_its_own():
    assert matches(np.array([[-3, 0], [-900, -901]], np.float32), FaqTask({"a": "", "b": ""}, 0.5)) == [
        (0.5, "b"),
        (0, "a"),
    ]


def test_batches_hold_similar_lengths_within_the_token_budget():
    pieces = [[0] * length for length in (3, 40, 4, 4, 9, 3, 10)]
    assert list(by_length(pieces, token_budget=12, step=2)) == [
        ([0, 2, 3], 4),
        ([5], 4),
        ([4], 10),
        ([6], 10),
        ([1], 40),
    ]
