"""Conversations as the arrays that the networks learn from."""

import random
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tonewire.models.batching import waves
from tonewire.models.label import SENTIMENTS, Intent
from tonewire.models.reader import CUSTOMER, Reader
from tonewire.models.words import add_words
from tonewire.training.examples import Dialogue
from tonewire.transcripts.labelled import NO_ENTRY

UNLABELLED = -100
_MAX_STEPS = 48
"""A longer conversation is learnt in stretches of this many pieces, which bounds a batch's memory."""


class Step(NamedTuple):
    """One piece of one turn."""

    side: int
    ids: list[int]
    words: list[int]
    sentiment: int
    negative_share: float | None
    intent: int
    faq: int
    """An entry's place among the outputs, or one past the last for none."""
    borrowed: bool
    opens_turn: bool


Stretch = list[Step]


class Batch(NamedTuple):
    """Conversation by conversation. The first four have a row for each step, and the rest for each customer's step."""

    pieces: list[list[int]]
    sides: Tensor
    owners: Tensor
    waves: list[list[int]]
    customers: Tensor
    """Their rows among all steps."""
    steps: list[Step]
    bags: Tensor
    """uint8 [steps, 2, words]: what had been said up to and including the step, never later."""


def to_stretches(
    dialogues: Sequence[Dialogue], reader: Reader, intents: Sequence[Intent] = (), entries: Collection[str] = ()
) -> list[Stretch]:
    levels: dict[str | None, int] = {level: index for index, level in enumerate(SENTIMENTS)}
    paths: dict[Intent | None, int] = {path: index for index, path in enumerate(intents)}
    faqs: dict[str | None, int] = {name: index for index, name in enumerate([*entries, NO_ENTRY] if entries else [])}
    stretches = []
    for dialogue in dialogues:
        steps: Stretch = []
        for example in dialogue:
            if reading := reader.read(example.turn):
                sentiment, intent = levels.get(example.sentiment, UNLABELLED), paths.get(example.intent, UNLABELLED)
                labels = sentiment, example.negative_share, intent, faqs.get(example.faq, UNLABELLED)
                # Nothing says which piece of a long turn earned its label, so each of them learns it.
                steps += [
                    Step(reading.side, ids, [] if piece else reading.words, *labels, example.borrowed, not piece)
                    for piece, ids in enumerate(reading.pieces)
                ]
        stretches += [steps[start : start + _MAX_STEPS] for start in range(0, len(steps), _MAX_STEPS)]
    return stretches


def customer_steps(stretches: Sequence[Stretch]) -> list[Step]:
    return [step for stretch in stretches for step in stretch if step.side == CUSTOMER]


def teaches(stretch: Stretch) -> bool:
    return any(step.sentiment != UNLABELLED or step.intent != UNLABELLED for step in stretch)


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
    customers = [row for row, step in enumerate(steps) if step.side == CUSTOMER]
    bags = torch.cat([running_bags(stretch, words) for stretch in stretches])[customers] if words else torch.empty(0)
    return Batch(
        pieces=[step.ids for step in steps],
        sides=torch.tensor([step.side for step in steps], device=device),
        owners=torch.tensor(owners, device=device),
        waves=waves(owners),
        customers=torch.tensor(customers, device=device),
        steps=[steps[row] for row in customers],
        bags=bags.to(device),
    )
