"""`tonewire refresh` and `tonewire gate`"""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec.structs import asdict

from tonewire.analytics.settings import StoreSettings
from tonewire.app.bundles import Named
from tonewire.app.tables import show_rows
from tonewire.app.terminal import say
from tonewire.app.training import train_extra
from tonewire.models.settings import ModelSettings
from tonewire.transcripts.errors import TonewireError
from tonewire.transcripts.settings import ReadSettings

if TYPE_CHECKING:
    from tonewire.training.refresh.gate import Decision

_WORSE, _UNPROVEN = 3, 4
Promote = Annotated[bool, typer.Option("--promote", help="Make it live if it passes.")]


def refresh(
    storing: StoreSettings,
    models: ModelSettings,
    promote: Promote = False,
    topic_days: Annotated[int, typer.Option(min=0, help="The fewest days that topics last; 0 keeps them.")] = 90,
) -> None:
    """Learn from corrections and recent traffic, and store the result if it passes the gate."""
    from tonewire.analytics.database import Database
    from tonewire.analytics.promotions import live_bundle

    with train_extra():
        from tonewire.training.refresh import run

    with closing(Database(storing)) as database:
        live = live_bundle(database, models)
        if not (result := run.refresh(database, live, topic_days, models.threads)):
            return say(f"nothing new for bundle {live.id} to learn")
        _report(result.candidate, live.id, result.decision, "judge more of the dashboard's Review › Random sample")
        hint = f"`tonewire bundles promote {result.candidate}` makes it live"
        say(run.promote_unless_overruled(database, result.candidate, live, models) if promote else hint)


def gate(
    reading: ReadSettings,
    storing: StoreSettings,
    models: ModelSettings,
    candidate: Named,
    files: Annotated[
        list[Path] | None, typer.Argument(help="Labelled conversations. Unset, the reviewers' random sample.")
    ] = None,
    against: Annotated[
        str | None, typer.Option(help="A folder or `starter` in place of the live bundle. Nothing is then stored.")
    ] = None,
    promote: Promote = False,
) -> None:
    """Compare a bundle with the live one on held-out conversations, and store it with the verdict."""
    from tonewire.analytics.bundles import named_bundle
    from tonewire.analytics.database import Database
    from tonewire.analytics.promotions import live_bundle, promote_bundle
    from tonewire.analytics.renames import read_renames
    from tonewire.training.examples import read_dialogues

    if against and promote:
        raise TonewireError("--promote needs a comparison with the live bundle; leave out --against")
    with train_extra():
        from tonewire.training.refresh.gate import decide
        from tonewire.training.refresh.run import store_judged
        from tonewire.training.refresh.stored import random_sample

    with closing(Database(storing)) as database:
        new = named_bundle(database, candidate)
        live = named_bundle(database, against) if against else live_bundle(database, models)
        held_out = read_dialogues(files, reading) if files else random_sample(database)
        decision = decide(live, new, held_out, {} if against and files else read_renames(database))
        if not against and new.id != live.id:
            store_judged(database, new, live, decision)
        _report(new.id, live.id, decision, "label more held-out conversations")
        if promote:
            promote_bundle(database, new.id, models, replacing=live.id, reason="gate")
            say(f"{new.id} is live")


def _report(candidate: str, live: str, decision: "Decision", remedy: str) -> None:
    """Ends the command unless the candidate passed."""
    show_rows([asdict(each) for each in decision.comparisons])
    if decision.outcome == "worse":
        say(f"{candidate} is refused as worse than {live}: {decision.reason}")
        raise typer.Exit(_WORSE)
    if decision.outcome != "passed":
        say(f"{candidate} is refused for too little evidence: {decision.reason}; {remedy}")
        raise typer.Exit(_UNPROVEN)
    say(f"{candidate} passed against {live}: {decision.reason}")
