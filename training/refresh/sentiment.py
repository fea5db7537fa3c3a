"""Correcting sentiment: for each language with enough judged turns, a linear layer whose output is added to the logits.

It reads the logits, the turn's vector and its tokens, and is held near zero, since a few hundred labels are noisy.
"""

import logging
from collections import Counter
from collections.abc import Container
from typing import NamedTuple

import torch
from msgspec.structs import replace
from torch import Tensor
from torch.nn.functional import cross_entropy, embedding_bag, one_hot

from tonewire.models.bundle import Habit
from tonewire.models.habits import features_of, tokens_of
from tonewire.models.label import SENTIMENTS
from tonewire.models.reader import CUSTOMER
from tonewire.models.runtime import Pieces
from tonewire.training.drafts import Draft
from tonewire.training.encoding import Frozen
from tonewire.training.inheritance import inherit_sentiment
from tonewire.training.measures import SIDE_OF_LEVEL
from tonewire.training.network import Network, Sentiment
from tonewire.training.recipe import Recipe
from tonewire.training.refresh.lessons import SHARED_BY, Rows, Spotted, settle
from tonewire.training.refresh.wordings import agreed_wordings

log = logging.getLogger(__name__)

_FEWEST, _FEWEST_USUAL = 30, 100
_BIAS_GIVE, _LOGIT_GIVE, _VECTOR_GIVE, _LEVEL_GIVE = 0.7, 0.1, 0.45, 0.4
"""The standard deviations of the weights' priors. That of a probability's or a token's weight is 1."""
_SPOTTED_WEIGHT, _PASSED_OVER = 0.3, 7
"""Errors alone would teach the opposite of all that the model knows. Each stands beside turns that were let be."""
_THRESHOLDS = torch.arange(0.1, 0.7, 0.02)


class Heard(NamedTuple):
    """A row for each piece of a customer's turn."""

    logits: Tensor
    vectors: Tensor
    pieces: Pieces
    shares: Tensor

    def only(self, rows: list[int]) -> "Heard":
        return Heard(self.logits[rows], self.vectors[rows], [self.pieces[row] for row in rows], self.shares[rows])


def correct_sentiment(draft: Draft, served: Frozen, taught: Rows, traffic: Rows, judgeable: Container[str]) -> Draft:
    if not (task := draft.about.sentiment):
        return draft
    habits, judged = {}, _judged_by_language(taught, judgeable)
    if judged and (network := inherit_sentiment(draft, served, Recipe())):
        lessons, usual = (_hear(network, served, rows) for rows in (taught, traffic))
        shared = _shared_tokens(taught, traffic)
        for language, rows in judged.items():
            # Corrected conversations are not ordinary ones, so they stand in only where the traffic is too thin.
            ordinary = usual.only([row for row, spoken in enumerate(traffic.languages) if spoken == language])
            if len(ordinary.pieces) < _FEWEST_USUAL:
                ordinary = lessons.only([row for row, spoken in enumerate(taught.languages) if spoken == language])
            examples = [taught.examples[row] for row in rows]
            levels = torch.tensor([SENTIMENTS.index(example.sentiment) for example in examples])
            spotted = torch.tensor([isinstance(example, Spotted) for example in examples])
            habits[language] = fit_habit(lessons.only(rows), levels, spotted, ordinary, shared)
    wordings = agreed_wordings("sentiment", taught, traffic, SENTIMENTS, draft.about.words)
    task = replace(task, habits=habits, wordings=wordings)
    return draft._replace(about=replace(draft.about, sentiment=task))


