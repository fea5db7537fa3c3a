"""A neural topic model over a bag of words (Miao et al., 2017), as TML uses it."""

from typing import NamedTuple

import torch
from torch import Tensor, nn


class Posterior(NamedTuple):
    mean: Tensor
    log_variance: Tensor
    theta: Tensor
    """[bags, topics]"""


class TopicModel(nn.Module):
    def __init__(self, words: int, topics: int, size: int) -> None:
        super().__init__()
        self.hidden = nn.Sequential(nn.Linear(words, size), nn.Tanh())
        self.mean = nn.Linear(size, topics)
        self.log_variance = nn.Linear(size, topics)
        self.mixture = nn.Linear(topics, topics)
        self.word_embeddings = nn.Parameter(torch.randn(words, size))  # E
        self.topic_embeddings = nn.Parameter(torch.randn(topics, size))  # Φ

    def forward(self, bag: Tensor) -> Posterior:
        """Training draws z = μ + ε·σ. Serving takes z = μ."""
        # Unit length, so that a long conversation looks like a short one on the same subject.
        hidden = self.hidden(nn.functional.normalize(bag, dim=1))
        mean, log_variance = self.mean(hidden), self.log_variance(hidden)
        z = mean + torch.randn_like(mean) * (log_variance / 2).exp() if self.training else mean
        return Posterior(mean, log_variance, self.mixture(z).softmax(-1))

    def vector(self, theta: Tensor) -> Tensor:
        """Φᵀθ"""
        return theta @ self.topic_embeddings

    def beta(self) -> Tensor:
        """Each topic's distribution over words, [topics, words]."""
        size = self.word_embeddings.shape[1]
        logits: Tensor = self.topic_embeddings @ self.word_embeddings.T / size**0.5
        return logits.softmax(-1)

    def loss(self, bag: Tensor, posterior: Posterior) -> Tensor:
        """KL(q(z|d) ‖ N(0, I)) − log p(d | θ, β), for each bag."""
        mean, log_variance, theta = posterior
        divergence = (mean.square() + log_variance.exp() - 1 - log_variance).sum(-1) / 2
        return divergence - (bag * (theta @ self.beta() + 1e-10).log()).sum(-1)
