"""`tonewire intents` and its command"""

from contextlib import closing
from typing import Annotated

import typer

from tonewire.analytics.settings import StoreSettings
from tonewire.app.tables import show_rows
from tonewire.app.terminal import say
from tonewire.models.settings import ModelSettings


def intents(storing: StoreSettings, models: ModelSettings) -> None:
    """List the intents, with their former names and whether the live bundle has learnt them, or rename one."""
    from tonewire.analytics.database import Database
    from tonewire.analytics.intents import list_intents
    from tonewire.analytics.promotions import live_bundle

    with closing(Database(storing)) as database:
        show_rows(list_intents(database, live_bundle(database, models).description))


def rename(
    storing: StoreSettings,
    models: ModelSettings,
    old: Annotated[str, typer.Argument(help="A path such as billing/invoice.")],
    new: Annotated[str, typer.Argument(help="Its whole new path, under any parent.")],
    merge: Annotated[bool, typer.Option("--merge", help="Also into an intent that exists. That is for good.")] = False,
) -> None:
    """Rename or move an intent and all that is under it, in stored turns and corrections alike."""
    from tonewire.analytics.database import Database
    from tonewire.analytics.intents import rename_intent
    from tonewire.analytics.promotions import live_bundle

    with closing(Database(storing)) as database:
        moves = rename_intent(database, live_bundle(database, models).description, old, new, merge=merge)
    for former, present in moves.items():
        say(f"{'/'.join(former)} is now {'/'.join(present)}")
