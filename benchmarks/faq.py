"""FAQ matching on the starter's encoder, with and without class coincidence, from 10 paraphrases an entry."""

import random
from collections import defaultdict
from functools import partial
from pathlib import Path

import rich
from msgspec.structs import replace
from rich.table import Table

from benchmarks.ablation import gain, read, relative_speeds, run, trained
from tonewire.models import Labeller
from tonewire.models.bundle import load_bundle
from tonewire.training.examples import Dialogue, every
from tonewire.training.judging import judge
from tonewire.training.measures import resampled
from tonewire.training.recipe import Recipe
from tonewire.training.scores import FAQ_THRESHOLDS, count_faq, faq_f1, score, tally
from tonewire.transcripts.labelled import NO_ENTRY

MIN_GAIN = 0.02
PARAPHRASES = 10
VARIANTS = {"without": Recipe(coincidence=False), "with": Recipe(coincidence=True)}


def questions(data: Path, split: str) -> list[Dialogue]:
    """An intent stands for an entry."""
    examples = every(read(data, "banking77_oos", split))
    return [[replace(e, intent=None, faq=e.intent[0] if e.intent else NO_ENTRY)] for e in examples]


def few(data: Path) -> list[Dialogue]:
    by_entry = defaultdict(list)
    for dialogue in questions(data, "train"):
        if dialogue[0].faq:
            by_entry[dialogue[0].faq].append(dialogue)
    return [question for asked in by_entry.values() for question in random.Random(0).sample(asked, PARAPHRASES)]


def with_faq(data: Path, variant: str) -> Path:
    return trained(f"faq-{variant}-{load_bundle().id}", few(data), VARIANTS[variant], validation=questions(data, "dev"))


def main(data: Path) -> bool:
    bundles, test = {"no FAQ": None} | {name: with_faq(data, name) for name in VARIANTS}, questions(data, "test")
    labellers = {name: Labeller(bundle, device="cpu") for name, bundle in bundles.items()}
    speeds = relative_speeds(labellers, [example.turn for example in every(test)])
    table = Table("coincidence", *map(str, FAQ_THRESHOLDS), "best", "as served", "speed", title="F1", box=None)
    best, samples = {}, {}
    for name in VARIANTS:
        scores = score(judged := judge(labellers[name], test)).faq
        assert scores
        best[name] = scores.best.f1
        samples[name] = resampled(tally(judged, partial(count_faq, threshold=scores.best.threshold)), faq_f1)
        figures = *(row.f1 for row in scores.by_threshold), scores.best.f1, scores.f1.value
        table.add_row(name, *(f"{figure:.3f}" for figure in figures), f"{speeds[name]:.2f}")
    rich.print(table)
    met = (added := best["with"] - best["without"]) >= MIN_GAIN
    points = gain(added, samples["with"] - samples["without"])
    print(
        f"{'met' if met else 'MISSED'}: coincidence adds {points} points to the best F1 (target {100 * MIN_GAIN:.0f})"
    )
    return met


if __name__ == "__main__":
    run(main, __doc__)
