"""Running a bundle's graphs."""

import io
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from tonewire.models import bundle as layout
from tonewire.models.batching import by_length, pad
from tonewire.models.bundle import Bundle, InvalidBundle
from tonewire.models.reader import AGENT, CUSTOMER
from tonewire.models.sessions import open_encoder, open_graph
from tonewire.models.settings import Device

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]
Pieces = Sequence[Sequence[int]]


class _Shape(NamedTuple):
    token_budget: int
    width_step: int


# A CPU wants its work in cache and pays for every padded token. A GPU wants few, large runs.
_CUSTOMER_SHAPES = {"cpu": _Shape(512, 2), "cuda": _Shape(32_768, 32)}
_AGENT_SHAPE = _Shape(1024, 16)


class Encoded(NamedTuple):
    """A row for each piece. A task that the bundle lacks has no columns, and an agent's piece has only a vector."""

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


class ServedEncoder:
    """The pass over customers' tokens that every task shares."""

    def __init__(self, content: Mapping[str, bytes], device: Device, threads: int) -> None:
        self.embeddings: NDArray[np.int8] = np.load(io.BytesIO(content[layout.EMBEDDINGS]), allow_pickle=False)
        self._session, self.device = open_encoder(content[layout.ENCODER], device, threads)
        self.width: int = self._session.get_outputs()[0].shape[2]

    def runs(self, pieces: Pieces) -> Iterator[tuple[list[int], dict[str, NDArray[np.generic]]]]:
        """Indices of pieces that ran together, and their padded tokens, mask and states."""
        for indices, width in by_length(pieces, *_CUSTOMER_SHAPES[self.device]):
            ids, mask = pad([pieces[index] for index in indices], width)
            feed: dict[str, NDArray[np.generic]] = {"tokens": self.embeddings[ids], "mask": mask}
            yield indices, feed | {"states": self._session.run(None, feed)[0]}


class Runtime:
    """Only the encoder goes to a GPU."""

    def __init__(self, bundle: Bundle, device: Device, threads: int) -> None:
        content, about = bundle.content, bundle.description
        self._encoder = ServedEncoder(content, device, threads)
        self.device = self._encoder.device
        heads = layout.CUSTOMER_VECTOR, layout.INTENT, layout.FAQ
        self._heads = [open_graph(content[name]) for name in heads if name in content]
        self._agent = open_graph(content[layout.AGENT_VECTOR]) if layout.AGENT_VECTOR in content else None
        self._context = open_graph(content[layout.CONTEXT])
        inputs = {given.name: given.shape for given in self._context.get_inputs()}
        self.memory_size: int = inputs["memory"][1]
        self.bag_size: int = inputs["bags"][2]
        self._inputs = [[given.name for given in head.get_inputs()] for head in self._heads]
        self._outputs = [[output.name for output in head.get_outputs()] for head in self._heads]
        self._sizes = dict.fromkeys(Encoded._fields, 0) | {"vector": inputs["vector"][1]}
        self._sizes |= {output.name: output.shape[1] for head in self._heads for output in head.get_outputs()}
        for task, named in ("intent", about.intent and about.intent.paths), ("faq", about.faq and about.faq.answers):
            if (outputs := self._sizes[task]) != (names := len(named or ())):
                raise InvalidBundle(f"bundle {bundle.id}: {outputs} {task} outputs for {names} names; train it again")

    def encode(self, pieces: Pieces, sides: Integers) -> Encoded:
        columns = {name: np.zeros((len(pieces), size), np.float32) for name, size in self._sizes.items()}
        customers, agents = (np.flatnonzero(sides == side) for side in (CUSTOMER, AGENT))
        for indices, found in self._encoder.runs([pieces[index] for index in customers.tolist()]):
            for head, inputs, outputs in zip(self._heads, self._inputs, self._outputs, strict=True):
                results = head.run(outputs, {name: found[name] for name in inputs})
                for name, result in zip(outputs, results, strict=True):
                    columns[name][customers[indices]] = result
        if self._agent:
            theirs = [pieces[index] for index in agents.tolist()]
            for indices, width in by_length(theirs, *_AGENT_SHAPE):
                ids, mask = pad([theirs[index] for index in indices], width)
                feed = {"tokens": self._encoder.embeddings[ids], "mask": mask}
                columns["vector"][agents[indices]] = self._agent.run(None, feed)[0]
        return Encoded(**columns)

    def step(self, vector: Floats, side: Integers, bags: NDArray[np.uint8], memory: Floats) -> Step:
        """Advances each of several conversations by one piece."""
        return Step(*self._context.run(None, {"vector": vector, "side": side, "bags": bags, "memory": memory}))
