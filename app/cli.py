"""The `tonewire` command."""

import sys
from importlib.metadata import version
from typing import Annotated

import typer

from tonewire.app.alerts import alerts, backtest
from tonewire.app.demo import demo
from tonewire.app.erase import erase
from tonewire.app.label import label
from tonewire.app.options import file_defaults, with_settings
from tonewire.app.send import send
from tonewire.app.services import dashboard, query, worker
from tonewire.app.terminal import say, start_logging
from tonewire.app.training import evaluate, train
from tonewire.transcripts.errors import TonewireError

COMMANDS = (demo, label, send, worker, dashboard, query, erase, train, evaluate)

# Typer's own tracebacks can show local variables, and so customers' words.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in COMMANDS:
    app.command()(with_settings(command))
alerts_app = typer.Typer()
alerts_app.callback(invoke_without_command=True)(with_settings(alerts))
alerts_app.command()(with_settings(backtest))
app.add_typer(alerts_app, name="alerts")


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
    defaults = file_defaults()
    context.default_map = {command.__name__: defaults for command in COMMANDS}
    context.default_map["alerts"] = defaults | {"backtest": defaults}


def main() -> None:
    try:
        app()
    except (TonewireError, OSError) as error:
        say(error)
        sys.exit(1)
