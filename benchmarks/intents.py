"""Intent accuracy of the served graphs on three public test sets, and what PLE and CurricularFace each add."""

from collections import defaultdict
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

LARGE = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"
_TAUGHT = Recipe(teacher=LARGE, imitation_turns=256, patience=5)
_ALONE = Recipe(encoder=LARGE, layers=12, teacher_epochs=0, embedding_rate=0, encoder_rate=1.7e-4)
RECIPES = {
    "banking77": {
        "default": Recipe(),
        "taught": replace(_TAUGHT, teacher_epochs=8, imitation_epochs=30, epochs=5),
        "large": replace(_ALONE, epochs=7, patience=7),
    },
    "clinc150": {
        "taught": replace(_TAUGHT, teacher_epochs=5, imitation_epochs=20, epochs=3),
        "large": replace(_ALONE, epochs=5, batch_turns=64),
    },
}
TARGETS = {
    "banking77-large": (0.94, 0),
    "banking77-taught": (0.93, 0),
    "clinc150-large": (0.96, 0.75),
    "massive_ko-flat-face": (0.836, 0),
}
"""Whole paths right, and out-of-scope turns left without an intent, for the recipes that did best on dev."""
_SMALL = Recipe(teacher_epochs=0, epochs=5)
VARIANTS = {
    "flat": replace(_SMALL, expert_width=0, margin=0),
    "flat-face": replace(_SMALL, expert_width=0),
    "ple": replace(_SMALL, expert_width=64, margin=0),
    "ple-face": replace(_SMALL, expert_width=64),
}


def train_all(data: Path) -> dict[str, list[str]]:
    """Each set's bundles, a teacher's before its student's."""
    bundles: defaultdict[str, list[str]] = defaultdict(list)
    for name, recipes in (RECIPES | {"massive_ko": VARIANTS}).items():
        lessons, checks = read(data, name, "train"), read(data, name, "dev")
        for variant, recipe in recipes.items():
            full = BUNDLES / f"{name}-{variant}-full" if recipe.teacher_epochs else None
            student = trained(f"{name}-{variant}", lessons, recipe, validation=checks, full=full)
            bundles[name] += [folder.name for folder in (full, student) if folder]
    return bundles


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
                *(bundle, f"{scores.right_to_level[0].value:.1%}", f"{right:.2%}"),
                gain(right - first[0], samples - first[1]),
                *(f"{refused:.1%}" if refused else "", f"{speeds[bundle]:.2f}"),
                " and ".join(f"{figure:.1%}" for figure in wanted if figure),
            )
    rich.print(table)
    print(f"MISSED: {', '.join(missed)}" if missed else f"met: all {len(TARGETS)} targets")
    return not missed


if __name__ == "__main__":
    run(main, __doc__)
