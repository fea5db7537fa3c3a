"""The one pass over a turn's tokens that every task shares.

Both encoders read rows of one frozen int8 embedding table, which the bundle stores once, beside the graphs.
"""

import torch
from torch import Tensor, nn


class AttentionPooling(nn.Module):
    """A weighted mean of the tokens, so that the few words that matter to a task are not drowned by the rest."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query = nn.Parameter(torch.zeros(width))

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        scores = (tokens * self.query).sum(-1) / tokens.shape[-1] ** 0.25  # [turns, tokens]
        weights = scores.masked_fill(mask == 0, -1e4).softmax(-1)
        return torch.bmm(weights.unsqueeze(1), tokens).squeeze(1)  # [turns, width]


class CustomerEncoder(nn.Module):
    def __init__(
        self, backbone: nn.Module, scale: Tensor, width: int, vector_size: int, intents: int, dropout: float
    ) -> None:
        super().__init__()
        self.backbone = backbone
        self.scale = nn.Buffer(scale)
        self.sentiment_pooling = AttentionPooling(width)
        self.intent_pooling = AttentionPooling(width)
        self.vector = nn.Sequential(nn.Dropout(dropout), nn.Linear(width, vector_size), nn.LayerNorm(vector_size))
        self.intent_norm = nn.LayerNorm(width)
        self.intent = nn.Sequential(nn.Dropout(dropout), nn.Linear(width, intents))

    def forward(self, tokens: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        """The turn's vector for the context network, and a logit for each intent path."""
        states = self.backbone(inputs_embeds=tokens.float() * self.scale, attention_mask=mask).last_hidden_state
        intent = self.intent(self.intent_norm(self.intent_pooling(states, mask)))
        return self.vector(self.sentiment_pooling(states, mask)), intent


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
