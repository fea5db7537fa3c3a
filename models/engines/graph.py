"""One graph, open in ONNX Runtime."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from tonewire.models.bundle import InvalidBundle
from tonewire.models.engines.engine import Floats

CPU, CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
FATAL_ONLY = 4
_SLOWER_FUSED = {CPU: ["SkipLayerNormFusion"], CUDA: []}
"""Its CPU kernel is slower than the two that it replaces."""


class Graph:
    def __init__(self, graph: bytes, threads: int = 1, provider: str = CPU) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.log_severity_level = FATAL_ONLY
        options.enable_mem_pattern = False  # It keeps a plan for every shape that it has seen.
        # Or idle threads burn a core between batches.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        try:
            self.session = onnxruntime.InferenceSession(
                graph, options, [provider], enable_fallback=False, disabled_optimizers=_SLOWER_FUSED[provider]
            )
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise InvalidBundle("ONNX Runtime cannot load a graph of this bundle; train it again") from error
        self.inputs: dict[str, list[Any]] = {given.name: given.shape for given in self.session.get_inputs()}
        self.outputs: dict[str, list[Any]] = {output.name: output.shape for output in self.session.get_outputs()}

    def run(self, values: Mapping[str, NDArray[np.generic]]) -> dict[str, Floats]:
        """It takes those that it needs."""
        results = self.session.run(list(self.outputs), {name: values[name] for name in self.inputs})
        return dict(zip(self.outputs, results, strict=True))
