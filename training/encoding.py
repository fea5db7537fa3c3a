"""Token states for the tasks to learn from: out of an encoder that learns with them, or one that is already served."""

from collections.abc import Collection, Mapping
from itertools import accumulate, chain

import torch
from torch import Tensor, nn

from tonewire.models.networks.encoder import Encoder
from tonewire.models.runtime import Pieces, ServedEncoder
from tonewire.training.backbone import Backbone

_MIN_ROW_TOKENS = 32
_MAX_CACHED_BYTES = 2 * 2**30
_PACKABLE = {"bert": 0, "electra": 0, "roberta": 2, "xlm-roberta": 2}
"""Kinds of encoder that take each token's position and a mask for each pair of tokens, and their first position."""


class Encoding(nn.Module):
    width: int
    scale: Tensor
    table: Tensor

    def tokens(self, ids: Tensor) -> Tensor:
        """Rows of the embedding table, in its int8 steps."""
        return self.table[ids]

    def embedded(self, pieces: Pieces) -> Tensor:
        """The rows of all their tokens, end to end."""
        return self.tokens(torch.tensor(list(chain.from_iterable(pieces)), device=self.table.device))

    def forward(self, pieces: Pieces) -> Tensor:
        """The states of all their tokens, end to end, [tokens, width]."""
        raise NotImplementedError


class Learning(Encoding):
    """Only the embeddings of `used` tokens learn, which spares the optimiser the rest of the table."""

    def __init__(self, backbone: Backbone, layers: int, used: Collection[int]) -> None:
        super().__init__()
        self.width, self.layers = backbone.width, layers
        self.encoder = Encoder(backbone.network(layers), backbone.scale)
        self.scale = nn.Buffer(backbone.scale, persistent=False)
        self.table = nn.Buffer(backbone.embeddings, persistent=False)
        self.rows = nn.Buffer(torch.zeros(len(self.table), dtype=torch.int64), persistent=False)
        self.rows[sorted(used)] = torch.arange(1, len(used) + 1)
        self.shifts = nn.Embedding(len(used) + 1, len(self.scale), padding_idx=0)
        nn.init.zeros_(self.shifts.weight)
        self._first_position = _PACKABLE.get(backbone.kind)

    def tokens(self, ids: Tensor) -> Tensor:
        shifted: Tensor = self.table[ids] + self.shifts(self.rows[ids]) / self.scale
        return shifted

    @torch.no_grad()
    def learnt_table(self) -> Tensor:
        every_id = torch.arange(len(self.table), device=self.table.device)
        return self.tokens(every_id).round().clamp(-127, 127).to(torch.int8)

    def forward(self, pieces: Pieces) -> Tensor:
        """Packs several pieces into each row where the encoder allows, since padding would be a third of the work."""
        room = max(_MIN_ROW_TOKENS, *map(len, pieces))
        filled: list[int] = []
        starts = [0] * len(pieces)
        for index in sorted(range(len(pieces)), key=lambda index: -len(pieces[index])):
            fits = (row for row, taken in enumerate(filled) if taken + len(pieces[index]) <= room)
            if self._first_position is None or (row := next(fits, None)) is None:
                row = len(filled)
                filled.append(0)
            starts[index] = row * room + filled[row]
            filled[row] += len(pieces[index])

        device = self.table.device
        cells = [(n + 1, at, token) for n, piece in enumerate(pieces) for at, token in enumerate(piece)]
        places = torch.tensor([starts[owner - 1] + at for owner, at, _ in cells], device=device)
        grid = torch.zeros(len(filled) * room, 3, dtype=torch.int64, device=device)
        grid[places] = torch.tensor(cells, device=device)
        owners, positions, ids = grid.view(-1, room, 3).unbind(2)
        if self._first_position is None:
            states = self.encoder(self.tokens(ids), (owners > 0).long())
        else:
            same_piece = (owners[:, :, None] == owners[:, None, :]).unsqueeze(1)
            states = self.encoder(self.tokens(ids), same_piece, position_ids=positions + self._first_position)
        found: Tensor = states.flatten(0, 1).index_select(0, places)
        return found


class Frozen(Encoding):
    """The very graph that will serve. Its states are kept, so that later epochs cost only the tasks' own layers."""

    def __init__(self, content: Mapping[str, bytes]) -> None:
        super().__init__()
        self._served = ServedEncoder(content, "cpu", torch.get_num_threads())
        self.width = self._served.width
        self.table = nn.Buffer(torch.from_numpy(self._served.embeddings), persistent=False)
        # The true scale is inside the graph. The agents' encoder normalises, so any will do for it.
        self.scale = nn.Buffer(torch.ones(self.table.shape[1]), persistent=False)
        self._kept: dict[tuple[int, ...], Tensor] = {}
        self._bytes = 0

    def forward(self, pieces: Pieces) -> Tensor:
        keys = [tuple(piece) for piece in pieces]
        missing = list({key: None for key in keys if key not in self._kept})
        fresh = {
            missing[index]: torch.from_numpy(row[: len(missing[index])]).half()
            for indices, found in self._served.runs(missing)
            for index, row in zip(indices, found["states"], strict=True)
        }
        if self._bytes < _MAX_CACHED_BYTES:
            self._kept |= fresh
            self._bytes += sum(states.nbytes for states in fresh.values())
        return torch.cat([fresh[key] if key in fresh else self._kept[key] for key in keys]).to(self.scale)


def token_places(pieces: Pieces) -> list[range]:
    """Where each piece's states lie in what an encoding returns."""
    ends = list(accumulate(map(len, pieces)))
    return [range(start, end) for start, end in zip(chain([0], ends), ends, strict=False)]
