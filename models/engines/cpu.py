"""A bundle's graphs as they are stored, on ONNX Runtime's CPU provider."""

from collections.abc import Collection, Mapping

import numpy as np
from numpy.typing import NDArray

from tonewire.models.bundle import ENCODER
from tonewire.models.engines.engine import HEADS, Floats, Integers, RunShape, read_embeddings
from tonewire.models.engines.graph import Graph
from tonewire.models.reader import AGENT, CUSTOMER


class CpuEngine:
    name, fills_runs = "cpu", False

    def __init__(self, content: Mapping[str, bytes], threads: int) -> None:
        # A CPU wants its work in cache, and pays for every padded token.
        self.run_shapes = {CUSTOMER: RunShape(512, 2), AGENT: RunShape(1024, 8)}
        self.embeddings = read_embeddings(content)
        self._encoder = Graph(content[ENCODER], threads)
        self.width: int = self._encoder.outputs["states"][2]
        self._heads = {side: [Graph(content[n]) for n in names if n in content] for side, names in HEADS.items()}

    def states(self, ids: Integers, mask: Integers) -> Floats:
        return self._encoder.run({"tokens": self.embeddings[ids], "mask": mask})["states"]

    def read(self, side: int, ids: Integers, mask: Integers, wanted: Collection[str]) -> dict[str, Floats]:
        values: dict[str, NDArray[np.generic]] = {"tokens": self.embeddings[ids], "mask": mask}
        if side == CUSTOMER:
            values |= self._encoder.run(values)
        heads = (head for head in self._heads[side] if head.outputs.keys() & wanted)
        return {name: found for head in heads for name, found in head.run(values).items() if name in wanted}
