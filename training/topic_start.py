"""Giving the topic models readable topics before joint training.

From random weights, a neural topic model on short conversations collapses to a few topics with the same words.
So each starts from a matrix factorisation of its own bags, and its encoder first learns to use those topics.
"""

import warnings
from collections.abc import Sequence

import numpy as np
import torch
from sklearn.decomposition import NMF
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfTransformer
from torch import Tensor

from tonewire.models.networks.sentiment import TopicAwareSentiment, three_bags
from tonewire.models.networks.topics import TopicModel
from tonewire.training.batches import Stretch, running_bags

_MAX_CONVERSATIONS = 10_000
_MIN_WORDS_A_TOKEN = 0.04
_STEPS = 600
_BAGS_A_STEP = 128
_TOP_WORDS = 10


def start_topics(models: Sequence[TopicModel], stretches: Sequence[Stretch], seed: int) -> list[TopicModel | None]:
    """The models again, with None for one whose side never used a known word."""
    started: list[TopicModel | None] = []
    for model, bags in zip(models, final_bags(models[0], stretches), strict=True):
        if len(bags := bags[bags.sum(1) > 0]):
            _factorise(model, bags, seed)
            _teach_encoder(model, bags)
        started.append(model if len(bags) else None)
    return started


@torch.no_grad()
def note_usual_shares(network: TopicAwareSentiment, stretches: Sequence[Stretch]) -> None:
    overall = network.topic_models[0].eval()
    bags = final_bags(overall, stretches)[0]
    if len(bags := bags[bags.sum(1) > 0]):
        network.usual.copy_(overall(bags).theta.mean(0))


def final_bags(model: TopicModel, stretches: Sequence[Stretch]) -> list[Tensor]:
    """Of the users' own conversations in the topics' languages, unless there is none."""
    own = [stretch for stretch in stretches if not stretch[0].borrowed and _has_known_words(stretch)] or stretches
    sample = own[:: -(-len(own) // _MAX_CONVERSATIONS)]
    return three_bags(
        torch.stack([running_bags(stretch, len(model.word_embeddings))[-1].clone() for stretch in sample])
    )


def _has_known_words(stretch: Stretch) -> bool:
    """The few words that another language shares would make topics of their own, whatever they were about."""
    return sum(len(step.words) for step in stretch) >= _MIN_WORDS_A_TOKEN * sum(len(step.ids) for step in stretch)


def top_words(model: TopicModel, words: Sequence[str]) -> list[list[str]]:
    likeliest = model.beta().topk(min(_TOP_WORDS, len(words))).indices
    return [[words[index] for index in row] for row in likeliest.tolist()]


@torch.no_grad()
def _factorise(model: TopicModel, bags: Tensor, seed: int) -> None:
    topics, size = model.topic_embeddings.shape
    weighted = TfidfTransformer(sublinear_tf=True).fit_transform(bags.numpy())
    start = "nndsvda" if topics <= min(bags.shape) else "random"
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        factors = NMF(topics, init=start, max_iter=200, random_state=seed)
        weights = factors.fit(weighted).components_ + 1e-12
    beta = weights / weights.sum(axis=1, keepdims=True) + 0.01 / bags.shape[1]
    # With Φ = √M·I, topic k's logits are column k of E.
    model.topic_embeddings.copy_(torch.eye(topics, size) * size**0.5)
    model.word_embeddings.zero_()
    model.word_embeddings[:, :topics] = torch.from_numpy(np.log(beta * bags.shape[1]).T)
    model.mixture.weight.copy_(torch.eye(topics) * 2)


def _teach_encoder(model: TopicModel, bags: Tensor) -> None:
    encoder = [parameter for name, parameter in model.named_parameters() if "embeddings" not in name]
    optimiser = torch.optim.Adam(encoder, lr=5e-3)
    model.train()
    for _ in range(min(_STEPS, 2 * len(bags) + 100)):
        drawn = bags[torch.randint(len(bags), (_BAGS_A_STEP,))]
        # Live, a topic is asked for after the first few words, so it learns from thinned bags too.
        thinned = drawn * (torch.rand_like(drawn) < torch.rand(len(drawn), 1) * 1.2 + 0.1)
        model.zero_grad()
        model.loss(drawn, model(thinned)).mean().backward()
        optimiser.step()
