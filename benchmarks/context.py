"""What TML's context and each of its topic models add to an encoder alone, on three sets of dialogues."""

from pathlib import Path

import numpy as np
import rich
from msgspec.structs import replace
from rich.table import Table

from benchmarks.ablation import gain, read, relative_speeds, run, trained
from tonewire.models import Labeller
from tonewire.models.bundle import load_bundle
from tonewire.training.examples import Dialogue, every
from tonewire.training.judging import judge
from tonewire.training.measures import macro_f1, resampled
from tonewire.training.recipe import Recipe
from tonewire.training.scores import count_sentiment, tally

MIN_GAIN = 0.02
MAX_CONVERSATIONS = {"meld": 1100, "uss_mwoz": 400, "maia_en": 120}
_SMALL = Recipe(teacher_epochs=0, epochs=3, words=1200, topics=20, validation_share=0.2)
_ON_TOP = replace(_SMALL, epochs=4, batch_turns=96)
TUNED, ALONE, WHOLE = "encoder alone", "new head alone", "all three"
VARIANTS = {
    ALONE: replace(_ON_TOP, context_size=0, fused_topics=()),
    "context": replace(_ON_TOP, fused_topics=()),
    "overall topics": replace(_ON_TOP, fused_topics=("overall",)),
    "overall and customer": replace(_ON_TOP, fused_topics=("overall", "customer")),
    "overall and agent": replace(_ON_TOP, fused_topics=("overall", "agent")),
    WHOLE: _ON_TOP,
}


def splits(data: Path, name: str) -> list[list[Dialogue]]:
    """Training, validation and test. MAIA has no test split, so its dev split is the test."""
    parts = [read(data, name, "train")[: MAX_CONVERSATIONS[name]]]
    parts += [[], read(data, name, "dev")] if name == "maia_en" else [read(data, name, s) for s in ("dev", "test")]
    return [[[replace(example, intent=None) for example in dialogue] for dialogue in part] for part in parts]


def train_variants(data: Path, name: str) -> dict[str, Path]:
    """The encoder is fine-tuned once, alone. Each variant then learns new layers on its states."""
    lessons, checks, _ = splits(data, name)
    alone = replace(_SMALL, context_size=0, fused_topics=())
    tuned = load_bundle(path := trained(f"{name}-encoder", lessons, alone, validation=checks))
    base = replace(tuned, description=replace(tuned.description, sentiment=None))
    return {TUNED: path} | {
        variant: trained(f"{name}-{variant.replace(' ', '-')}", lessons, recipe, validation=checks, base=base)
        for variant, recipe in VARIANTS.items()
    }


def main(data: Path) -> bool:
    scores, samples = ({variant: [] for variant in (TUNED, *VARIANTS)} for _ in range(2))
    for name in MAX_CONVERSATIONS:
        test = splits(data, name)[2]
        labellers = {variant: Labeller(path, device="cpu") for variant, path in train_variants(data, name).items()}
        for variant, labeller in labellers.items():
            counts = tally(judge(labeller, test), count_sentiment)
            scores[variant].append(macro_f1(counts.sum(axis=0)))
            samples[variant].append(resampled(counts, macro_f1))
    speeds = relative_speeds(labellers, [example.turn for example in every(test)])

    def against(variant: str, other: str) -> str:
        differences = np.subtract(samples[variant], samples[other]).mean(axis=0)
        return gain(np.mean(scores[variant]) - np.mean(scores[other]), differences)

    baseline = max(TUNED, ALONE, key=lambda variant: np.mean(scores[variant]))
    table = Table("macro-F1", *MAX_CONVERSATIONS, f"mean gain over {baseline}", "over context", "speed", box=None)
    for variant in scores:
        figures = (f"{100 * figure:.1f}" for figure in scores[variant])
        table.add_row(
            variant, *figures, against(variant, baseline), against(variant, "context"), f"{speeds[variant]:.2f}"
        )
    rich.print(table)
    met = bool(np.mean(scores[WHOLE]) - np.mean(scores[baseline]) >= MIN_GAIN)
    print(f"{'met' if met else 'MISSED'}: TML adds {against(WHOLE, baseline)} points (target {100 * MIN_GAIN:.0f})")
    return met


if __name__ == "__main__":
    run(main, __doc__)
