"""The commands that need the `train` extra."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from tonewire.app.label import open_labeller
from tonewire.app.terminal import progress, say
from tonewire.models.bundle import CARD, load_bundle
from tonewire.models.settings import Device, ModelSettings
from tonewire.transcripts.errors import TonewireError
from tonewire.transcripts.settings import ReadSettings

LabelledFiles = Annotated[list[Path], typer.Argument(help="Turns, with `sentiment`, `intent` or `faq` as the truth.")]


def train(
    reading: ReadSettings,
    files: LabelledFiles,
    out: Annotated[Path, typer.Option(help="A new folder for the bundle.")],
    base: Annotated[
        str | None, typer.Option("--from", help="A bundle to build on, or `starter`. Its other tasks stay as they are.")
    ] = None,
    recipe: Annotated[Path | None, typer.Option(help="A TOML file of choices; see docs/training.md.")] = None,
    validation: Annotated[
        list[Path] | None, typer.Option(help="A file to validate and calibrate on. Unset, a share is held out.")
    ] = None,
    full: Annotated[Path | None, typer.Option(help="A new folder for the larger model, before distillation.")] = None,
    device: Annotated[Device, typer.Option(envvar="TONEWIRE_DEVICE", help="auto takes CUDA if it works.")] = "auto",
) -> None:
    """Train a bundle on labelled conversations. Run again, it resumes where it was cut short."""
    from tonewire.training.examples import read_dialogues
    from tonewire.training.recipe import Recipe, read_recipe

    choices = read_recipe(recipe, Recipe)
    dialogues, checks = read_dialogues(files, reading), read_dialogues(validation or [], reading)
    start = load_bundle(None if base == "starter" and not Path(base).exists() else base) if base else None
    with train_extra():
        from tonewire.training.train import train as run

    bundle = run(dialogues, out, choices, progress, validation=checks, base=start, full=full, device=device)
    say(f"wrote bundle {bundle}; its card is {out / CARD}")


def evaluate(
    reading: ReadSettings,
    models: ModelSettings,
    files: LabelledFiles,
    report: Annotated[Path | None, typer.Option(help="Also write a self-contained HTML report to this file.")] = None,
) -> None:
    """Score a bundle on labelled conversations, as JSON."""
    from tonewire.training.examples import read_dialogues

    dialogues = read_dialogues(files, reading)
    with train_extra():
        from tonewire.training.judging import judge
        from tonewire.training.scores import score_by_language

    labeller = open_labeller(models, reading)
    scores = score_by_language(judged := judge(labeller, dialogues))
    print(msgspec.json.format(msgspec.json.encode(scores)).decode())
    if report:
        from tonewire.training.report.page import render

        report.write_text(render(labeller, judged, scores), encoding="utf-8")
        say(f"wrote {report}")


@contextmanager
def train_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise TonewireError(f"{error.name} is missing; in Tonewire's folder, run: pip install '.[train]'") from None
