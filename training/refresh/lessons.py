"""What a refresh learns from, and the fit that all tasks share.

Weights move as little as will explain the corrections. Those that all languages share are also tied to their old
probabilities on unlabelled traffic, which holds still whatever the corrections say nothing about.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

import torch
from torch import Tensor

from tonewire.models.habits import language_after
from tonewire.models.reader import CUSTOMER, Reader
from tonewire.models.runtime import Pieces
from tonewire.training.batches import Stretch, customer_steps, to_stretches
from tonewire.training.encoding import Frozen, token_places
from tonewire.training.examples import Dialogue, Example
from tonewire.training.network import by_length

SHARED_BY = 3
"""The conversations that must use a word, which keeps one customer's name or street out of the bundle."""
_PIECES_AT_ONCE = 1024
_ENOUGH_IN_A_LANGUAGE = 20
_UNTOUCHED_LANGUAGE = 300.0
"""How many corrections the traffic of a language that has too few of its own weighs as."""


class Spotted(Example, frozen=True):
    """Its sentiment was changed in a transcript, by someone who passed over the turns that were right."""


class Rows(NamedTuple):
    """All but the first have an item for each piece of a customer's turn."""

    conversations: list[Stretch]
    """Whole, so that each turn has all the context that it had when served."""
    examples: list[Example]
    languages: list[str | None]
    shares: Tensor
    """Of its turn."""

    def pieces(self) -> list[list[int]]:
        return [step.ids for step in customer_steps(self.conversations)]

    def turns(self) -> list[Example]:
        """Each once, however many pieces it has."""
        return list({id(example): example for example in self.examples}.values())


def read_rows(dialogues: Sequence[Dialogue], reader: Reader) -> Rows:
    conversations, examples, languages, shares = [], list[Example](), list[str | None](), list[float]()
    for dialogue in dialogues:
        before, language = len(examples), None
        for example in dialogue:
            if reading := reader.read(example.turn):
                language = language_after(example.turn, language)
            if reading and reading.side == CUSTOMER:
                count = len(reading.pieces)
                examples += [example] * count
                languages += [language] * count
                shares += [1 / count] * count
        if len(examples) > before:
            conversations.append(list(chain.from_iterable(to_stretches([dialogue], reader))))
    return Rows(conversations, examples, languages, torch.tensor(shares))


@torch.no_grad()
def each_piece(served: Frozen, pieces: Pieces, read: Callable[[Tensor, Tensor, Tensor], Tensor]) -> Tensor:
    """A row for each piece, from what `read` makes of padded states, their mask and their tokens."""
    order, found = list[int](), []
    for start in range(0, len(pieces), _PIECES_AT_ONCE):
        lot = pieces[start : start + _PIECES_AT_ONCE]
        states, tokens = served(lot), served.embedded(lot)
        for run, places, mask in by_length(token_places(lot), states.device):
            found.append(read(states[places], mask, tokens[places]))
            order += [start + row for row in run]
    return torch.cat(found)[torch.tensor(order).argsort()]


def anchor_weights(traffic: Sequence[str | None], taught: Sequence[str | None], total: float) -> Tensor:
    """For each piece of the traffic, from its language and those of the corrections."""
    sizes, counts, enough = Counter(traffic), Counter(taught), min(_ENOUGH_IN_A_LANGUAGE, len(taught) / 4)
    firmer = {name: min(1, _UNTOUCHED_LANGUAGE / sizes[name]) for name in sizes if name and counts[name] < enough}
    return total / len(traffic) + torch.tensor([firmer.get(name or "", 0) for name in traffic])


def settle(shifts: Sequence[Tensor], loss: Callable[[], Tensor], stiffness: float) -> None:
    """Moves the shifts, which start at zero, to the least of the loss plus a penalty on their size."""
    optimiser = torch.optim.LBFGS(
        [shift.requires_grad_() for shift in shifts], max_iter=60, line_search_fn="strong_wolfe"
    )

    def total() -> Tensor:
        optimiser.zero_grad()
        value = loss() + stiffness / 2 * torch.stack([shift.square().sum() for shift in shifts]).sum()
        value.backward()
        return value.detach()

    optimiser.step(total)
    for shift in shifts:
        shift.requires_grad_(False)
