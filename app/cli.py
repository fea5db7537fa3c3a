"""The `tonewire` command."""

import sys
from collections.abc import Callable
from importlib.metadata import version
from typing import Annotated

import typer

from tonewire.app import bundles
from tonewire.app.alerts import alerts, backtest
from tonewire.app.assist import assist
from tonewire.app.demo import demo
from tonewire.app.doctor import doctor
from tonewire.app.erase import erase
from tonewire.app.families import unless_followed
from tonewire.app.intents import intents, rename
from tonewire.app.label import label
from tonewire.app.options import file_defaults, with_settings
from tonewire.app.reconcile import reconcile
from tonewire.app.refresh import gate, refresh
from tonewire.app.rejected import dismiss, export, rejected, resend
from tonewire.app.replay import compare, drop, promote, replay, runs, undo
from tonewire.app.send import send
from tonewire.app.services import dashboard, query, worker
from tonewire.app.suggest import suggest
from tonewire.app.terminal import say, start_logging
from tonewire.app.training import evaluate, train
from tonewire.transcripts.errors import TonewireError

COMMANDS = (
    demo,
    label,
    suggest,
    send,
    worker,
    assist,
    dashboard,
    query,
    replay,
    reconcile,
    erase,
    doctor,
    train,
    evaluate,
    refresh,
    gate,
)
FAMILIES: dict[Callable[..., None], tuple[Callable[..., None], ...]] = {
    alerts: (backtest,),
    bundles.bundles: (bundles.history, bundles.add, bundles.export, bundles.promote, bundles.rollback, bundles.remove),
    intents: (rename,),
    runs: (compare, promote, undo, drop),
    rejected: (export, resend, dismiss),
}
"""Commands that have others under them."""

# Typer's own tracebacks can show local variables, and so customers' words.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
for command in COMMANDS:
    app.command()(with_settings(command))
for head, members in FAMILIES.items():
    family = typer.Typer()
    family.callback(invoke_without_command=True)(unless_followed(with_settings(head)))
    for command in members:
        family.command()(with_settings(command))
    app.add_typer(family, name=head.__name__)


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
    for head, members in FAMILIES.items():
        context.default_map[head.__name__] = defaults | {command.__name__: defaults for command in members}


def main() -> None:
    try:
        app()
    except (TonewireError, OSError) as error:
        say(error)
        sys.exit(1)
