"""Intent accuracy of the served graphs on three public test sets, and what PLE and CurricularFace each add."""

from pathlib import Path

import rich
from msgspec.structs import replace
from rich.table import Table

from benchmarks.ablation import BUNDLES, gain, read, relative_speeds, run, trained
from tonewire.models import Labeller
from tonewire.training.examples import every
from tonewire.training.judging import judge
from tonewire.training.measures import resampled
from tonewire.training.recipe import Recipe
from tonewire.training.scores import count_intent, ratio, score, tally

RECIPES = {"banking77": Recipe(), "clinc150": Recipe(teacher_epochs=3, epochs=4)}
TARGETS = {
    "banking77-full": (0.94, 0),
    "banking77": (0.93, 0),
    "clinc150-full": (0.96, 0.75),
    "massive_ko-flat-face": (0.836, 0),
}
"""Whole paths right, and out-of-scope turns left without an intent."""
ABLATED = "massive_ko"
_SMALL = Recipe(teacher_epochs=0, epochs=3)
VARIANTS = {
    "flat": replace(_SMALL, expert_width=0, margin=0),
    "flat-face": replace(_SMALL, expert_width=0),
    "ple": replace(_SMALL, expert_width=64, margin=0),
    "ple-face": replace(_SMALL, expert_width=64),
}


def train_all(data: Path) -> dict[str, list[str]]:
    """Each set's bundles."""
    for name, recipe in RECIPES.items():
        validation, full = read(data, name, "dev"), BUNDLES / f"{name}-full"
        trained(name, read(data, name, "train"), recipe, validation=validation, full=full)
    lessons, checks = read(data, ABLATED, "train"), read(data, ABLATED, "dev")
    ablated = [
        trained(f"{ABLATED}-{name}", lessons, recipe, validation=checks).name for name, recipe in VARIANTS.items()
    ]
    return {name: [f"{name}-full", name] for name in RECIPES} | {ABLATED: ablated}


def main(data: Path) -> bool:
    headings = "bundle", "top level", "whole path", "against the first", "out of scope", "speed", "target"
    table, missed = Table(*headings, box=None), []
    for name, bundles in train_all(data).items():
        test = read(data, name, "test")
        labellers = {bundle: Labeller(BUNDLES / bundle, device="cpu") for bundle in bundles}
        speeds, first = relative_speeds(labellers, [example.turn for example in every(test)]), None
        for bundle, labeller in labellers.items():
            scores = score(judged := judge(labeller, test)).intent
            assert scores
            right = scores.path_right.value
            refused, samples = scores.others_left_without.value, resampled(tally(judged, count_intent), ratio)
            first = first or (right, samples)
            wanted = TARGETS.get(bundle, (0, 0))
            missed += [bundle] if right < wanted[0] or (refused or 0) < wanted[1] else []
            table.add_row(
                *(bundle, f"{scores.right_to_level[0].value:.1%}", f"{right:.1%}"),
                gain(right - first[0], samples - first[1]),
                *(f"{refused:.1%}" if refused else "", f"{speeds[bundle]:.2f}"),
                " and ".join(f"{figure:.1%}" for figure in wanted if figure),
            )
    rich.print(table)
    print(f"MISSED: {', '.join(missed)}" if missed else f"met: all {len(TARGETS)} targets")
    return not missed


if __name__ == "__main__":
    run(main, __doc__)
