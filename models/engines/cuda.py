"""The encoder in fp16 on ONNX Runtime's CUDA provider. Token ids go to the card, and the tasks' outputs return."""

import io
import re
from collections.abc import Collection, Mapping
from contextlib import redirect_stdout

import numpy as np
import onnxruntime
from onnxruntime import OrtValue

from tonewire.models.bundle import ENCODER, InvalidBundle
from tonewire.models.encoder_graph import float_graph, lookup_graph, read_encoder
from tonewire.models.engines.engine import (
    GPU_SHAPE,
    HEADS,
    DeviceUnavailable,
    Floats,
    Integers,
    OutOfMemory,
    read_embeddings,
)
from tonewire.models.engines.graph import CUDA, FATAL_ONLY, Graph
from tonewire.models.reader import CUSTOMER

_NO_MEMORY = re.compile("Failed to allocate|out of memory|ALLOC_FAILED")


class CudaEngine:
    """With another `provider`, the same graphs and bindings run on a machine that has no GPU."""

    name, fills_runs = "cuda", True

    def __init__(self, content: Mapping[str, bytes], provider: str = CUDA) -> None:
        self.run_shapes = dict.fromkeys(HEADS, GPU_SHAPE)
        self._provider, self._place = provider, "cuda" if provider == CUDA else "cpu"
        if provider not in onnxruntime.get_available_providers():
            raise DeviceUnavailable("this platform's ONNX Runtime has no CUDA provider")
        if provider == CUDA:
            onnxruntime.set_default_logger_severity(FATAL_ONLY)
            with redirect_stdout(io.StringIO()):  # It prints what it cannot find, which would land among the labels.
                onnxruntime.preload_dlls()
        self._lookup = self._open(lookup_graph(read_embeddings(content)))
        found = read_encoder(content[ENCODER])
        self._encoder = self._open(float_graph(*found, np.float16) if found else content[ENCODER])
        self._heads = {side: [self._open(content[n]) for n in names if n in content] for side, names in HEADS.items()}

    def read(self, side: int, ids: Integers, mask: Integers, wanted: Collection[str]) -> dict[str, Floats]:
        try:
            given = {"ids": ids, "mask": mask}
            values = {name: OrtValue.ortvalue_from_numpy(array, self._place) for name, array in given.items()}
            for graph in (self._lookup, self._encoder) if side == CUSTOMER else (self._lookup,):
                values |= _run(graph, values, graph.outputs, self._place)
            found = (_run(head, values, wanted, "cpu") for head in self._heads[side])
            return {name: value.numpy() for outputs in found for name, value in outputs.items()}
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            if _NO_MEMORY.search(str(error)):
                raise OutOfMemory("the GPU is out of memory") from error
            raise

    def _open(self, graph: bytes) -> Graph:
        try:
            opened = Graph(graph, provider=self._provider)
        except InvalidBundle as error:
            raise DeviceUnavailable(f"a graph did not load on the GPU ({error.__cause__})".replace("\n", " ")) from None
        # Without CUDA's libraries ONNX Runtime only warns, and runs on the CPU.
        if self._provider not in opened.session.get_providers():
            raise DeviceUnavailable("there is no usable GPU, or Tonewire's `gpu` extra is not installed")
        return opened


def _run(graph: Graph, values: Mapping[str, OrtValue], wanted: Collection[str], place: str) -> dict[str, OrtValue]:
    if not (outputs := [name for name in graph.outputs if name in wanted]):
        return {}
    binding = graph.session.io_binding()
    for name in graph.inputs:
        binding.bind_ortvalue_input(name, values[name])
    for name in outputs:
        binding.bind_output(name, place)
    binding.synchronize_inputs()
    graph.session.run_with_iobinding(binding)
    binding.synchronize_outputs()
    return dict(zip(outputs, binding.get_outputs(), strict=True))
