"""What the tasks make of a turn's tokens and of the shared encoder's states.

A token comes as a row of one int8 embedding table, which the bundle stores once, beside the graphs.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import layer_norm

_TYPICAL_STEPS = 28
"""The size of an embedding's numbers in int8."""


def masked_mean(states: Tensor, mask: Tensor) -> Tensor:
    return (states * mask.unsqueeze(2)).sum(1) / mask.sum(1, keepdim=True)


def with_words(states: Tensor, tokens: Tensor) -> Tensor:
    """Each token's state beside its embedding, at a like scale.

    An encoder tuned for other tasks blurs the words that those did not need, and a new task may need just them.
    """
    return torch.cat([layer_norm(states, states.shape[-1:]), tokens.float() / _TYPICAL_STEPS], dim=-1)


class AttentionPooling(nn.Module):
    """A weighted mean of the tokens, so that the few words that matter to a task are not drowned by the rest."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query = nn.Parameter(torch.zeros(width))

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        scores = (tokens * self.query).sum(-1) / tokens.shape[-1] ** 0.25  # [turns, tokens]
        weights = scores.masked_fill(mask == 0, -1e4).softmax(-1)
        return torch.bmm(weights.unsqueeze(1), tokens).squeeze(1)  # [turns, width]


class CustomerVector(nn.Module):
    """What the context network reads of a customer's turn."""

    def __init__(self, width: int, vector_size: int, dropout: float) -> None:
        super().__init__()
        self.pooling = AttentionPooling(width)
        self.vector = nn.Sequential(nn.Dropout(dropout), nn.Linear(width, vector_size), nn.LayerNorm(vector_size))

    def forward(self, states: Tensor, mask: Tensor) -> Tensor:
        vector: Tensor = self.vector(self.pooling(states, mask))
        return vector


class AgentEncoder(nn.Module):
    """An agent's turn is only context for the customer's next one, so it skips the transformer.

    Agents say over half of a conversation's words, and this reads a token for a hundredth of the cost.
    """

    def __init__(self, scale: Tensor, vector_size: int, dropout: float) -> None:
        super().__init__()
        width = len(scale)
        self.scale = nn.Buffer(scale)
        self.token = nn.Sequential(nn.LayerNorm(width), nn.Dropout(dropout), nn.Linear(width, vector_size), nn.ReLU())
        self.pooling = AttentionPooling(vector_size)
        self.vector = nn.Sequential(nn.Linear(vector_size, vector_size), nn.LayerNorm(vector_size))

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        vector: Tensor = self.vector(self.pooling(self.token(tokens.float() * self.scale), mask))
        return vector
