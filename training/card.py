"""The page that travels with a bundle and says what it is."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import msgspec

from tonewire.models.bundle import FORMAT, Description
from tonewire.training.examples import Dialogue
from tonewire.training.recipe import Recipe
from tonewire.training.scores import Scores


def write_card(
    bundle: str,
    about: Description,
    recipe: Recipe,
    training: Sequence[Dialogue],
    scores: Mapping[str, Scores],
    agreement: float,
) -> str:
    examples = [example for dialogue in training for example in dialogue]
    tree: defaultdict[str, list[str]] = defaultdict(list)
    for path in filter(None, about.intents):
        tree[path[0]] += ["/".join(path[1:])] if path[1:] else []
    choices = {name: value for name, value in msgspec.structs.asdict(recipe).items() if name != "credit"}
    lines = [
        f"# Tonewire bundle {bundle}",
        f"Format {FORMAT}, written by `tonewire train`. It scores customers' turns in {', '.join(about.languages)}, "
        "and leaves other languages unscored.",
        "## Data",
        f"{len(examples):,} turns in {len(training):,} conversations or single texts: "
        f"{sum(e.sentiment is not None for e in examples):,} with a sentiment and "
        f"{sum(e.intent is not None for e in examples):,} with an intent or known to have none.",
        recipe.credit.strip(),
        "## Validation",
        "The served graphs, on conversations held out of the training files. These also chose the epoch and the "
        "calibration, so expect less on other conversations.",
        _table(
            ["language", "turns", "sentiment macro-F1, 3 levels", "requests", "top intent right", "whole path right"],
            [_row(language, figures) for language, figures in scores.items()],
        ),
        f"The int8 graphs give the same likeliest class as torch in {agreement:.1%} of these decisions.",
        "## Intents",
        _table(["intent", "children"], [[parent, ", ".join(children)] for parent, children in tree.items()]),
        "## Topics",
        "\n".join(f"- {', '.join(words)}" for words in about.topics.overall),
        "## Recipe",
        _table(["choice", "value"], list(choices.items())),
    ]
    return "\n\n".join(filter(None, lines)) + "\n"


def _row(language: str, scores: Scores) -> list[object]:
    mood, intent = scores.sentiment, scores.intent
    return [
        language,
        *((mood.turns, mood.macro_f1) if mood else (0, "")),
        *((intent.requests, intent.top_level_right, intent.path_right) if intent else (0, "", "")),
    ]


def _table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    cells = [[str(cell).replace("|", "\\|") for cell in row] for row in (header, ["---"] * len(header), *rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in cells)
