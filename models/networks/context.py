"""An LSTM with attention over the conversation so far (TML: Wang et al., AAAI 2020), made causal."""

import torch
from torch import Tensor, nn


class Context(nn.Module):
    """Attention reads a fixed window, so a step costs the same at turn 500 as at turn 5."""

    def __init__(self, vector_size: int, size: int, window: int) -> None:
        super().__init__()
        self.size, self.window = size, window
        self.memory_size = (1 + window) * size
        self.side = nn.Embedding(2, vector_size)
        self.lstm = nn.LSTMCell(vector_size, size)
        self.query = nn.Linear(size, size)
        self.age = nn.Parameter(torch.zeros(window))

    def forward(self, vector: Tensor, side: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        """One turn of each conversation: its context [conversations, 2 × size], and the next memory.

        A memory is the cell followed by the window's outputs, newest first. It starts as zeros.
        """
        cell, earlier = memory[:, : self.size], memory[:, self.size : -self.size]
        output, cell = self.lstm(vector + self.side(side), (memory[:, self.size : 2 * self.size], cell))
        window = torch.cat([output, earlier], dim=1)
        outputs = window.unflatten(1, (self.window, self.size))  # [conversations, window, size]
        scores = (outputs @ self.query(output).unsqueeze(2)).squeeze(2) / self.size**0.5 + self.age
        attended = (scores.softmax(-1).unsqueeze(1) @ outputs).squeeze(1)
        return torch.cat([output, attended], dim=1), torch.cat([cell, window], dim=1)
