"""The commands that need the `train` extra."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from tonewire.app.label import open_labeller
from tonewire.app.terminal import progress, say
from tonewire.models.settings import ModelSettings
from tonewire.transcripts.errors import TonewireError
from tonewire.transcripts.settings import ReadSettings

LabelledFiles = Annotated[list[Path], typer.Argument(help="JSON Lines with `sentiment` or `intent` on customer turns.")]


def train(
    reading: ReadSettings,
    files: LabelledFiles,
    out: Annotated[Path, typer.Option(help="A new folder for the bundle.")],
    recipe: Annotated[Path | None, typer.Option(help="A TOML file of choices; see docs/training.md.")] = None,
) -> None:
    """Train a bundle on labelled conversations."""
    from tonewire.training.examples import read_dialogues
    from tonewire.training.recipe import read_recipe

    choices, dialogues = read_recipe(recipe), read_dialogues(files, reading)
    with _train_extra():
        from tonewire.training.train import train as run

    with progress("training") as report:
        bundle = run(dialogues, out, choices, report)
    say(f"wrote bundle {bundle}; its card is {out / 'README.md'}")


def evaluate(reading: ReadSettings, models: ModelSettings, files: LabelledFiles) -> None:
    """Score a bundle's sentiment and intents on labelled conversations, as JSON."""
    from tonewire.training.examples import read_dialogues

    dialogues = read_dialogues(files, reading)
    with _train_extra():
        from tonewire.training.scores import judge, score_by_language

    scores = score_by_language(judge(open_labeller(models, reading), dialogues))
    print(msgspec.json.format(msgspec.json.encode(scores)).decode())


@contextmanager
def _train_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise TonewireError(f"{error.name} is missing; in Tonewire's folder, run: pip install '.[train]'") from None
