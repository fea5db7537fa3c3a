"""The turns most worth labelling: unsure, varied, and from new kinds of request."""

import zlib
from collections.abc import Sequence
from itertools import cycle
from typing import Literal, NamedTuple

import numpy as np

from tonewire.analytics.review.turns import Candidate, likeness, unmatched
from tonewire.models.bundle import Habit, SentimentTask
from tonewire.models.habits import language_after
from tonewire.models.labeller import Labeller
from tonewire.models.words import split_words
from tonewire.transcripts.turn import Turn

Reason = Literal["sentiment", "intent", "check", "new"]

_TURNS_OF: tuple[Reason, ...] = ("sentiment", "intent", "check", "new", "sentiment")
"""The reasons take turns in this order."""
_SHORTLIST = 5
"""Turns that are encoded for each one that is chosen."""
_SAME_CONVERSATION = 0.8
"""What is left of a turn's worth for each one chosen from its conversation."""


class Choice(NamedTuple):
    place: int
    """In the turns that were given."""
    reason: Reason


def choose(turns: Sequence[Candidate], count: int, labeller: Labeller, done: Sequence[int] = ()) -> list[Choice]:
    """Up to `count` of these customers' turns, the best first. Each conversation's turns must be in order.

    `done` has the places of those that are labelled or being labelled. Neither they nor their words are chosen again.
    The caller leaves out held-out conversations.
    """
    worth = _worth(turns, labeller.description.sentiment)
    shortlist = _shortlist(turns, worth, count * _SHORTLIST, done)
    if not shortlist:
        return []
    listed = [turns[place] for place in shortlist]
    alike, conversations = likeness(listed, labeller), np.array([turn.conversation_id for turn in listed])
    values = {reason: np.array([worths.get(place, 0) for place in shortlist]) for reason, worths in worth.items()}
    nearest, left = np.zeros(len(listed)), np.ones(len(listed))
    chosen: list[Choice] = []
    for reason in cycle(_TURNS_OF):
        if len(chosen) == min(count, len(listed)):
            break
        gains = values[reason] * left * (1.01 - nearest)
        if gains[best := int(gains.argmax())] > 0:
            chosen.append(Choice(shortlist[best], reason))
            nearest = np.maximum(nearest, alike[best])
            left[conversations == conversations[best]] *= _SAME_CONVERSATION
            left[best] = 0
    return chosen


def _worth(turns: Sequence[Candidate], task: SentimentTask | None) -> dict[Reason, dict[int, float]]:
    """For each reason, the turns that it applies to, by place. Every worth is above 0."""
    return {
        "sentiment": {
            place: _doubt(turn.p_negative, turn.score, _thresholds(turn, task))
            for place, turn in enumerate(turns)
            if task and turn.p_negative is not None and turn.score is not None
        },
        # Doubtful turns never show where the model is sure and wrong. The checksum stands for chance.
        "check": {
            place: 0.5 + zlib.crc32(turn.text.encode(errors="replace")) / 2**33
            for place, turn in enumerate(turns)
            if turn.sentiment not in (None, "neutral")
        },
        "intent": {
            place: 1 - turn.intent_confidence
            for place, turn in enumerate(turns)
            if turn.intent_confidence is not None and turn.intent_confidence < 0.8
        },
        "new": dict.fromkeys(unmatched(turns), 1.0),
    }


def _thresholds(turn: Candidate, task: SentimentTask) -> SentimentTask | Habit:
    language = task.habits and language_after(Turn(None, "customer", turn.text, language=turn.language), None)
    return task.habits.get(language or "", task)


def _doubt(p_negative: float, score: float, task: SentimentTask | Habit) -> float:
    """1 at a threshold. Doubt about the positive side counts for less, since no rate or alert rests on it."""
    p_positive = min(max(2 * score + p_negative, 0), 1 - p_negative)  # Exact if neither extreme level has any weight.

    def near(p: float, threshold: float) -> float:
        return min(p / threshold, (1 - p) / max(1 - threshold, 1e-6))

    return max(near(p_negative, task.negative_threshold), 0.6 * near(p_positive, task.positive_threshold), 1e-4)


def _shortlist(
    turns: Sequence[Candidate], worth: dict[Reason, dict[int, float]], size: int, done: Sequence[int]
) -> list[int]:
    """The worthiest for each reason, no two with the same words."""
    ranked = {reason: sorted(worths, key=worths.__getitem__) for reason, worths in worth.items()}
    taken: dict[tuple[str, ...], int | None] = {tuple(split_words(turns[place].text)): None for place in done}
    size += len(taken)
    for reason in cycle(_TURNS_OF):
        if len(taken) >= size or not any(ranked.values()):
            break
        if ranked[reason]:
            place = ranked[reason].pop()
            taken.setdefault(tuple(split_words(turns[place].text)), place)
    return [place for place in taken.values() if place is not None]
