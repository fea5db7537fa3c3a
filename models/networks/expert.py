"""A narrow transformer encoder layer (Vaswani et al., 2017), for the tasks' own networks above the shared encoder."""

from torch import Tensor, nn

_HEAD_WIDTH = 32


def attention_bias(mask: Tensor) -> Tensor:
    """[turns, 1, 1, tokens], which keeps attention off the padding."""
    return (mask[:, None, None, :] - 1) * 1e4


class Expert(nn.Module):
    """Normalises before each block, which trains from random weights without a long warm-up."""

    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.heads = width // _HEAD_WIDTH if width % _HEAD_WIDTH == 0 else 1
        self.attend = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Linear(width, width)
        self.feed = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 2 * width), nn.ReLU(), nn.Linear(2 * width, width)
        )
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor, bias: Tensor) -> Tensor:
        # Each [turns, heads, tokens, head width]
        query, key, value = self.attend(states).unflatten(2, (3 * self.heads, -1)).transpose(1, 2).chunk(3, dim=1)
        weights = (query @ key.transpose(2, 3) / query.shape[3] ** 0.5 + bias).softmax(-1)
        states = states + self.dropout(self.merge((weights @ value).transpose(1, 2).flatten(2)))
        fed: Tensor = states + self.dropout(self.feed(states))
        return fed
