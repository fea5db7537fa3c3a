"""Which engine a device's name stands for on this machine."""

import ctypes
import logging
import os
from collections.abc import Callable
from functools import partial
from typing import get_args

from tonewire.models.bundle import Bundle, InvalidBundle
from tonewire.models.engines.cpu import CpuEngine
from tonewire.models.engines.engine import DeviceUnavailable, Engine
from tonewire.models.runtime import Runtime
from tonewire.models.settings import Device

log = logging.getLogger(__name__)


def open_runtime(bundle: Bundle, device: Device, threads: int) -> Runtime:
    if device not in get_args(Device):
        raise DeviceUnavailable(f"unknown device {device!r}; use one of {', '.join(get_args(Device))}")
    if device == "cpu" or (device == "auto" and not _has_driver()):
        return Runtime(bundle, CpuEngine(bundle.content, threads))
    try:
        if device == "torch":
            return _first_that_runs(bundle, train=partial(_torch, only_cuda=False))
        if not _has_driver():
            raise DeviceUnavailable("no NVIDIA driver is installed")
        return _first_that_runs(bundle, gpu=_cuda, train=partial(_torch, only_cuda=True))
    except DeviceUnavailable as error:
        problem = f"{'torch' if device == 'torch' else 'CUDA'} cannot run here: {error}"
    if device != "auto":
        raise DeviceUnavailable(f"{problem}; fix that, or use --device cpu")
    if os.environ.get("CUDA_VISIBLE_DEVICES") != "":  # Whoever hid the GPUs wants the CPU.
        log.warning("%s; using the CPU instead", problem)
    return Runtime(bundle, CpuEngine(bundle.content, threads))


def _has_driver() -> bool:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True


def _first_that_runs(bundle: Bundle, **by_extra: Callable[[Bundle], Engine]) -> Runtime:
    """A full or broken GPU may fail only when it has work to do, which a runtime gives it as it starts."""
    causes = []
    for extra, start in by_extra.items():
        try:
            return Runtime(bundle, start(bundle))
        except InvalidBundle:
            raise
        except ModuleNotFoundError:
            causes.append(f"Tonewire's `{extra}` extra is not installed")
        except Exception as error:  # The errors of ONNX Runtime, torch and their libraries share no narrower base.
            causes.append(str(error).partition("\n")[0])
    raise DeviceUnavailable(causes[0])


def _cuda(bundle: Bundle) -> Engine:
    from tonewire.models.engines.cuda import CudaEngine

    return CudaEngine(bundle.content)


def _torch(bundle: Bundle, only_cuda: bool) -> Engine:
    from tonewire.models.engines.pytorch import TorchEngine

    return TorchEngine(bundle, only_cuda)
