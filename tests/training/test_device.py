"""Where training runs, with a stand-in for torch's view of a GPU."""

from unittest.mock import Mock

import pytest
import torch

from tonewire.models.engines.engine import DeviceUnavailable
from tonewire.training.fit import choose_device


def test_auto_leaves_a_full_gpu_for_the_cpu_and_says_so(monkeypatch, caplog):
    full = RuntimeError("CUDA error: out of memory\nmore")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "mem_get_info", Mock(side_effect=[(2**33, 2**34), (2**28, 2**34), full, full]))
    assert [choose_device("auto").type for _ in range(3)] == ["cuda", "cpu", "cpu"]
    assert "only 0.2 GiB free; training on the CPU" in caplog.text
    with pytest.raises(DeviceUnavailable, match=r"out of memory.*--device cpu"):
        choose_device("cuda")
