"""Which bundle is live, and changing that. docs/bundles.md gives the rule."""

import logging
from collections.abc import Sequence
from typing import Literal

import msgspec

from tonewire.analytics.bundles import add_bundle, fetch_bundle, is_id, named_bundle, read_bundles, this_user
from tonewire.analytics.database import Database
from tonewire.analytics.trial import tried_labeller
from tonewire.models.bundle import Bundle, load_bundle
from tonewire.models.settings import ModelSettings
from tonewire.transcripts.errors import TonewireError

log = logging.getLogger(__name__)

Action = Literal["promote", "force", "rollback"]


class Overtaken(TonewireError):
    """Another bundle is live by now. Compare with that one."""


class Promotion(msgspec.Struct, frozen=True):
    number: int
    time: int
    """In microseconds since 1970."""
    action: Action
    bundle: str
    previous: str
    author: str
    reason: str


def read_promotions(database: Database) -> list[Promotion]:
    """The oldest first. The last names the live bundle."""
    return database.rows("promotions", Promotion)


def live_bundle(database: Database, models: ModelSettings) -> Bundle:
    """The last one promoted. Before any promotion, that of the settings, or the starter."""
    if not (history := read_promotions(database)):
        return unpromoted_bundle(database, models)
    if warning := setting_left_behind(database, models, history):
        log.warning("%s", warning)
    return fetch_bundle(database, history[-1].bundle)


def unpromoted_bundle(database: Database, models: ModelSettings) -> Bundle:
    return named_bundle(database, models.bundle) if models.bundle else load_bundle()


def setting_left_behind(database: Database, models: ModelSettings, history: Sequence[Promotion]) -> str | None:
    """A warning if the settings name a bundle that was live before. One that never was is an error."""
    if not (models.bundle and history):
        return None
    named = models.bundle if is_id(models.bundle) else unpromoted_bundle(database, models).id  # It may be removed.
    if named == history[-1].bundle:
        return None
    cause = f"the bundle setting names {named}, but {history[-1].bundle} is promoted in {database.name}"
    fix = f"remove the setting, or run `tonewire bundles promote {models.bundle}`"
    if not _was_live(named, history):
        raise TonewireError(f"{cause}; {fix}")
    return f"{cause}, and is used; {fix}"


def promote_bundle(
    database: Database,
    name: str,
    models: ModelSettings,
    *,
    reason: str = "",
    replacing: str | None = None,
    force: bool = False,
    author: str = "",
) -> Promotion | None:
    """Makes a stored bundle live, once its stored copy has loaded and labelled. None if it is live already.

    Raises `Overtaken` unless `replacing`, if given, is still the live one's id.
    """
    bundle, history = fetch_bundle(database, name), read_promotions(database)
    first = None if history else unpromoted_bundle(database, models)
    live = first.id if first else history[-1].bundle
    if replacing not in (None, live):
        raise Overtaken(f"{live} has taken the place of {replacing}, so {name} was not promoted; compare it again")
    if history and name == live:
        return None
    added, objection = read_bundles(database)[name], None
    if added.gate == "refused":
        objection = f"the gate refused {name}" + (f" ({added.note})" if added.note else "")
    elif added.gate and live not in (name, added.compared_with) and not _was_live(name, history):
        objection = f"the gate compared {name} with {added.compared_with}, but {live} is live now"
    if objection and not force:
        raise TonewireError(f"{objection}; `tonewire bundles promote {name} --force` promotes it all the same")
    tried_labeller(bundle, models)
    if first:  # Its folder may go, and an upgrade may bring another starter.
        add_bundle(database, first, author=author)
    return _append(database, len(history) + 1, "force" if objection else "promote", bundle, live, reason, author)


def roll_back(database: Database, models: ModelSettings, *, reason: str = "", author: str = "") -> Promotion:
    """Undoes the last promotion that stands, so that doing it again goes further back."""
    history = read_promotions(database)
    if len(line := lineage(history)) < 2:
        raise TonewireError(f"{database.name} has no promotion to roll back; see `tonewire bundles history`")
    if line[1] not in read_bundles(database):
        raise TonewireError(f"{line[1]} came before, but was removed; promote one that `tonewire bundles` lists")
    tried_labeller(bundle := fetch_bundle(database, line[1]), models)
    return _append(database, len(history) + 1, "rollback", bundle, line[0], reason, author)


def lineage(history: Sequence[Promotion]) -> list[str]:
    """The live bundle, and then those that rollbacks would lead to."""
    line = [step.previous for step in history[:1] if step.previous != step.bundle]
    for step in history:
        line = line[1:] if step.action == "rollback" else [step.bundle, *line]
    return line


def _was_live(name: str, history: Sequence[Promotion]) -> bool:
    return any(name in (step.bundle, step.previous) for step in history)


def _append(
    database: Database, number: int, action: Action, bundle: Bundle, previous: str, reason: str, author: str
) -> Promotion:
    row = {"number": number, "action": action, "bundle": bundle.id, "previous": previous, "reason": reason}
    database.insert("promotion_rows", [row | {"author": author or this_user()}])
    if (counted := read_promotions(database)[number - 1]).bundle != bundle.id:
        raise Overtaken(f"{counted.author} made {counted.bundle} live at the same moment, so {bundle.id} is not")
    if bundle.id not in read_bundles(database):  # It was removed during its trial.
        add_bundle(database, bundle, author=author)
    return counted
