"""A reader with the option of small talk (Lee, Kim, Choi and Kim), above any encoder's states."""

import torch
from torch import Tensor, nn

from tonewire.models.replies.framing import PASSAGE, UTTERANCE

HIDDEN = -1e4
_INNER = 256


class Spans(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.edges, self.attend = nn.Linear(width, 2), nn.Linear(width, 1)
        self.small_talk = nn.Sequential(nn.Linear(3 * width, _INNER), nn.ReLU(), nn.Linear(_INNER, 1))

    def forward(self, states: Tensor, mask: Tensor, parts: Tensor) -> tuple[Tensor, Tensor]:
        """The logits of a span's starting and ending at each token, [rows, tokens, 2], and of small talk, [rows].

        The first token stands for no answer, and its logits are 0, so the others compare from passage to passage.
        """
        edges, first = self.edges(states), mask.cumsum(1) == 1
        edges = (edges - edges[:, :1]).where(((parts == PASSAGE) | first)[..., None], HIDDEN)
        context = self.attend(states).where((parts == UTTERANCE)[..., None], HIDDEN)
        pooled = torch.cat([edges.detach(), context], 2).softmax(1).transpose(1, 2) @ states  # [rows, 3, width]
        return edges, self.small_talk(pooled.flatten(1))[:, 0]