def fit_habit(judged: Heard, levels: Tensor, spotted: Tensor, usual: Heard, shared: set[int]) -> Habit:
    count, pieces = len(levels), [*judged.pieces, *usual.pieces]
    logits, vectors = torch.cat([judged.logits, usual.logits]), torch.cat([judged.vectors, usual.vectors])
    features = torch.from_numpy(features_of(logits.numpy(), vectors.numpy())).float()
    known = sorted({token for piece in judged.pieces for token in piece} & shared)
    ids, starts, shares = (torch.from_numpy(column) for column in tokens_of(pieces))
    places = torch.searchsorted(torch.tensor(known), ids).clamp(max=len(known) - 1)
    shares = shares.float() * (torch.tensor(known)[places] == ids)

    own = judged.shares * torch.where(spotted, _SPOTTED_WEIGHT, 1)
    weights = torch.cat([own, usual.shares * _PASSED_OVER * own[spotted].sum() / usual.shares.sum()])
    targets = torch.cat([one_hot(levels, len(SENTIMENTS)), usual.logits.softmax(1)])
    # Most of a shift is shared by the levels of a side.
    spread = torch.cat([torch.eye(3)[SIDE_OF_LEVEL].T, _LEVEL_GIVE * torch.eye(len(SENTIMENTS))])
    axes = _axes(features)
    dense, sparse = torch.zeros(len(axes), len(spread)), torch.zeros(len(known), len(spread))

    def moved() -> Tensor:
        of_tokens = embedding_bag(places, sparse @ spread, starts, mode="sum", per_sample_weights=shares)
        return logits + features @ (axes @ dense @ spread) + of_tokens

    settle([dense, sparse], lambda: cross_entropy(moved(), targets, reduction="none") @ weights, stiffness=1)
    p = moved()[count:].softmax(1)
    negative, positive = (_threshold(side.sum(1), usual.shares) for side in (p[:, :2], p[:, 3:]))
    layer, table = (each.double().round(decimals=4).tolist() for each in (axes @ dense @ spread, sparse @ spread))
    return Habit(negative, positive, layer, dict(zip(known, table, strict=True)))


def _judged_by_language(taught: Rows, judgeable: Container[str]) -> dict[str, list[int]]:
    """The rows of each language that has enough."""
    found: dict[str, list[int]] = {}
    for row, (example, language) in enumerate(zip(taught.examples, taught.languages, strict=True)):
        if example.sentiment and language:
            found.setdefault(language, []).append(row)
    for language, rows in list(found.items()):
        if (turns := round(float(taught.shares[rows].sum()))) < _FEWEST:
            log.info("sentiment in %s has %d of the %d judged turns that it needs", language, turns, _FEWEST)
            del found[language]
        elif language not in judgeable:
            log.info("sentiment in %s is not learnt until more of its random sample is judged", language)
            del found[language]
    return dict(sorted(found.items()))


def _hear(network: Sentiment, served: Frozen, rows: Rows) -> Heard:
    vectors: list[Tensor] = []
    with network.register_forward_pre_hook(lambda _, given: vectors.append(given[2])):
        logits = Network(served, network, None).predict_all(rows.conversations).sentiments
    return Heard(logits, torch.cat(vectors), rows.pieces(), rows.shares)


def _shared_tokens(taught: Rows, traffic: Rows) -> set[int]:
    """Counted in each apart, since a conversation may be in both. The tokens around every piece are among them."""
    shared = set(taught.pieces()[0][:1])
    for rows in taught, traffic:
        said = (
            {token for step in steps if step.side == CUSTOMER for token in step.ids} for steps in rows.conversations
        )
        counts = Counter(token for tokens in said for token in tokens)
        shared |= {token for token, count in counts.items() if count >= SHARED_BY}
    return shared


def _axes(features: Tensor) -> Tensor:
    """From weights with a prior of unit variance, to those on the features.

    The vector is half whitened: training has left a few directions with nearly all the variance, and what it missed
    lies in the others.
    """
    levels = len(SENTIMENTS)
    variances, axes = torch.linalg.eigh(features[:, 1 + 2 * levels :].T.cov())
    kept = 1 / (variances + variances.mean() + 1e-3)
    whitened = _VECTOR_GIVE * axes * (kept / (kept @ variances + 1e-3)).sqrt()
    gives = torch.tensor([_BIAS_GIVE] + [_LOGIT_GIVE] * levels + [1] * levels)
    whole: Tensor = torch.block_diag(gives.diag(), whitened)
    whole[0] -= features[:, 1 + levels :].mean(0) @ whole[1 + levels :]
    return whole


def _threshold(p: Tensor, shares: Tensor) -> float:
    """With the best F1 to be expected on the traffic. The corrected turns would mislead: few of them are ordinary."""
    said = (p > _THRESHOLDS[:, None]) * shares
    expected = said @ p / (said.sum(1) + shares @ p)
    # Where no turn is near, many thresholds do alike.
    return round(float(_THRESHOLDS[expected >= expected.max() - 1e-3].median()), 2)
