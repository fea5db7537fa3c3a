"""Opening a graph with ONNX Runtime, on the CPU or a GPU."""

import ctypes
import io
import logging
from contextlib import redirect_stdout
from typing import get_args

import onnxruntime

from tonewire.models.bundle import InvalidBundle
from tonewire.models.settings import Device
from tonewire.transcripts.errors import TonewireError

log = logging.getLogger(__name__)

_CPU, _CUDA = "CPUExecutionProvider", "CUDAExecutionProvider"
_FATAL_ONLY = 4
_SLOWER_FUSED = ["SkipLayerNormFusion"]
"""Its CPU kernel is slower than the two that it replaces."""


class DeviceUnavailable(TonewireError):
    """Use another device."""


def open_encoder(graph: bytes, device: Device, threads: int) -> tuple[onnxruntime.InferenceSession, str]:
    if device not in get_args(Device):
        raise DeviceUnavailable(f"unknown device {device!r}; use auto, cpu or cuda")
    if device != "cpu":
        try:
            return _open_on_cuda(graph, threads), "cuda"
        except DeviceUnavailable as error:
            if device == "cuda":
                raise
            log.debug("%s", error)
    return open_graph(graph, threads), "cpu"


def _open_on_cuda(graph: bytes, threads: int) -> onnxruntime.InferenceSession:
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
        session = open_graph(graph, threads, _CUDA)
    except InvalidBundle as error:
        raise unavailable(f"the encoder did not load on the GPU ({error.__cause__})".replace("\n", " ")) from None
    # Without CUDA's libraries ONNX Runtime only warns, and runs on the CPU.
    if _CUDA not in session.get_providers():
        raise unavailable("there is no usable GPU, or Tonewire's `gpu` extra is not installed")
    return session


def open_graph(graph: bytes, threads: int = 1, provider: str = _CPU) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = _FATAL_ONLY
    options.enable_mem_pattern = False  # It keeps a plan for every shape that it has seen.
    options.add_session_config_entry("session.force_spinning_stop", "1")  # Or idle threads burn a core between batches.
    try:
        return onnxruntime.InferenceSession(
            graph, options, [provider], enable_fallback=False, disabled_optimizers=_SLOWER_FUSED
        )
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise InvalidBundle("ONNX Runtime cannot load a graph of this bundle; train it again") from error
