"""What every engine offers."""

import io
from collections.abc import Collection, Mapping
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from tonewire.models import bundle as layout
from tonewire.models.reader import AGENT, CUSTOMER
from tonewire.transcripts.errors import TonewireError

Floats = NDArray[np.float32]
Integers = NDArray[np.int64]

HEADS = {CUSTOMER: (layout.CUSTOMER_VECTOR, layout.INTENT, layout.FAQ), AGENT: (layout.AGENT_VECTOR,)}
"""The graphs that may read each side's pieces. Only the customers' go through the encoder first."""


class DeviceUnavailable(TonewireError):
    """Use another device."""


class OutOfMemory(TonewireError):
    """Run fewer pieces at once."""


class RunShape(NamedTuple):
    token_budget: int
    width_step: int


GPU_SHAPE = RunShape(16_384, 16)


class Engine(Protocol):
    name: str
    run_shapes: dict[int, RunShape]
    """By side."""
    fills_runs: bool
    """Whether every run must have all of its rows. A GPU picks its kernel by the shape, and each rounds differently."""

    def read(self, side: int, ids: Integers, mask: Integers, wanted: Collection[str]) -> Mapping[str, Floats]:
        """Those of the wanted outputs that the side's graphs have, a row for each piece. May raise `OutOfMemory`."""


def read_embeddings(content: Mapping[str, bytes]) -> NDArray[np.int8]:
    embeddings: NDArray[np.int8] = np.load(io.BytesIO(content[layout.EMBEDDINGS]), allow_pickle=False)
    return embeddings
