"""Which engine a device's name stands for on this machine."""

import ctypes
import logging
from collections.abc import Callable
from typing import get_args

from tonewire.models.bundle import Bundle
from tonewire.models.engines.cpu import CpuEngine
from tonewire.models.engines.engine import DeviceUnavailable, Engine
from tonewire.models.settings import Device

log = logging.getLogger(__name__)


def open_engine(bundle: Bundle, device: Device, threads: int) -> Engine:
    if device not in get_args(Device):
        raise DeviceUnavailable(f"unknown device {device!r}; use one of {', '.join(get_args(Device))}")
    try:
        if device == "torch":
            return _with_extra("train", lambda: _torch(bundle, only_cuda=False))
        if device != "cpu":
            return _on_gpu(bundle)
    except DeviceUnavailable as error:
        if device != "auto":
            what = "torch" if device == "torch" else "CUDA"
            raise DeviceUnavailable(f"{what} cannot run here: {error}; fix that, or use --device cpu") from None
        log.debug("%s", error)
    return CpuEngine(bundle.content, threads)


def _on_gpu(bundle: Bundle) -> Engine:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        raise DeviceUnavailable("no NVIDIA driver is installed") from None
    try:
        return _with_extra("gpu", lambda: _cuda(bundle))
    except DeviceUnavailable as first:
        try:
            return _with_extra("train", lambda: _torch(bundle, only_cuda=True))
        except DeviceUnavailable:
            raise first from None


def _cuda(bundle: Bundle) -> Engine:
    from tonewire.models.engines.cuda import CudaEngine

    return CudaEngine(bundle.content)


def _torch(bundle: Bundle, only_cuda: bool) -> Engine:
    from tonewire.models.engines.pytorch import TorchEngine

    return TorchEngine(bundle, only_cuda)


def _with_extra(extra: str, start: Callable[[], Engine]) -> Engine:
    try:
        return start()
    except ModuleNotFoundError:
        raise DeviceUnavailable(f"Tonewire's `{extra}` extra is not installed") from None
