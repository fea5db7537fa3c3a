"""A Transformer with two encoders, for the utterance and the reader's result (Lee, Kim, Choi and Kim)."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from tonewire.models.networks.expert import Expert, attention_bias
from tonewire.models.replies.framing import UTTERANCE_TOKENS
from tonewire.models.replies.wording import REPLY_WORDS

_WIDTH = 128
_HEADS = 4
_DROPOUT = 0.1
_INPUT_DROPOUT = 0.3


class Widths(NamedTuple):
    """Of the two parts of a token's features."""

    state: int
    embedding: int


class Source(nn.Module):
    """One of the encoders. A learned token leads, and stands alone for the result where that is small talk."""

    def __init__(self, widths: Widths) -> None:
        super().__init__()
        self.widths = list(widths)
        self.narrow = nn.Sequential(nn.Dropout(_INPUT_DROPOUT), nn.Linear(sum(self.widths), _WIDTH))
        self.positions = nn.Parameter(0.02 * torch.randn(UTTERANCE_TOKENS + 1, _WIDTH))
        self.layer, self.norm = Expert(_WIDTH, _DROPOUT), nn.LayerNorm(_WIDTH)

    def forward(self, features: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        alike = [nn.functional.layer_norm(part, part.shape[2:]) for part in features.split(self.widths, 2)]
        states = nn.functional.pad(self.narrow(torch.cat(alike, 2)), (0, 0, 1, 0))
        bias = attention_bias(nn.functional.pad(mask, (1, 0), value=1))
        return self.norm(self.layer(states + self.positions[: states.shape[1]], bias)), bias


class Attention(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.query = nn.Sequential(nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, _WIDTH))
        self.recall, self.merge = nn.Linear(_WIDTH, 2 * _WIDTH), nn.Linear(_WIDTH, _WIDTH)

    def forward(self, states: Tensor, source: Tensor, bias: Tensor) -> Tensor:
        # Each [rows, heads, tokens, head width]
        parts = self.query(states), *self.recall(source).chunk(2, dim=2)
        query, key, value = (part.unflatten(2, (_HEADS, -1)).transpose(1, 2) for part in parts)
        weights = (query @ key.transpose(2, 3) / query.shape[3] ** 0.5 + bias).softmax(-1)
        heard: Tensor = self.merge((weights @ value).transpose(1, 2).flatten(2))
        return heard


class Generator(nn.Module):
    def __init__(self, widths: Sequence[Widths], tokens: int) -> None:
        super().__init__()
        self.sources = nn.ModuleList(map(Source, widths))
        self.attentions = nn.ModuleList(Attention() for _ in range(2))
        self.tokens = nn.Embedding(tokens, _WIDTH)
        self.positions = nn.Parameter(0.02 * torch.randn(REPLY_WORDS + 1, _WIDTH))
        self.before, self.after = Expert(_WIDTH, _DROPOUT), Expert(_WIDTH, _DROPOUT)
        self.choose = nn.Sequential(nn.LayerNorm(_WIDTH), nn.Linear(_WIDTH, tokens))

    def forward(
        self, utterance: Tensor, utterance_mask: Tensor, span: Tensor, span_mask: Tensor, written: Tensor
    ) -> Tensor:
        """The logits of the token after each written one, [rows, written, tokens]."""
        length = written.shape[1]
        earlier = torch.full((length, length), -1e4, device=written.device).triu(1)
        states = self.before(self.tokens(written) + self.positions[:length], earlier)
        given = (utterance, utterance_mask), (span, span_mask)
        for source, attention, inputs in zip(self.sources, self.attentions, given, strict=True):
            states = states + attention(states, *source(*inputs))
        logits: Tensor = self.choose(self.after(states, earlier))
        return logits
