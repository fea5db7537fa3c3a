"""From the networks' logits to the words and numbers of a label."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tonewire.models.bundle import FaqTask, IntentTask, SentimentTask
from tonewire.models.engines.engine import Floats
from tonewire.models.label import SENTIMENTS, Intent, Sentiment

Doubles = NDArray[np.float64]

_DIGITS = 4
_SURE = 0.5
"""The share of its parent's probability that a child needs. At most one child can have more."""
NEGATIVE, NEUTRAL, POSITIVE = range(3)


class Mood(NamedTuple):
    sentiment: Sentiment
    p_negative: float
    score: float


class Request(NamedTuple):
    intent: Intent
    confidence: float | None


class Match(NamedTuple):
    probability: float
    entry: str


def sides(p_negative: Doubles, p_positive: Doubles, task: SentimentTask) -> NDArray[np.intp]:
    """The side that is furthest past its threshold, or neutral if neither reaches it."""
    odds = [p_negative / task.negative_threshold, np.ones_like(p_negative), p_positive / task.positive_threshold]
    side: NDArray[np.intp] = np.argmax(odds, axis=0)
    return side


def moods(logits: Floats, task: SentimentTask) -> list[Mood]:
    """The side is chosen before the level, or a turn split between both negative levels could come out neutral."""
    very_negative, negative, _, positive, very_positive = softmax(logits).T
    p_negative = very_negative + negative
    side = sides(p_negative, positive + very_positive, task)
    level = np.choose(side, [np.where(very_negative > negative, 0, 1), 2, np.where(very_positive > positive, 4, 3)])
    score = very_positive - very_negative + (positive - negative) / 2
    # Adding zero turns -0.0 into 0.0.
    rows = zip(level.tolist(), p_negative.round(_DIGITS).tolist(), (score.round(_DIGITS) + 0.0).tolist(), strict=True)
    return [Mood(SENTIMENTS[index], p, expected) for index, p, expected in rows]


def strongest(pieces: Sequence[Mood]) -> Mood:
    """A long turn's mood. A complaint counts wherever it stands, however much calm detail surrounds it."""
    if len(pieces) == 1:
        return pieces[0]
    return max(pieces, key=lambda mood: (mood.sentiment.endswith("negative"), abs(mood.score)))


def clearest(pieces: Sequence[Request]) -> Request:
    """A long turn's request."""
    if len(pieces) == 1:
        return pieces[0]
    return max(pieces, key=lambda request: (len(request.intent), request.confidence or 0))


def matches(logits: Floats, task: FaqTask) -> list[Match]:
    """Each row's likeliest entry, whether or not it reaches the threshold."""
    entries = list(task.answers)
    probabilities = (1 + np.tanh(logits.max(axis=1).astype(np.float64) / 2)) / 2
    rows = zip(probabilities.round(_DIGITS).tolist(), logits.argmax(axis=1).tolist(), strict=True)
    return [Match(probability, entries[index]) for probability, index in rows]


class IntentTree:
    def __init__(self, task: IntentTask) -> None:
        outputs, self._task = task.paths, task
        nodes: list[Intent] = sorted({path[:depth] for path in outputs for depth in range(len(path) + 1)})
        places = {node: place for place, node in enumerate(nodes)}
        self._nodes = nodes
        self._under = [[i for i, path in enumerate(outputs) if path[: len(node)] == node] for node in nodes]
        self._parents = np.array([places[node[:-1]] for node in nodes])
        self._depths = np.array([len(node) for node in nodes])

    def requests(self, logits: Floats) -> list[Request]:
        """For each row, a walk down the tree that stops where the model is unsure.

        A node's probability is the sum of the outputs under it. The top level needs the task's threshold.
        """
        outputs = softmax(logits).T
        mass = np.array([sum(outputs[index] for index in under) for under in self._under])  # [nodes, rows]
        rows, reached = np.arange(len(logits)), np.zeros(len(logits), np.intp)
        for depth in range(1, self._depths.max() + 1):
            open_to = (self._depths == depth)[:, None] & (self._parents[:, None] == reached)
            children = np.where(open_to, mass, 0)
            needed = self._task.threshold if depth == 1 else _SURE * mass[reached, rows]
            reached = np.where(children.max(axis=0) > needed, children.argmax(axis=0), reached)
        reached[outputs[0] > self._task.veto] = 0
        confidence = mass[reached, rows].round(_DIGITS)
        return [
            Request(self._nodes[node], p if node else None)
            for node, p in zip(reached.tolist(), confidence.tolist(), strict=True)
        ]


def softmax(logits: Floats) -> Doubles:
    weights = np.exp(logits.astype(np.float64) - logits.max(axis=1, keepdims=True))
    probabilities: Doubles = weights / weights.sum(axis=1, keepdims=True)
    return probabilities
