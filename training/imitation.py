"""A small network learning to read any text as a large one does (Hinton et al., 2015; Jiao et al., 2020).

The teacher answers afresh for each altered text, so the student meets far more wordings than the files hold.
"""

import random
from collections.abc import Sequence
from itertools import chain, islice
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cosine_similarity, kl_div, mse_loss, normalize

from tonewire.models.engines.engine import Integers
from tonewire.models.reader import CUSTOMER, Reader
from tonewire.training.batches import UNLABELLED, Stretch
from tonewire.training.fit import Course, Run
from tonewire.training.network import Network

_TEMPERATURE = 2.0
_STATES_WEIGHT = 2.0
_CROP, _JOIN = 0.2, 0.15
_ALTERED_SHARES = (0.0, 0.1, 0.2, 0.35)
"""Of a piece's tokens. Most become a token of like meaning, often another language's; the rest go, or turn to noise."""
_NEIGHBOURS = 12


class Imitation(Course[int]):
    """Half of each step's texts are the customers' turns that the tasks learn from, and half are any others."""

    def __init__(
        self, student: Network, teacher: Network, lessons: Sequence[Stretch], reader: Reader, run: Run
    ) -> None:
        super().__init__()
        self.student, self._reader, self._recipe = student, reader, run.recipe
        torch.manual_seed(run.recipe.seed)  # A resumed run has not drawn the teacher's random numbers.
        self.to_teacher = nn.Linear(student.encoding.width, teacher.encoding.width)
        # In a tuple it is no submodule, so checkpoints and the optimiser leave it out.
        self._teacher = (teacher.to(run.device).eval().requires_grad_(False),)
        parts: tuple[dict[tuple[int, ...], None], ...] = ({}, {})
        for step in chain.from_iterable(lessons):
            taught = not step.borrowed or step.sentiment != UNLABELLED or step.intent != UNLABELLED
            parts[not (taught and step.side == CUSTOMER)][tuple(reader.inside(step.ids))] = None
        self._own, self._others = list(parts[0]), list(parts[1] or parts[0])
        used = {token for piece in chain(*parts) for token in piece}
        self._neighbours = _neighbours(teacher.encoding.table, sorted(used))

    def groups(self, chance: random.Random) -> range:
        return range(1 + self._recipe.imitation_epochs * len(self._own) // self._recipe.imitation_turns)

    def loss(self, group: int, chance: random.Random) -> Tensor:
        (teacher,), student, pieces = self._teacher, self.student, self._draw(chance)
        ours = student.read(pieces)
        with torch.no_grad():
            theirs = teacher.read(pieces)
        losses = [
            _STATES_WEIGHT * (1 - cosine_similarity(self.to_teacher(a).float(), b - b.mean(0)).mean())
            for a, b in ((ours.states, theirs.states), (ours.means, theirs.means))
        ]
        if student.intents and teacher.intents:
            losses.append(_divergence(student.intents.logits(ours.cosines), teacher.intents.logits(theirs.cosines)))
        if student.sentiment and teacher.sentiment:
            judged = (teacher.sentiment.out_of_context(reading.vectors) for reading in (ours, theirs))
            losses += [mse_loss(ours.vectors, theirs.vectors), _divergence(*judged)]
            if student.sentiment.agent:
                few = pieces[: 1 + len(pieces) // 4]
                heard = teacher.sentiment.agents(teacher.encoding, few)
                losses.append(mse_loss(student.sentiment.agents(student.encoding, few), heard))
        return torch.stack(losses).sum()

    def rates(self) -> list[dict[str, Any]]:
        own = {"params": list(self.to_teacher.parameters()), "lr": self._recipe.head_rate}
        return [*self.student.rates(self._recipe), own]

    def scores(self) -> dict[str, float]:
        return {}

    def _draw(self, chance: random.Random) -> list[list[int]]:
        texts = []
        for number in range(self._recipe.imitation_turns):
            text = chance.choice(self._others if number % 2 else self._own)
            if chance.random() < _CROP:
                start = chance.randrange(len(text))
                text = text[start:] if chance.random() < 0.5 else text[: start + 1]
            if chance.random() < _JOIN:
                text += chance.choice(self._own)
            texts.append(text[: self._reader.room])
        dice, lengths = np.random.default_rng(chance.getrandbits(32)), list(map(len, texts))
        ids = np.fromiter(chain.from_iterable(texts), np.int64)
        luck, shares = dice.random(len(ids)), np.repeat(dice.choice(_ALTERED_SHARES, len(texts)), lengths)
        ids = np.where(luck < shares, self._neighbours[ids, dice.integers(_NEIGHBOURS, size=len(ids))], ids)
        ids = np.where(luck < 0.25 * shares, dice.integers(len(self._neighbours), size=len(ids)), ids)
        altered, reader = iter(np.where(luck < 0.15 * shares, -1, ids).tolist()), self._reader
        return [[*reader.opening, *(t for t in islice(altered, n) if t >= 0), *reader.closing] for n in lengths]


def _neighbours(table: Tensor, used: Sequence[int]) -> Integers:
    """[tokens, neighbours]: those with the nearest embeddings, for each token in use."""
    vectors = normalize(table.float() - table.float().mean(0))
    found = torch.zeros(len(table), _NEIGHBOURS, dtype=torch.int64, device=table.device)
    for rows in torch.tensor(used, device=table.device).split(1024):
        found[rows] = (vectors[rows] @ vectors.T).topk(_NEIGHBOURS + 1).indices[:, 1:]
    return found.cpu().numpy()


def _divergence(ours: Tensor, theirs: Tensor) -> Tensor:
    ours, theirs = ((logits.float() / _TEMPERATURE).log_softmax(1) for logits in (ours, theirs))
    return _TEMPERATURE**2 * kl_div(ours, theirs, log_target=True, reduction="batchmean")
