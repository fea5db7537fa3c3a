"""FAQ matching with class coincidence (Yang, Ham, Lee and Lee, Samsung Research), above the shared encoder."""

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, normalize

from tonewire.models.networks.encoder import masked_mean, with_words
from tonewire.models.networks.expert import Expert, attention_bias

_WIDTH = 32
_SCALE = 16.0


class Faq(nn.Module):
    """Its layers are its own, so adding an entry disturbs no other task."""

    def __init__(self, entries: int, width: int, dropout: float) -> None:
        """`width` is that of a state and an embedding together."""
        super().__init__()
        self.mean = nn.Buffer(torch.zeros(width))
        self.whitening = nn.Buffer(torch.eye(width))
        self.narrow = nn.Sequential(nn.Dropout(dropout), nn.Linear(width, _WIDTH), nn.LayerNorm(_WIDTH))
        self.second = nn.Parameter(torch.randn(_WIDTH) / 2)
        self.layer = Expert(_WIDTH, dropout)
        self.widen = nn.Linear(_WIDTH, width)
        # A few paraphrases cannot teach a network from nothing, so it starts as a nearest-mean classifier.
        nn.init.zeros_(self.widen.weight)
        nn.init.zeros_(self.widen.bias)
        self.centres = nn.Parameter(torch.zeros(entries, width))
        self.radius = nn.Parameter(torch.tensor(0.35))
        self.coincidence = nn.Sequential(nn.Linear(width, _WIDTH), nn.ReLU(), nn.Linear(_WIDTH, 2))

    def summary(self, words: Tensor, mask: Tensor, second: Tensor) -> Tensor:
        """What both heads read of a question, or of a pair whose later question is marked in `second`."""
        words = words - self.mean
        read = self.layer(self.narrow(words) + second.unsqueeze(2) * self.second, attention_bias(mask))
        first = mask - second
        summary: Tensor = masked_mean(words, first) @ self.whitening + self.widen(masked_mean(read, first))
        return summary

    def entries(self, summary: Tensor) -> Tensor:
        """A logit for each, to go through a sigmoid of its own, so that a question can match none."""
        return _SCALE * (linear(normalize(summary), normalize(self.centres)) - self.radius)

    def forward(self, states: Tensor, mask: Tensor, tokens: Tensor) -> Tensor:
        return self.entries(self.summary(with_words(states, tokens), mask, torch.zeros_like(mask)))
