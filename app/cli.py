"""The `tonewire` command."""

import sys
from importlib.metadata import version
from typing import Annotated

import typer

from tonewire.app.demo import demo
from tonewire.app.label import label
from tonewire.app.options import file_defaults, with_settings
from tonewire.app.send import send
from tonewire.app.services import query, worker
from tonewire.app.terminal import say, start_logging
from tonewire.app.training import evaluate, train
from tonewire.transcripts.errors import TonewireError

COMMANDS = (demo, label, send, worker, query, train, evaluate)

# Typer's own tracebacks can show local variables, and so customers' words.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in COMMANDS:
    app.command()(with_settings(command))


def _print_version(asked: bool) -> None:
    if asked:
        print(version("tonewire"))
        raise typer.Exit


@app.callback()
def _start(
    context: typer.Context,
    _: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Live sentiment, intent and topic labels for contact-centre conversations."""
    start_logging()
    context.default_map = dict.fromkeys((command.__name__ for command in COMMANDS), file_defaults())


def main() -> None:
    try:
        app()
    except (TonewireError, OSError) as error:
        say(error)
        sys.exit(1)
