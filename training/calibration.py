"""Fitting probabilities and thresholds to the validation turns.

Temperature scaling (Guo et al., 2017) makes a probability of 0.8 right about four times in five.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor
from torch.nn.functional import cross_entropy

from tonewire.models.bundle import IntentTask, SentimentShape, SentimentTask
from tonewire.models.decisions import IntentTree, sides, softmax
from tonewire.models.label import Intent
from tonewire.models.networks.intents import SCALE, Intents
from tonewire.models.networks.sentiment import TopicAwareSentiment
from tonewire.training.batches import UNLABELLED, Step
from tonewire.training.losses import sentiment_targets
from tonewire.training.measures import SIDE_OF_LEVEL, macro_f1

_MIN_TURNS = 50
"""On fewer validation turns, what is fitted is mostly noise."""
_MIN_OTHERS = 20
_TEMPERATURES = torch.logspace(-1.5, 2, 36, base=2).tolist()
_SIDE_THRESHOLDS = np.arange(0.08, 0.7, 0.02).round(2).tolist()
_NO_INTENT_WEIGHT = (0.15, 0.5)
"""Lists of requests hold almost nothing out of scope and conversations little else, and neither may decide alone."""
_MAX_REFUSED = 0.002
"""With too little out of scope to measure on, the share of right answers that the threshold may cost."""


@torch.no_grad()
def calibrate_sentiment(
    network: TopicAwareSentiment, logits: Tensor, steps: Sequence[Step], earlier: SentimentTask | None
) -> SentimentTask:
    """Folds the temperature into the classifier."""
    p = logits.softmax(1)
    logits, steps = _by_turn(logits, steps, torch.maximum(p[:, :2].sum(1), p[:, 3:].sum(1)))
    targets = sentiment_targets(steps)
    if (known := targets.any(1)).sum() < _MIN_TURNS:
        # A refresh's corrections were those of the earlier weights.
        return replace(earlier, habits={}, wordings={}) if earlier else SentimentTask(network.shape, 0.5, 0.5)
    temperature = min(_TEMPERATURES, key=lambda t: float(cross_entropy(logits[known] / t, targets[known])))
    for parameter in network.classifier.parameters():
        parameter.div_(temperature)
    return fit_thresholds(network.shape, logits / temperature, steps)[0]


def fit_thresholds(shape: SentimentShape, logits: Tensor, steps: Sequence[Step]) -> tuple[SentimentTask, float]:
    """The thresholds with the best macro-F1, and that F1. Each is averaged with its neighbours', against luck.

    A turn on which labellers would disagree counts in part for each side.
    """
    targets = sentiment_targets(steps)
    known = targets.any(1)
    truth, p = targets[known].numpy() @ np.eye(3)[SIDE_OF_LEVEL], softmax(logits[known].numpy())
    tasks = [SentimentTask(shape, *pair) for pair in product(_SIDE_THRESHOLDS, repeat=2)]
    p_negative, p_positive = p[:, :2].sum(1), p[:, 3:].sum(1)
    confusions = (truth.T @ np.eye(3)[sides(p_negative, p_positive, task)] for task in tasks)
    scores = np.reshape(list(map(macro_f1, confusions)), (len(_SIDE_THRESHOLDS), -1))
    around = np.lib.stride_tricks.sliding_window_view(np.pad(scores, 2, "edge"), (5, 5)).mean(axis=(2, 3))
    return tasks[around.argmax()], float(around.max())


@torch.no_grad()
def calibrate_intents(network: Intents, paths: list[Intent], cosines: Tensor, steps: Sequence[Step]) -> IntentTask:
    """Sets the levels' weights, and finds the threshold below which a turn has no intent."""
    cosines, steps = _by_turn(cosines, steps, network.logits(cosines).softmax(1)[:, 1:].amax(1))
    truth = torch.tensor([step.intent for step in steps])
    if (known := truth != UNLABELLED).sum() < _MIN_TURNS:
        return IntentTask(paths, 0.5)
    cosines, truth = cosines[known], truth[known]

    def loss(weights: Tensor) -> float:
        network.weights.copy_(weights)
        return float(cross_entropy(network.logits(cosines), truth))

    mixes = [torch.tensor([*[upper] * (len(network.levels) - 1), 1]) for upper in (0, 0.15, 0.3, 0.6)]
    network.weights.copy_(min((SCALE * mix / t for mix in mixes for t in _TEMPERATURES), key=loss))

    tops = IntentTree(IntentTask([path[:1] for path in paths], 0)).requests(network.logits(cosines).numpy())
    confidence = np.array([top.confidence or 0 for top in tops])
    wanted = [paths[index][:1] for index in truth.tolist()]
    right = confidence[[top.intent == want != () for top, want in zip(tops, wanted, strict=True)]]
    others = confidence[[not want for want in wanted]]
    if not len(right):
        return IntentTask(paths, 0.5)
    if len(others) < _MIN_OTHERS:
        return IntentTask(paths, min(0.5, float(np.quantile(right, _MAX_REFUSED, method="lower")) - 1e-4), veto=0.5)
    weight = np.clip(len(others) / len(tops), *_NO_INTENT_WEIGHT)
    candidates = np.arange(0.05, 0.99, 0.01).round(2)
    kept, refused = (right > candidates[:, None]).sum(1), (others <= candidates[:, None]).mean(1)
    scores = (1 - weight) * kept / max(1, len(tops) - len(others)) + weight * refused
    return IntentTask(paths, float(np.median(candidates[scores >= scores.max() - 0.002])))


def _by_turn(rows: Tensor, steps: Sequence[Step], strength: Tensor) -> tuple[Tensor, list[Step]]:
    """A long turn is judged by its strongest piece, so that is the one to calibrate on."""
    strengths, chosen = strength.tolist(), list[int]()
    for row, step in enumerate(steps):
        if step.opens_turn or not chosen:
            chosen.append(row)
        elif strengths[row] > strengths[chosen[-1]]:
            chosen[-1] = row
    return rows[chosen], [steps[row] for row in chosen]
