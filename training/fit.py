"""The training loop: seeded, in mixed precision where that is faster, stopping early, and able to resume."""

import copy
import logging
import random
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Generic, NamedTuple, TypeVar

import torch
from torch import Tensor, nn

from tonewire.models.engines.engine import DeviceUnavailable
from tonewire.models.settings import Device
from tonewire.training.progress import Progress
from tonewire.training.recipe import Recipe
from tonewire.training.workspace import Workspace
from tonewire.transcripts.errors import TonewireError

log = logging.getLogger(__name__)

Group = TypeVar("Group")

_WARM_UP_SHARE = 0.06
_SAVE_SECONDS = 120
_LEAST_GPU_BYTES = 2 * 2**30


class Course(nn.Module, ABC, Generic[Group]):
    """Networks, with what they learn from."""

    @abstractmethod
    def groups(self, chance: random.Random) -> Sequence[Group]:
        """One pass over the training examples, a group for each step."""

    @abstractmethod
    def loss(self, group: Group, chance: random.Random) -> Tensor: ...

    @abstractmethod
    def rates(self) -> list[dict[str, Any]]:
        """The optimiser's parameter groups."""

    @abstractmethod
    def scores(self) -> dict[str, float]:
        """On the validation examples. Higher is better."""


class Run(NamedTuple):
    recipe: Recipe
    device: torch.device
    workspace: Workspace
    progress: Progress


def choose_device(device: Device) -> torch.device:
    if device == "cpu" or (device != "cuda" and not torch.cuda.is_available()):
        return torch.device("cpu")
    if not (problem := _gpu_problem(0 if device == "cuda" else _LEAST_GPU_BYTES)):
        return torch.device("cuda")
    if device == "cuda":
        raise DeviceUnavailable(f"{problem}; fix that, or use --device cpu")
    log.warning("%s; training on the CPU instead", problem)
    return torch.device("cpu")


def _gpu_problem(least_bytes: int) -> str | None:
    """A GPU that others have filled still counts as available."""
    if not torch.cuda.is_available():
        return "torch finds no usable GPU"
    try:
        free, _ = torch.cuda.mem_get_info()
    except RuntimeError as error:  # Not even torch's own context fits.
        return f"the GPU cannot be used ({str(error).splitlines()[0]})"
    return f"the GPU has only {free / 2**30:.1f} GiB free" if free < least_bytes else None


def fit(stage: str, course: Course[Group], epochs: int, run: Run) -> None:
    """Leaves the course's networks on the CPU, as they were after the epoch that validated best."""
    saved = run.workspace.load(stage)
    if "step" in saved or not saved:
        saved = {"best": _Loop(stage, course.to(run.device), epochs, run).finish(saved)}
        run.workspace.save(stage, saved)
    course.cpu().load_state_dict(saved["best"])


class _Loop(Generic[Group]):
    """Each step's randomness follows from its number, so a resumed run ends where an unbroken one would."""

    def __init__(self, stage: str, course: Course[Group], epochs: int, run: Run) -> None:
        self._stage, self._course, self._run = stage, course, run
        chance = random.Random(run.recipe.seed)
        self._steps: list[Group] = []
        self._epoch_ends: list[int] = []
        for epoch in range(1, epochs + 1):
            self._steps += course.groups(chance)
            while len(self._steps) < run.recipe.min_steps * epoch / epochs:
                self._steps += course.groups(chance)
            self._epoch_ends.append(len(self._steps))
        self._optimiser = torch.optim.AdamW(course.rates(), fused=True)
        self._peaks = [group["lr"] for group in self._optimiser.param_groups]
        self._precision = _precision(run)
        self._scaler = torch.amp.GradScaler(run.device.type, enabled=self._precision == torch.float16)

    def finish(self, saved: dict[str, Any]) -> dict[str, Tensor]:
        parts: dict[str, Any] = {"weights": self._course, "optimiser": self._optimiser, "scaler": self._scaler}
        if saved:
            log.info("%s: resuming at step %d of %d", self._stage, saved["step"], len(self._steps))
            for name, part in parts.items():
                if saved[name]:  # Only fp16 has a scaler, and a run may move between devices.
                    part.load_state_dict(saved[name])
        best: dict[str, Tensor] = saved.get("best", {})
        totals: list[float] = saved.get("totals", [])
        due = time.monotonic() + _SAVE_SECONDS
        with self._run.progress(self._stage) as report:
            for done in range(saved.get("step", 0) + 1, len(self._steps) + 1):
                self._learn(done - 1)
                if ended := done in self._epoch_ends:
                    totals.append(self._validate(len(totals) + 1))
                    if totals[-1] >= max(totals):
                        best = copy.deepcopy(self._course.state_dict())
                    elif max(totals[-self._run.recipe.patience :]) < max(totals):
                        log.info("%s: no longer improving", self._stage)
                        break
                if ended or time.monotonic() > due:
                    states = {name: part.state_dict() for name, part in parts.items()}
                    self._run.workspace.save(self._stage, states | {"step": done, "best": best, "totals": totals})
                    due = time.monotonic() + _SAVE_SECONDS
                report(done, len(self._steps))
        return best

    def _learn(self, step: int) -> None:
        chance = random.Random(f"{self._run.recipe.seed} {step}")
        torch.manual_seed(chance.getrandbits(32))
        total = len(self._steps)
        for group, peak in zip(self._optimiser.param_groups, self._peaks, strict=True):
            group["lr"] = peak * min((step + 1) / (_WARM_UP_SHARE * total), (total - step) / total)
        self._course.train()
        mixed = self._precision is not None
        with torch.autocast(self._run.device.type, self._precision, enabled=mixed):
            loss = self._course.loss(self._steps[step], chance)
        if not (loss.isfinite() or self._scaler.is_enabled()):
            raise TonewireError("training diverged; lower `encoder_rate` and `head_rate` in the recipe")
        self._scaler.scale(loss).backward()
        self._scaler.unscale_(self._optimiser)
        nn.utils.clip_grad_norm_(self._course.parameters(), 2.0)
        self._scaler.step(self._optimiser)
        self._scaler.update()
        self._course.zero_grad()

    def _validate(self, epoch: int) -> float:
        scores = self._course.eval().scores()
        if figures := ", ".join(f"{name} {score:.3f}" for name, score in scores.items()):
            log.info("%s: epoch %d of %d: %s", self._stage, epoch, len(self._epoch_ends), figures)
        return sum(scores.values())


def _precision(run: Run) -> torch.dtype | None:
    """None for plain fp32."""
    if run.recipe.precision != "auto":
        return torch.bfloat16 if run.recipe.precision == "bf16" else None
    if run.device.type == "cuda":
        return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16
    return torch.bfloat16 if torch.cpu.get_capabilities().get("avx512_bf16") else None
