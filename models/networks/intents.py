"""Hierarchical intents, after Com2uS Platform's support chatbot: a task for each level of the tree."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, normalize

from tonewire.models.label import Intent
from tonewire.models.networks.encoder import AttentionPooling, with_words
from tonewire.models.networks.extraction import Extraction

SCALE = 20.0
"""From a cosine to a logit."""
_KERNELS = (1, 3)


class TextCnn(nn.Module):
    """Kim, 2014"""

    def __init__(self, width: int, filters: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.convolutions = nn.ModuleList(nn.Conv1d(width, filters, size, padding=size // 2) for size in _KERNELS)
        self.features = nn.LayerNorm(filters * len(_KERNELS))

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        present = mask.unsqueeze(1).float()  # [turns, 1, tokens]
        states = self.norm(states).transpose(1, 2) * present
        found = torch.cat([convolution(states) for convolution in self.convolutions], dim=1)
        features: Tensor = self.features((found.relu() * present).amax(2))
        return features


class Level(nn.Module):
    """Classifies by the cosine to each class's centre, which is what CurricularFace's margin works on."""

    def __init__(self, reader: nn.Module, size: int, paths: Sequence[Intent], depth: int, dropout: float) -> None:
        super().__init__()
        # A path that ends above this level is a class of its own here, so a ragged tree needs no special case.
        classes = {node: index for index, node in enumerate(sorted({path[:depth] for path in paths}))}
        self.nodes = list(classes)
        self.reader, self.dropout = reader, nn.Dropout(dropout)
        self.centres = nn.Parameter(torch.randn(len(classes), size) / size**0.5)
        self.class_of = nn.Buffer(torch.tensor([classes[path[:depth]] for path in paths]))

    def forward(self, states: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        features = normalize(self.reader(states, mask))
        return linear(normalize(self.dropout(features)), normalize(self.centres)), features


class Intents(nn.Module):
    """With `expert_width` 0 it is flat: one classifier over whole paths, on the pooled encoder.

    With an `embedding_width` it reads the tokens' embeddings too, for an encoder that cannot learn with it.
    """

    def __init__(
        self, paths: Sequence[Intent], encoder_width: int, expert_width: int, dropout: float, embedding_width: int = 0
    ) -> None:
        super().__init__()
        self.reads_tokens = embedding_width > 0
        encoder_width += embedding_width
        depth = max(map(len, paths))
        if expert_width:
            filters = 2 * expert_width
            self.extraction: Extraction | None = Extraction(encoder_width, expert_width, depth, dropout)
            self.levels = [
                Level(TextCnn(expert_width, filters), filters * len(_KERNELS), paths, level, dropout)
                for level in range(1, depth + 1)
            ]
        else:
            self.extraction = None
            self.levels = [Level(AttentionPooling(encoder_width), encoder_width, paths, depth, dropout)]
        self.registered_levels = nn.ModuleList(self.levels)
        self.weights = nn.Buffer(torch.tensor([*[SCALE / 4] * (len(self.levels) - 1), SCALE]))
        """What each level's cosine adds to a path's logit. Calibration sets them."""

    def classify(self, states: Tensor, mask: Tensor, tokens: Tensor | None) -> tuple[Tensor, Tensor]:
        """Every level's cosines side by side, and the vector that the last level classifies."""
        states = states if tokens is None else with_words(states, tokens)
        readings = self.extraction(states, mask) if self.extraction else [states]
        results = [level(reading, mask) for level, reading in zip(self.levels, readings, strict=True)]
        return torch.cat([cosines for cosines, _ in results], dim=1), results[-1][1]

    def by_level(self, cosines: Tensor) -> Sequence[Tensor]:
        return torch.split(cosines, [len(level.centres) for level in self.levels], dim=1)

    def logits(self, cosines: Tensor) -> Tensor:
        """One for each whole path, so the levels can never contradict each other."""
        parts = enumerate(zip(self.levels, self.by_level(cosines), strict=True))
        terms = [self.weights[n] * part.index_select(1, level.class_of) for n, (level, part) in parts]
        return sum(terms[1:], terms[0])

    def forward(self, states: Tensor, mask: Tensor, tokens: Tensor | None = None) -> tuple[Tensor, Tensor]:
        cosines, features = self.classify(states, mask, tokens)
        return self.logits(cosines), features
