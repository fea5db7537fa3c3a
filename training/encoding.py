"""Token states for the tasks to learn from: out of an encoder that learns with them, or one that is already served."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from tonewire.models.batching import by_length, pad
from tonewire.models.bundle import EMBEDDINGS, ENCODER
from tonewire.models.engines.cpu import CpuEngine
from tonewire.models.networks.transformer import Transformer
from tonewire.models.reader import CUSTOMER
from tonewire.models.runtime import Pieces
from tonewire.training.backbone import Backbone

_MIN_ROW_TOKENS = 32
_USUAL_PIECE_TOKENS = 32
_MAX_CACHED_BYTES = 2 * 2**30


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


class Layout(NamedTuple):
    places: Tensor
    """Of the pieces' tokens, in the grids below, which are each [rows, tokens]."""
    ids: Tensor
    owners: Tensor
    """The number of each token's piece, from 1. Padding has 0."""
    positions: Tensor


class Learning(Encoding):
    """Only the embeddings of `used` tokens learn, which spares the optimiser the rest of the table."""

    def __init__(self, backbone: Backbone, layers: int, used: Collection[int]) -> None:
        super().__init__()
        self.width, self.layers = backbone.width, layers
        self.encoder = backbone.encoder(layers)
        self.scale = nn.Buffer(backbone.scale, persistent=False)
        self.table = nn.Buffer(backbone.embeddings, persistent=False)
        self.rows = nn.Buffer(torch.zeros(len(self.table), dtype=torch.int64), persistent=False)
        self.rows[sorted(used)] = torch.arange(1, len(used) + 1)
        self.shifts = nn.Embedding(len(used) + 1, len(self.scale), padding_idx=0)
        nn.init.zeros_(self.shifts.weight)

    def tokens(self, ids: Tensor) -> Tensor:
        shifted: Tensor = self.table[ids] + self.shifts(self.rows[ids]) / self.scale
        return shifted

    @torch.no_grad()
    def learnt_table(self) -> Tensor:
        every_id = torch.arange(len(self.table), device=self.table.device)
        return self.tokens(every_id).round().clamp(-127, 127).to(torch.int8)

    def forward(self, pieces: Pieces) -> Tensor:
        return self.run(self.lay_out(pieces))

    def lay_out(self, pieces: Pieces) -> Layout:
        """Packs several pieces into each row where the encoder allows, since padding would be a third of the work."""
        lengths = np.array([len(piece) for piece in pieces])
        if isinstance(self.encoder, Transformer):
            starts = _pack(lengths.tolist(), room := max(_MIN_ROW_TOKENS, lengths.max()))
        else:
            starts = list(range(0, len(pieces) * (room := lengths.max()), room))
        positions = np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths)
        places = np.repeat(starts, lengths) + positions
        grid = np.zeros((3, (max(starts) // room + 1) * room), np.int64)
        owners = np.repeat(np.arange(1, len(pieces) + 1), lengths)
        grid[:, places] = np.fromiter(chain.from_iterable(pieces), np.int64), owners, positions
        device = self.table.device
        return Layout(torch.from_numpy(places).to(device), *torch.from_numpy(grid).to(device).view(3, -1, room))

    def run(self, layout: Layout) -> Tensor:
        packed = isinstance(self.encoder, Transformer)
        arrangement = (layout.owners, layout.positions) if packed else ((layout.owners > 0).long(),)
        states: Tensor = self.encoder(self.tokens(layout.ids), *arrangement)
        return states.flatten(0, 1).index_select(0, layout.places)


def _pack(lengths: list[int], room: int) -> list[int]:
    """Where each piece starts, with the rows end to end. Longest first, each goes in the fullest row that has room."""
    starts, rows = [0] * len(lengths), 0
    gaps: defaultdict[int, list[int]] = defaultdict(list)
    for index in sorted(range(len(lengths)), key=lambda index: -lengths[index]):
        length = lengths[index]
        if (size := min((size for size in gaps if size >= length), default=room)) == room:
            gaps[room].append(rows * room)
            rows += 1
        starts[index] = gaps[size].pop()
        if not gaps[size]:
            del gaps[size]
        gaps[size - length].append(starts[index] + length)
    return starts


@torch.no_grad()
def linear_inputs(
    encoding: Learning, pieces: Pieces, count: int, endings: tuple[str, ...] = ("",)
) -> dict[str, Tensor]:
    """What the encoder's linear layers whose names end so are given for a sample of pieces, [tokens, its inputs].

    Long pieces count as several, or the sample would take tens of gigabytes.
    """
    size = max(len(pieces), sum(map(len, pieces)) // _USUAL_PIECE_TOKENS)
    layout = encoding.lay_out(pieces[:: -(-size // count)])
    with watching(encoding.encoder, lambda given: given.flatten(0, 1)[layout.places], endings) as found:
        encoding.eval().run(layout)
    return {name: given for name, (given,) in found.items()}


@contextmanager
def watching(
    encoder: nn.Module, keep: Callable[[Tensor], Tensor], endings: tuple[str, ...] = ("",)
) -> Iterator[dict[str, list[Tensor]]]:
    """For each linear layer whose name ends so, what `keep` makes of its input in each run inside the block."""
    modules = encoder.named_modules()
    linears = {module: name for name, module in modules if isinstance(module, nn.Linear) and name.endswith(endings)}
    found: dict[str, list[Tensor]] = {name: [] for name in linears.values()}
    with ExitStack() as hooks:
        for each in linears:
            hooks.enter_context(
                each.register_forward_pre_hook(lambda of, given: found[linears[of]].append(keep(given[0])))
            )
        yield found


class Frozen(Encoding):
    """The very graph that will serve. Its states are kept, so that later epochs cost only the tasks' own layers."""

    def __init__(self, content: Mapping[str, bytes]) -> None:
        super().__init__()
        self._served = CpuEngine({name: content[name] for name in (EMBEDDINGS, ENCODER)}, torch.get_num_threads())
        self.width = self._served.width
        self.table = nn.Buffer(torch.from_numpy(self._served.embeddings), persistent=False)
        # The true scale is inside the graph. The agents' encoder normalises, so any will do for it.
        self.scale = nn.Buffer(torch.ones(self.table.shape[1]), persistent=False)
        self._kept: dict[tuple[int, ...], Tensor] = {}
        self._bytes = 0

    def forward(self, pieces: Pieces) -> Tensor:
        keys = [tuple(piece) for piece in pieces]
        missing = list({key: None for key in keys if key not in self._kept})
        fresh: dict[tuple[int, ...], Tensor] = {}
        for indices, width in by_length(missing, *self._served.run_shapes[CUSTOMER]):
            run = [missing[index] for index in indices]
            states = torch.from_numpy(self._served.states(*pad(run, width))).half()
            fresh |= {key: row[: len(key)] for key, row in zip(run, states, strict=True)}
        if self._bytes < _MAX_CACHED_BYTES:
            self._kept |= fresh
            self._bytes += sum(states.nbytes for states in fresh.values())
        return torch.cat([fresh[key] if key in fresh else self._kept[key] for key in keys]).to(self.scale)


def token_places(pieces: Pieces) -> list[range]:
    """Where each piece's states lie in what an encoding returns."""
    ends = list(accumulate(map(len, pieces)))
    return [range(start, end) for start, end in zip(chain([0], ends), ends, strict=False)]
