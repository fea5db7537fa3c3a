"""The commands that need the `train` extra."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from tonewire.analytics.settings import DATA_DIR, StoreSettings
from tonewire.app.label import open_labeller
from tonewire.app.options import DataDir
from tonewire.app.terminal import progress, say
from tonewire.models.bundle import CARD, load_bundle
from tonewire.models.settings import Device, ModelSettings
from tonewire.transcripts.errors import TonewireError
from tonewire.transcripts.settings import ReadSettings

_FILES = "Turns, with `sentiment`, `intent` or `faq` as the truth. For a reader, SQuAD files and chat pairs."


def train(
    reading: ReadSettings,
    files: Annotated[list[Path] | None, typer.Argument(help=_FILES)] = None,
    out: Annotated[Path | None, typer.Option(help="A new folder. Unset, a reader goes in the data folder.")] = None,
    replies: Annotated[bool, typer.Option("--replies", help="Train a reader for `suggest`, not a bundle.")] = False,
    encoder: Annotated[str | None, typer.Option(help="A Hugging Face name or folder, over the recipe's.")] = None,
    base: Annotated[
        str | None, typer.Option("--from", help="A bundle to build on, or `starter`. Its other tasks stay as they are.")
    ] = None,
    recipe: Annotated[Path | None, typer.Option(help="A TOML file of choices; see docs/training.md.")] = None,
    validation: Annotated[
        list[Path] | None, typer.Option(help="A file to validate and calibrate on. Unset, a share is held out.")
    ] = None,
    full: Annotated[Path | None, typer.Option(help="A new folder for the larger model, before distillation.")] = None,
    device: Annotated[Device, typer.Option(envvar="TONEWIRE_DEVICE", help="auto takes CUDA if it works.")] = "auto",
    data_dir: DataDir = DATA_DIR,
) -> None:
    """Train a bundle on labelled conversations, or a reader. Run again, it resumes where it was cut short."""
    from tonewire.training.examples import read_dialogues
    from tonewire.training.recipe import Recipe, read_recipe

    if replies:
        if base or full:
            raise TonewireError("--from and --full are for bundles; leave them out with --replies")
        return _train_reader(reading, files or [], out, encoder, recipe, validation or [], device, data_dir)
    if not (files and out):
        raise TonewireError("name the labelled files, and a new folder with --out; or train a reader with --replies")
    choices = read_recipe(recipe, Recipe, encoder)
    dialogues, checks = read_dialogues(files, reading), read_dialogues(validation or [], reading)
    start = load_bundle(None if base == "starter" and not Path(base).exists() else base) if base else None
    with train_extra():
        from tonewire.training.train import train as run

    bundle = run(dialogues, out, choices, progress, validation=checks, base=start, full=full, device=device)
    say(f"wrote bundle {bundle}; its card is {out / CARD}")


def _train_reader(
    reading: ReadSettings,
    files: list[Path],
    out: Path | None,
    encoder: str | None,
    recipe: Path | None,
    validation: list[Path],
    device: Device,
    data_dir: str,
) -> None:
    from tonewire.training.recipe import read_recipe
    from tonewire.training.replies.examples import read_utterances
    from tonewire.training.replies.recipe import ReaderRecipe

    choices, home = read_recipe(recipe, ReaderRecipe, encoder), StoreSettings(data_dir=data_dir).folder()
    given, checks = read_utterances(files, reading), read_utterances(validation, reading)
    with train_extra():
        from tonewire.training.replies.train import train_reader

    folder = train_reader(given, out, choices, progress, data_folder=home, validation=checks, device=device)
    say(f"wrote a reader; its card is {folder / CARD}")


def evaluate(
    reading: ReadSettings,
    models: ModelSettings,
    files: Annotated[list[Path], typer.Argument(help=_FILES)],
    report: Annotated[Path | None, typer.Option(help="Also write a self-contained HTML report to this file.")] = None,
    reader_folder: Annotated[Path | None, typer.Option("--reader", help="Score this reader, not a bundle.")] = None,
) -> None:
    """Score a bundle on labelled conversations, or a reader on questions and small talk, as JSON."""
    from tonewire.training.examples import read_dialogues

    if reader_folder:
        if report:
            raise TonewireError("--report is for bundles; leave it out with --reader")
        from tonewire.training.replies.evaluation import evaluate_reader

        return _print(evaluate_reader(reader_folder, files, reading, models.threads, progress))
    dialogues = read_dialogues(files, reading)
    with train_extra():
        from tonewire.training.judging import judge
        from tonewire.training.scores import score_by_language

    labeller = open_labeller(models, reading)
    scores = score_by_language(judged := judge(labeller, dialogues))
    _print(scores)
    if report:
        from tonewire.training.report.page import render

        report.write_text(render(labeller, judged, scores), encoding="utf-8")
        say(f"wrote {report}")


def _print(scores: object) -> None:
    print(msgspec.json.format(msgspec.json.encode(scores)).decode())


@contextmanager
def train_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise TonewireError(f"{error.name} is missing; in Tonewire's folder, run: pip install '.[train]'") from None
