"""Running a bundle's graphs."""

import logging
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tonewire.models import bundle as layout
from tonewire.models.batching import by_length, pad
from tonewire.models.bundle import Bundle, InvalidBundle
from tonewire.models.engines.engine import HEADS, Engine, Floats, Integers, OutOfMemory
from tonewire.models.engines.graph import Graph
from tonewire.models.reader import CUSTOMER

log = logging.getLogger(__name__)

Pieces = Sequence[Sequence[int]]


class Encoded(NamedTuple):
    """A row for each piece. What is unwanted or not in the bundle has no columns. An agent's has only a vector."""

    vector: Floats
    intent: Floats
    """Calibrated logits."""
    intent_features: Floats
    """What the intent classifier reads."""
    faq: Floats
    """A logit for each entry."""


class Step(NamedTuple):
    """The context graph's outputs, a row for each conversation."""

    sentiment: Floats
    """Calibrated logits."""
    topic: Floats
    memory: Floats


class Runtime:
    """The engine reads the tokens. The small step through each conversation always runs on the CPU."""

    def __init__(self, bundle: Bundle, engine: Engine) -> None:
        content, about = bundle.content, bundle.description
        self._engine, self.device = engine, engine.name
        self._sides = [side for side, names in HEADS.items() if any(name in content for name in names)]
        self._context = Graph(content[layout.CONTEXT])
        self.memory_size: int = self._context.inputs["memory"][1]
        self.bag_size: int = self._context.inputs["bags"][2]
        self._sizes = dict.fromkeys(Encoded._fields, 0) | {"vector": self._context.inputs["vector"][1]}
        trial = engine.read(CUSTOMER, *pad([[0] * about.piece_tokens], about.piece_tokens), Encoded._fields)
        self._sizes |= {name: rows.shape[1] for name, rows in trial.items()}
        for task, named in ("intent", about.intent and about.intent.paths), ("faq", about.faq and about.faq.answers):
            if (outputs := self._sizes[task]) != (names := len(named or ())):
                raise InvalidBundle(f"bundle {bundle.id}: {outputs} {task} outputs for {names} names; train it again")
        if engine.fills_runs:  # The first run of each shape picks its kernels and takes its memory.
            every_length = [[0] * length for length in range(1, about.piece_tokens + 1)]
            for side in self._sides:
                self.encode(every_length, np.full(len(every_length), side))

    def encode(self, pieces: Pieces, sides: Integers, wanted: Collection[str] = Encoded._fields) -> Encoded:
        sizes = {name: size if name in wanted else 0 for name, size in self._sizes.items()}
        columns = {name: np.zeros((len(pieces), size), np.float32) for name, size in sizes.items()}
        for side in self._sides:
            rows = np.flatnonzero(sides == side)
            theirs = [pieces[row] for row in rows.tolist()]
            for indices, width in by_length(theirs, *self._engine.run_shapes[side]):
                for name, found in self._read(side, [theirs[index] for index in indices], width, wanted).items():
                    columns[name][rows[indices]] = found
        return Encoded(**columns)

    def step(self, vector: Floats, side: Integers, bags: NDArray[np.uint8], memory: Floats) -> Step:
        """Advances each of several conversations by one piece."""
        return Step(*self._context.run({"vector": vector, "side": side, "bags": bags, "memory": memory}).values())

    def _read(self, side: int, pieces: Pieces, width: int, wanted: Collection[str]) -> Mapping[str, Floats]:
        """Out of memory, it halves this run and all later ones."""
        engine = self._engine
        shape = engine.run_shapes[side]
        if len(pieces) > (rows := max(1, shape.token_budget // width)):
            first, rest = (self._read(side, part, width, wanted) for part in (pieces[:rows], pieces[rows:]))
            return {name: np.concatenate([first[name], rest[name]]) for name in first}
        try:
            found = engine.read(side, *pad(pieces, width, rows if engine.fills_runs else len(pieces)), wanted)
        except OutOfMemory as error:
            if rows == 1:
                raise
            engine.run_shapes[side] = shape._replace(token_budget=shape.token_budget // 2)
            log.warning("%s; running %d tokens at a time from now on", error, shape.token_budget // 2)
        else:
            return {name: column[: len(pieces)] for name, column in found.items()}
        # Outside the handler, whose traceback holds the failed run's memory.
        return self._read(side, pieces, width, wanted)
