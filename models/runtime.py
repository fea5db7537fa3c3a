"""Running a bundle's graphs with ONNX Runtime."""

import ctypes
import io
import logging
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import NamedTuple

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from tonewire.models.batching import by_length, pad
from tonewire.models.bundle import AGENT_ENCODER, CONTEXT, CUSTOMER_ENCODER, EMBEDDINGS, Bundle, InvalidBundle
from tonewire.models.reader import AGENT, CUSTOMER
from tonewire.models.settings import Device
from tonewire.transcripts.errors import TonewireError

log = logging.getLogger(__name__)

Floats = NDArray[np.float32]
_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_FATAL_ONLY = 4
_SLOWER_FUSED = ["SkipLayerNormFusion"]
"""Its CPU kernel is slower than the two that it replaces."""


class _Shape(NamedTuple):
    token_budget: int
    width_step: int


# A CPU wants its work in cache and pays for every padded token. A GPU wants few, large runs.
_CUSTOMER_SHAPES = {"cpu": _Shape(512, 2), "cuda": _Shape(32_768, 32)}
_AGENT_SHAPE = _Shape(1024, 16)


class DeviceUnavailable(TonewireError):
    """Use another device."""


class Step(NamedTuple):
    """The context graph's outputs, a row for each conversation."""

    sentiment: Floats
    """Calibrated logits."""
    topic: Floats
    memory: Floats


class _Encoder:
    def __init__(self, session: onnxruntime.InferenceSession, embeddings: NDArray[np.int8], shape: _Shape) -> None:
        self._session, self._embeddings, self._shape = session, embeddings, shape
        self.sizes: list[int] = [output.shape[1] for output in session.get_outputs()]

    def __call__(self, pieces: Sequence[Sequence[int]]) -> list[Floats]:
        outputs = [np.empty((len(pieces), size), np.float32) for size in self.sizes]
        for indices, width in by_length(pieces, *self._shape):
            ids, mask = pad([pieces[index] for index in indices], width)
            results = self._session.run(None, {"tokens": self._embeddings[ids], "mask": mask})
            for output, result in zip(outputs, results, strict=True):
                output[indices] = result
        return outputs


class Runtime:
    """Only the customers' encoder goes to a GPU. The other graphs cost less to run than to copy there."""

    def __init__(self, bundle: Bundle, device: Device, threads: int) -> None:
        if device not in ("auto", *_CUSTOMER_SHAPES):
            raise DeviceUnavailable(f"unknown device {device!r}; use auto, cpu or cuda")
        onnxruntime.disable_telemetry_events()
        embeddings = np.load(io.BytesIO(bundle.content[EMBEDDINGS]), allow_pickle=False)
        session, self.device = _open_encoder(bundle, device, threads)
        self._customer = _Encoder(session, embeddings, _CUSTOMER_SHAPES[self.device])
        self._agent = _Encoder(_open(bundle, AGENT_ENCODER, threads=1), embeddings, _AGENT_SHAPE)
        self._context = _open(bundle, CONTEXT, threads=1)
        inputs = {given.name: given.shape for given in self._context.get_inputs()}
        self.memory_size: int = inputs["memory"][1]
        self.bag_size: int = inputs["bags"][2]
        if (outputs := self._customer.sizes[1]) != (intents := len(bundle.description.intents)):
            raise InvalidBundle(f"bundle {bundle.id}: {outputs} outputs for {intents} intents; train it again")

    def encode(self, pieces: Sequence[Sequence[int]], sides: NDArray[np.int64]) -> tuple[Floats, Floats]:
        """Each piece's vector, and its calibrated intent logits, which are zeros on the agents' side."""
        vectors, intents = (np.zeros((len(pieces), size), np.float32) for size in self._customer.sizes)
        customers, agents = (np.flatnonzero(sides == side).tolist() for side in (CUSTOMER, AGENT))
        vectors[customers], intents[customers] = self._customer([pieces[index] for index in customers])
        (vectors[agents],) = self._agent([pieces[index] for index in agents])
        return vectors, intents

    def step(self, vector: Floats, side: NDArray[np.int64], bags: NDArray[np.uint8], memory: Floats) -> Step:
        """Advances each of several conversations by one piece."""
        return Step(*self._context.run(None, {"vector": vector, "side": side, "bags": bags, "memory": memory}))


def _open_encoder(bundle: Bundle, device: Device, threads: int) -> tuple[onnxruntime.InferenceSession, str]:
    if device != "cpu":
        try:
            return _open_on_cuda(bundle, threads), "cuda"
        except DeviceUnavailable as error:
            if device == "cuda":
                raise
            log.debug("%s", error)
    return _open(bundle, CUSTOMER_ENCODER, threads), "cpu"


def _open_on_cuda(bundle: Bundle, threads: int) -> onnxruntime.InferenceSession:
    def unavailable(cause: str) -> DeviceUnavailable:
        return DeviceUnavailable(f"CUDA cannot run here: {cause}; fix that, or use --device cpu")

    if _CUDA not in onnxruntime.get_available_providers():
        raise unavailable("this platform's ONNX Runtime has no CUDA provider")
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        raise unavailable("no NVIDIA driver is installed") from None
    onnxruntime.set_default_logger_severity(_FATAL_ONLY)
    with redirect_stdout(io.StringIO()):  # It prints what it cannot find, which would land among the labels.
        onnxruntime.preload_dlls()
    try:
        session = _open(bundle, CUSTOMER_ENCODER, threads, _CUDA)
    except InvalidBundle as error:
        raise unavailable(f"the encoder did not load on the GPU ({error.__cause__})".replace("\n", " ")) from None
    # Without CUDA's libraries ONNX Runtime only warns, and runs on the CPU.
    if _CUDA not in session.get_providers():
        raise unavailable("there is no usable GPU, or Tonewire's `gpu` extra is not installed")
    return session


def _open(bundle: Bundle, graph: str, threads: int, provider: str = _CPU) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = _FATAL_ONLY
    options.enable_mem_pattern = False  # It keeps a plan for every shape that it has seen.
    options.add_session_config_entry("session.force_spinning_stop", "1")  # Or idle threads burn a core between batches.
    try:
        return onnxruntime.InferenceSession(
            bundle.content[graph], options, [provider], enable_fallback=False, disabled_optimizers=_SLOWER_FUSED
        )
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise InvalidBundle(f"bundle {bundle.id}: ONNX Runtime cannot load {graph}; train it again") from error
