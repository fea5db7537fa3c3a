"""Correcting sentiment: the classifier and the two thresholds."""

import logging

import torch
from msgspec.structs import replace
from torch import Tensor
from torch.nn.functional import cross_entropy, one_hot, pad

from tonewire.models import bundle as layout
from tonewire.models.label import SENTIMENTS
from tonewire.training.drafts import Draft
from tonewire.training.encoding import Frozen
from tonewire.training.inheritance import inherit_sentiment
from tonewire.training.measures import SIDE_OF_LEVEL
from tonewire.training.network import Network, Sentiment
from tonewire.training.recipe import Recipe
from tonewire.training.refresh.lessons import Rows, Spotted, anchor_weights, settle, untouched
from tonewire.training.refresh.originals import corrected, with_weights

log = logging.getLogger(__name__)

_FEWEST = 30
_STIFFNESS, _TEMPERATURE_GIVE = 2.0, 0.4
_TRAFFIC_WEIGHT = 30
_SPOTTED_WEIGHT, _PASSED_OVER = 0.3, 7
"""Errors alone would teach the opposite of all that the model knows. Each stands beside turns that were let be."""
_THRESHOLDS = torch.arange(0.1, 0.7, 0.02)


def correct_sentiment(draft: Draft, served: Frozen, taught: Rows, traffic: Rows) -> Draft:
    levels = {row: SENTIMENTS.index(each.sentiment) for row, each in enumerate(taught.examples) if each.sentiment}
    known, task = list(levels), draft.about.sentiment
    if 0 < (turns := round(float(taught.shares[known].sum()))) < _FEWEST:
        log.info("sentiment has %d of the %d judged turns that it needs", turns, _FEWEST)
    if turns < _FEWEST or not task or not (network := inherit_sentiment(draft, served, Recipe())):
        return draft
    classifier = network.requires_grad_(False).context.classifier
    start, usual = torch.cat([classifier.weight.T, classifier.bias[None]]), _features(network, served, traffic)
    features = torch.cat([_features(network, served, taught)[known], usual])
    targets = torch.cat([one_hot(torch.tensor(list(levels.values())), len(SENTIMENTS)), (usual @ start).softmax(1)])
    spotted = torch.tensor([isinstance(taught.examples[row], Spotted) for row in known])
    own = taught.shares[known] * torch.where(spotted, _SPOTTED_WEIGHT, 1)
    total = _TRAFFIC_WEIGHT + _PASSED_OVER * float(own[spotted].sum())
    languages = traffic.languages, [taught.languages[row] for row in known]
    weights = torch.cat([own, anchor_weights(*languages, total)])
    axes, shift, sharper = _axes(features[:, :-1]), torch.zeros_like(start), torch.zeros(())

    def layer() -> Tensor:
        return start * (_TEMPERATURE_GIVE * sharper).exp() + axes @ shift

    def loss() -> Tensor:
        return cross_entropy(features @ layer(), targets, reduction="none") @ weights

    settle([shift, sharper], loss, _STIFFNESS)
    p = (usual @ layer()).softmax(1)
    negative, positive = (_threshold(side.sum(1), traffic.shares) for side in (p[:, :2], p[:, 3:]))
    if (apart := torch.tensor(untouched(*languages))).any():
        # The thresholds are shared, so these languages keep their labels only if their odds move as those did.
        odds = torch.tensor([[negative, 0.5, positive], [task.negative_threshold, 0.5, task.positive_threshold]]).logit(
            1e-3
        )
        targets[len(known) :][apart] = (usual[apart] @ start + (odds[0] - odds[1])[SIDE_OF_LEVEL]).softmax(1)
        settle([shift, sharper], loss, _STIFFNESS)
    moved = {"classifier.weight": layer()[:-1].T, "classifier.bias": layer()[-1]}
    graph = with_weights(draft.content[layout.CONTEXT], moved)
    return corrected(draft, "sentiment", graph, replace(task, negative_threshold=negative, positive_threshold=positive))


def _features(network: Sentiment, served: Frozen, rows: Rows) -> Tensor:
    """What the classifier is given for each piece, and a 1 for its bias."""
    found: list[Tensor] = []
    with network.context.classifier.register_forward_pre_hook(lambda _, given: found.append(given[0])):
        Network(served, network, None).predict_all(rows.conversations)
    return pad(torch.cat(found), (0, 1), value=1)


def _axes(inputs: Tensor) -> Tensor:
    """From weights on centred, half-whitened inputs of unit length, and a bias, to those on the inputs themselves.

    Training has left a few directions with nearly all the variance, and what it missed lies in the others.
    """
    variances, axes = torch.linalg.eigh(inputs.T.cov())
    kept = 1 / (variances + variances.mean() + 1e-9)
    scaled = axes * (kept / (kept @ variances + 1e-9)).sqrt()
    whole: Tensor = torch.block_diag(scaled, torch.ones(1, 1))
    whole[-1, :-1] = -inputs.mean(0) @ scaled
    return whole


def _threshold(p: Tensor, shares: Tensor) -> float:
    """With the best F1 to be expected on the traffic. The corrected turns would mislead: few of them are ordinary."""
    said = (p > _THRESHOLDS[:, None]) * shares
    expected = said @ p / (said.sum(1) + shares @ p)
    # Where no turn is near, many thresholds do alike.
    return round(float(_THRESHOLDS[expected >= expected.max() - 1e-3].median()), 2)
