"""Putting a served bundle's labels beside the true ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from tonewire.models.decisions import Match, matches
from tonewire.models.label import Label
from tonewire.models.labeller import BATCH_TURNS, Labeller
from tonewire.models.reader import CUSTOMER
from tonewire.training.examples import Dialogue, Example, every


class Verdict(NamedTuple):
    example: Example
    label: Label
    match: Match | None
    """The likeliest FAQ entry, even below the threshold, for a turn whose entry is known."""
    tokens: int
    unknown_tokens: int


Judged = list[list[Verdict]]


def judge(labeller: Labeller, dialogues: Sequence[Dialogue]) -> Judged:
    """Each example with the label that it gets in its own conversation."""
    turns = (
        replace(example.turn, conversation_id=str(number), message_id=str(position))
        for number, dialogue in enumerate(dialogues)
        for position, example in enumerate(dialogue)
    )
    labels = [labelled.label for labelled in labeller.stream(turns)]
    examples = list(every(dialogues))
    best = _matches(labeller, examples)
    verdicts = (
        Verdict(example, label, best.get(row), *labeller.reader.count_tokens(example.turn.text))
        for row, (example, label) in enumerate(zip(examples, labels, strict=True))
    )
    return [[next(verdicts) for _ in dialogue] for dialogue in dialogues]


def _matches(labeller: Labeller, examples: Sequence[Example]) -> dict[int, Match]:
    if not (task := labeller.description.faq):
        return {}
    readings = ((row, labeller.reader.read(e.turn)) for row, e in enumerate(examples) if e.faq is not None)
    pieces = [(row, piece) for row, reading in readings if reading for piece in reading.pieces]
    best: dict[int, Match] = {}
    for start in range(0, len(pieces), BATCH_TURNS):
        rows, ids = zip(*pieces[start : start + BATCH_TURNS], strict=True)
        logits = labeller.runtime.encode(ids, np.full(len(ids), CUSTOMER)).faq
        for row, match in zip(rows, matches(logits, task), strict=True):
            best[row] = max(match, best.get(row, match))
    return best
