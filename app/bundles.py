"""`tonewire bundles` and its commands"""

from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import asdict

from tonewire.analytics.settings import StoreSettings
from tonewire.app.tables import show_rows
from tonewire.app.terminal import say
from tonewire.models.settings import ModelSettings

Named = Annotated[str, typer.Argument(help="An id that `tonewire bundles` lists, a folder, or `starter`.")]
Reason = Annotated[str, typer.Option(help="Why, for the history.")]
Author = Annotated[str, typer.Option(help="Who, for the history. Unset, this user and machine.", show_default=False)]
_TAKEN_UP = "running workers take it up within seconds, as `tonewire bundles` shows"


def bundles(storing: StoreSettings, models: ModelSettings) -> None:
    """List the stored bundles and which is live, or add, export, promote, roll back or remove one."""
    from tonewire.analytics.bundles import read_bundles, read_workers
    from tonewire.analytics.database import Database
    from tonewire.analytics.marks import moment
    from tonewire.analytics.promotions import lineage, read_promotions, unpromoted_bundle

    with closing(Database(storing)) as database:
        stored, workers = read_bundles(database), read_workers(database)
        line = lineage(read_promotions(database)) or [unpromoted_bundle(database, models).id]
    states = dict(zip(line, ("live", "previous"), strict=False))
    serving = Counter(worker.bundle for worker in workers)
    rows: list[dict[str, object]] = []
    for name in dict.fromkeys([*(name for name in (line[0], *serving) if name not in stored), *stored]):
        row: dict[str, object] = {"bundle": name, "state": states.get(name), "workers": serving[name]}
        if added := stored.get(name):
            rows.append(row | {"gate": added.gate or None, "added": moment(added.added), "note": added.note})
        else:
            rows.append(row | {"gate": None, "added": None, "note": "not stored: the starter, or a folder"})
    show_rows(rows)
    for worker in workers:
        if worker.fault:
            say(f"worker {worker.worker} {worker.fault}")


def history(storing: StoreSettings) -> None:
    """List who made which bundle live, when and why."""
    from tonewire.analytics.database import Database
    from tonewire.analytics.marks import moment
    from tonewire.analytics.promotions import read_promotions

    with closing(Database(storing)) as database:
        steps = read_promotions(database)
    show_rows([asdict(step) | {"time": moment(step.time)} for step in steps])
    if not steps:
        say("no bundle has been promoted")


def add(
    storing: StoreSettings,
    folder: Annotated[str, typer.Argument(help="A bundle's folder, or `starter`.")],
    note: Annotated[str, typer.Option(help="Shown beside it in the list.")] = "",
    author: Author = "",
) -> None:
    """Store a bundle without making it live, or mend its stored copy. Prints its id."""
    from tonewire.analytics.bundles import add_bundle, named_bundle
    from tonewire.analytics.database import Database

    with closing(Database(storing)) as database:
        add_bundle(database, bundle := named_bundle(database, folder), note=note, author=author)
    print(bundle.id)


def export(
    storing: StoreSettings,
    models: ModelSettings,
    name: Annotated[str, typer.Argument(help="An id that `tonewire bundles` lists, or `live`.")],
    folder: Annotated[Path, typer.Argument(help="New or empty.")],
) -> None:
    """Write a stored bundle to a folder, for `label`, `evaluate`, `train --from` or another database."""
    from tonewire.analytics.bundles import export_bundle, fetch_bundle
    from tonewire.analytics.database import Database
    from tonewire.analytics.promotions import live_bundle

    with closing(Database(storing)) as database:
        bundle = live_bundle(database, models) if name == "live" else fetch_bundle(database, name)
    export_bundle(bundle, folder)
    say(f"wrote bundle {bundle.id} to {folder}")


def promote(
    storing: StoreSettings,
    models: ModelSettings,
    name: Named,
    reason: Reason = "",
    author: Author = "",
    force: Annotated[bool, typer.Option("--force", help="Also against the gate's verdict.")] = False,
) -> None:
    """Make a bundle the live one, once it has loaded and labelled here. Workers need no restart."""
    from tonewire.analytics.bundles import add_bundle, is_id, named_bundle
    from tonewire.analytics.database import Database
    from tonewire.analytics.promotions import promote_bundle

    with closing(Database(storing)) as database:
        if not is_id(name):
            add_bundle(database, bundle := named_bundle(database, name), author=author)
            name = bundle.id
        step = promote_bundle(database, name, models, reason=reason, force=force, author=author)
    if step and step.previous != name:
        say(f"{name} is live in place of {step.previous}; {_TAKEN_UP}; `tonewire bundles rollback` takes it back")
    else:
        say(f"{name} is live already")


def rollback(storing: StoreSettings, models: ModelSettings, reason: Reason = "", author: Author = "") -> None:
    """Go back to the bundle that was live before the last promotion. Again, and it goes further back."""
    from tonewire.analytics.database import Database
    from tonewire.analytics.promotions import roll_back

    with closing(Database(storing)) as database:
        step = roll_back(database, models, reason=reason, author=author)
    say(f"{step.bundle} is live again in place of {step.previous}; {_TAKEN_UP}")


def remove(
    storing: StoreSettings, names: Annotated[list[str], typer.Argument(help="Ids that `tonewire bundles` lists.")]
) -> None:
    """Delete stored bundles for good, but never one that is live, served, or where a rollback leads."""
    from tonewire.analytics.database import Database
    from tonewire.analytics.pruning import remove_bundles

    with closing(Database(storing)) as database:
        remove_bundles(database, names)
    say(f"removed {', '.join(names)}")
