"""What the benchmarks of the models share: training each variant once, and comparing variants in pairs."""

import argparse
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from tonewire.app.terminal import progress, start_logging
from tonewire.models import Labeller
from tonewire.models.decisions import Doubles
from tonewire.training.examples import Dialogue, read_dialogues
from tonewire.training.measures import interval
from tonewire.training.recipe import Recipe
from tonewire.training.train import train
from tonewire.transcripts import Turn

BUNDLES = Path("build/bundles")
_TIMED_TURNS = 600
_TIMINGS = 3


def read(data: Path, name: str, split: str) -> list[Dialogue]:
    return read_dialogues([data / name / f"{split}.jsonl.gz"])


def trained(name: str, dialogues: Sequence[Dialogue], recipe: Recipe, **options: Any) -> Path:
    """Bundles are kept, and a run that is cut short resumes. Remove the folder to train again."""
    if not (out := BUNDLES / name).exists():
        train(dialogues, out, recipe, lambda stage: progress(f"{name}, {stage}"), **options)
    return out


def gain(difference: float, samples: Doubles) -> str:
    """In points, with the 95% interval of the paired resamples' differences."""
    low, high = interval(samples)
    return f"{100 * difference:+.1f} ({100 * low:+.1f} to {100 * high:+.1f})"


def relative_speeds(labellers: Mapping[str, Labeller], turns: Sequence[Turn]) -> dict[str, float]:
    """Turns per CPU-second against the first, each at its best of several rounds taken in turn."""
    best = dict.fromkeys(labellers, np.inf)
    for _ in range(_TIMINGS):
        for name, labeller in labellers.items():
            start = time.process_time()
            labeller.label(turns[:_TIMED_TURNS])
            best[name] = min(best[name], time.process_time() - start)
    return {name: next(iter(best.values())) / seconds for name, seconds in best.items()}


def run(main: Callable[[Path], bool], description: str | None) -> NoReturn:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path)
    start_logging()
    sys.exit(not main(parser.parse_args().data))
