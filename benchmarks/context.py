"""What TML's context and each of its topic models add to an encoder alone, on three sets of dialogues."""

from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import rich
from msgspec.structs import replace
from rich.table import Table

from benchmarks.ablation import gain, read, relative_speeds, run, trained
from tonewire.models import Labeller
from tonewire.training.examples import Dialogue, every
from tonewire.training.judging import judge
from tonewire.training.measures import macro_f1, resampled
from tonewire.training.recipe import Recipe
from tonewire.training.scores import count_sentiment, tally

MIN_GAIN = 0.02
SETS = ("meld", "uss_mwoz", "maia_en")
SEEDS = (13, 14)
_WHOLE = Recipe(teacher_epochs=0, epochs=4, words=1200, topics=20, validation_share=0.2, encoder_rate=1.5e-4)
ALONE, WHOLE = "encoder alone", "all three"
VARIANTS = {
    ALONE: replace(_WHOLE, context_size=0, fused_topics=()),
    "context": replace(_WHOLE, fused_topics=()),
    "overall topics": replace(_WHOLE, fused_topics=("overall",)),
    "overall and customer": replace(_WHOLE, fused_topics=("overall", "customer")),
    "overall and agent": replace(_WHOLE, fused_topics=("overall", "agent")),
    WHOLE: _WHOLE,
}


@cache
def splits(data: Path, name: str) -> list[list[Dialogue]]:
    """Training, validation and test. MAIA has no test split, so its dev split is the test."""
    parts = [read(data, name, "train")]
    parts += [[], read(data, name, "dev")] if name == "maia_en" else [read(data, name, s) for s in ("dev", "test")]
    return [[[replace(example, intent=None) for example in dialogue] for dialogue in part] for part in parts]


def bundle(data: Path, name: str, variant: str, seed: int) -> Path:
    """Every variant trains its encoder together with its own layers."""
    lessons, checks, _ = splits(data, name)
    recipe = replace(VARIANTS[variant], seed=seed)
    return trained(f"{name}-{variant.replace(' ', '-')}-{seed}", lessons, recipe, validation=checks)


def main(data: Path) -> bool:
    scores, samples = ({variant: [] for variant in VARIANTS} for _ in range(2))
    for name, seed in product(SETS, SEEDS):
        test = splits(data, name)[2]
        labellers = {variant: Labeller(bundle(data, name, variant, seed), device="cpu") for variant in VARIANTS}
        for variant, labeller in labellers.items():
            counts = tally(judge(labeller, test), count_sentiment)
            scores[variant].append(macro_f1(counts.sum(axis=0)))
            samples[variant].append(resampled(counts, macro_f1))
    speeds = relative_speeds(labellers, [example.turn for example in every(test)])

    def against(variant: str, other: str) -> str:
        differences = np.subtract(samples[variant], samples[other]).mean(axis=0)
        return gain(np.mean(scores[variant]) - np.mean(scores[other]), differences)

    table = Table("macro-F1", *SETS, f"mean gain over the {ALONE}", "over context", "speed", box=None)
    for variant in scores:
        figures = (f"{100 * figure:.1f}" for figure in np.reshape(scores[variant], (len(SETS), -1)).mean(axis=1))
        table.add_row(variant, *figures, against(variant, ALONE), against(variant, "context"), f"{speeds[variant]:.2f}")
    rich.print(table)
    met = bool(np.mean(scores[WHOLE]) - np.mean(scores[ALONE]) >= MIN_GAIN)
    print(f"{'met' if met else 'MISSED'}: TML adds {against(WHOLE, ALONE)} points (target {100 * MIN_GAIN:.0f})")
    return met


if __name__ == "__main__":
    run(main, __doc__)
