"""From the networks' logits to the words and numbers of a label."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tonewire.models.label import SENTIMENTS, Intent, Sentiment
from tonewire.models.runtime import Floats

_DIGITS = 4
_SURE = 0.5
"""More than half of the probability can lie under only one branch at each level, so the sure nodes form one path."""


class Mood(NamedTuple):
    sentiment: Sentiment
    p_negative: float
    score: float


class Request(NamedTuple):
    intent: Intent
    confidence: float | None


def moods(logits: Floats) -> list[Mood]:
    """The side is chosen before the level, or a turn split between both negative levels could come out neutral."""
    very_negative, negative, neutral, positive, very_positive = _softmax(logits).T
    p_negative = very_negative + negative
    side = np.argmax([p_negative, neutral, positive + very_positive], axis=0)
    level = np.choose(side, [np.where(very_negative > negative, 0, 1), 2, np.where(very_positive > positive, 4, 3)])
    score = very_positive - very_negative + (positive - negative) / 2
    # Adding zero turns -0.0 into 0.0.
    rows = zip(level.tolist(), p_negative.round(_DIGITS).tolist(), (score.round(_DIGITS) + 0.0).tolist(), strict=True)
    return [Mood(SENTIMENTS[index], p, expected) for index, p, expected in rows]


def strongest(pieces: Sequence[Mood]) -> Mood:
    """A long turn's mood. A complaint counts wherever it stands, however much calm detail surrounds it."""
    return max(pieces, key=lambda mood: (mood.sentiment.endswith("negative"), abs(mood.score)))


def clearest(pieces: Sequence[Request]) -> Request:
    """A long turn's request."""
    return max(pieces, key=lambda request: (len(request.intent), request.confidence or 0))


class IntentTree:
    def __init__(self, outputs: Sequence[Intent]) -> None:
        nodes = {path[:depth] for path in outputs for depth in range(1, len(path) + 1)}
        self._nodes: list[Intent] = [(), *sorted(nodes, key=lambda node: (len(node), node))]
        self._under = [[i for i, path in enumerate(outputs) if path[: len(node)] == node] for node in self._nodes]

    def requests(self, logits: Floats) -> list[Request]:
        """For each row, the deepest node that is more likely than not, with the probability of all under it."""
        outputs = _softmax(logits).T
        mass = np.array([sum(outputs[index] for index in under) for under in self._under])
        deepest = len(self._nodes) - 1 - np.argmax(mass[::-1] > _SURE, axis=0)
        confidence = mass[deepest, np.arange(len(logits))].round(_DIGITS)
        return [
            Request(self._nodes[node], p if node else None)
            for node, p in zip(deepest.tolist(), confidence.tolist(), strict=True)
        ]


def _softmax(logits: Floats) -> NDArray[np.float64]:
    weights = np.exp(logits.astype(np.float64) - logits.max(axis=1, keepdims=True))
    probabilities: NDArray[np.float64] = weights / weights.sum(axis=1, keepdims=True)
    return probabilities
