"""BERT's encoder (Devlin et al., 2019), free to have fewer heads and a narrower inner layer than its width implies."""

import torch
from torch import Tensor, nn
from torch.nn.functional import dropout, embedding, gelu, scaled_dot_product_attention

from tonewire.models.bundle import EncoderShape


class Layer(nn.Module):
    def __init__(self, shape: EncoderShape) -> None:
        super().__init__()
        width, attended, self.heads = shape.width, shape.heads * shape.head_width, shape.heads
        self.query, self.key, self.value = (nn.Linear(width, attended) for _ in range(3))
        self.merge, self.attended = nn.Linear(attended, width), nn.LayerNorm(width, shape.epsilon)
        self.up, self.down = nn.Linear(width, shape.inner_width), nn.Linear(shape.inner_width, width)
        self.fed = nn.LayerNorm(width, shape.epsilon)

    def forward(self, states: Tensor, visible: Tensor, dropped: float) -> Tensor:
        # Each [rows, heads, tokens, head width]
        query, key, value = (
            part(states).unflatten(2, (self.heads, -1)).transpose(1, 2) for part in (self.query, self.key, self.value)
        )
        heard = scaled_dot_product_attention(query, key, value, visible).transpose(1, 2).flatten(2)
        states = self.attended(states + dropout(self.merge(heard), dropped))
        fed: Tensor = self.fed(states + dropout(self.down(gelu(self.up(states))), dropped))
        return fed


class Transformer(nn.Module):
    def __init__(self, shape: EncoderShape) -> None:
        super().__init__()
        self.shape, self.dropout = shape, 0.0
        self.scale = nn.Buffer(torch.ones(shape.embedding_width))
        self.positions = nn.Parameter(torch.zeros(shape.positions, shape.embedding_width))
        self.norm = nn.LayerNorm(shape.embedding_width, shape.epsilon)
        alike = shape.embedding_width == shape.width
        self.widen = nn.Identity() if alike else nn.Linear(shape.embedding_width, shape.width)
        self.layers = nn.ModuleList(Layer(shape) for _ in range(shape.layers))

    def forward(self, tokens: Tensor, mask: Tensor, positions: Tensor | None = None) -> Tensor:
        """A state for each token, [rows, tokens, width].

        A row may hold several pieces. Then `mask` numbers each token's piece, and `positions` its place in it.
        """
        dropped = self.dropout if self.training else 0.0
        placed = self.positions[: mask.shape[1]] if positions is None else embedding(positions, self.positions)
        states: Tensor = self.widen(dropout(self.norm(tokens * self.scale + placed), dropped))
        visible = mask[:, None, :, None] == mask[:, None, None, :]
        for layer in self.layers:
            states = layer(states, visible, dropped)
        return states
