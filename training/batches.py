"""Conversations as the arrays that the networks learn from."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tonewire.models.batching import waves
from tonewire.models.label import SENTIMENTS, Intent
from tonewire.models.reader import CUSTOMER, Reader
from tonewire.models.words import add_words
from tonewire.training.examples import Dialogue

UNLABELLED = -100
_MAX_STEPS = 48
"""A longer conversation is learnt in stretches of this many pieces, which bounds a batch's memory."""


class Step(NamedTuple):
    """One piece of one turn."""

    side: int
    ids: list[int]
    words: list[int]
    sentiment: int
    intent: int
    borrowed: bool


Stretch = list[Step]


class Batch(NamedTuple):
    """A row for each step, conversation by conversation."""

    pieces: list[list[int]]
    sides: Tensor
    owners: Tensor
    waves: list[list[int]]
    bags: Tensor
    """uint8 [steps, 2, words]: what had been said up to and including the step, never later."""
    sentiments: Tensor
    intents: Tensor
    borrowed: Tensor


def to_stretches(dialogues: Sequence[Dialogue], reader: Reader, intents: Sequence[Intent]) -> list[Stretch]:
    outputs: dict[Intent | None, int] = {path: index for index, path in enumerate(intents)}
    stretches = []
    for dialogue in dialogues:
        steps: Stretch = []
        for example in dialogue:
            if reading := reader.read(example.turn):
                sentiment = SENTIMENTS.index(example.sentiment) if example.sentiment else UNLABELLED
                intent = outputs.get(example.intent, UNLABELLED)
                # Nothing says which piece of a long turn earned its label, so each of them learns it.
                steps += [
                    Step(reading.side, ids, [] if piece else reading.words, sentiment, intent, example.borrowed)
                    for piece, ids in enumerate(reading.pieces)
                ]
        stretches += [steps[start : start + _MAX_STEPS] for start in range(0, len(steps), _MAX_STEPS)]
    return stretches


def group(stretches: Sequence[Stretch], customer_turns: int, order: random.Random) -> Iterator[list[Stretch]]:
    """Shuffled groups of whole stretches, each with about this many customer turns."""
    members: list[Stretch] = []
    count = 0
    for stretch in order.sample(stretches, len(stretches)):
        members.append(stretch)
        if (count := count + sum(step.side == CUSTOMER for step in stretch)) >= customer_turns:
            yield members
            members, count = [], 0
    if count:
        yield members


def running_bags(stretch: Stretch, words: int) -> Tensor:
    bags = np.zeros((len(stretch), 2, words), np.uint8)
    for index, step in enumerate(stretch):
        bags[index] = bags[max(index - 1, 0)]
        add_words(bags[index, step.side], step.words)
    return torch.from_numpy(bags)


def to_batch(stretches: Sequence[Stretch], words: int, device: torch.device) -> Batch:
    steps = [step for stretch in stretches for step in stretch]
    owners = [owner for owner, stretch in enumerate(stretches) for _ in stretch]
    return Batch(
        pieces=[step.ids for step in steps],
        sides=torch.tensor([step.side for step in steps], device=device),
        owners=torch.tensor(owners, device=device),
        waves=waves(owners),
        bags=torch.cat([running_bags(stretch, words) for stretch in stretches]).to(device),
        sentiments=torch.tensor([step.sentiment for step in steps], device=device),
        intents=torch.tensor([step.intent for step in steps], device=device),
        borrowed=torch.tensor([step.borrowed for step in steps], device=device),
    )
