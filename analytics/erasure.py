"""Erasing conversations: a tombstone that holds at once, then deletion, and a sweep for rows that were in flight."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import NamedTuple

from tonewire.analytics.background import repeating
from tonewire.analytics.database import Database, query_text
from tonewire.analytics.deletion import TABLES, delete
from tonewire.analytics.marks import read_marks
from tonewire.analytics.settings import StoreSettings
from tonewire.analytics.store import Store, in_lots
from tonewire.transcripts.addressing import conversation_key, stored_id

_SWEEP_SECONDS = 300


class Erased(NamedTuple):
    name: str
    """As it was stored."""
    turns: int
    again: bool
    """It had a tombstone already."""


def entomb(store: Store, conversation_ids: Sequence[str]) -> Iterator[Erased]:
    """From here on no view shows them and no worker stores them. `sweep` then deletes their rows."""
    for lot in in_lots(conversation_ids):
        names = {conversation_key(name, store.key): stored_id(name, store.key) for name in lot}
        found = store.database.rows("stored_turns", dict[str, int], keys=list(names))
        turns, before = {row["key"]: row["turns"] for row in found}, store.standing(lot).erased
        store.database.insert("erasure_rows", ({"conversation_key": key} for key in names.keys() - before))
        yield from (Erased(name, turns.get(key, 0), key in before) for key, name in names.items())


def sweep(database: Database) -> None:
    """Deletes every row that has a tombstone. Safe to repeat, and to run in two places at once."""
    for table in TABLES:
        for keys in in_lots(row["key"] for row in database.rows("unswept", dict[str, int], table=table)):
            if table == "turn_rows":
                until = read_marks(database)["now"]
                database.command(query_text("account_erased"), keys=keys)
                delete(database, table, "is_accounted_erased", keys=keys, until=until)
            else:
                delete(database, table, "is_erased", keys=keys)


def sweeping(settings: StoreSettings) -> AbstractContextManager[None]:
    """At the start of the block, now and again, and at its end."""

    def job(database: Database) -> float:
        sweep(database)
        return _SWEEP_SECONDS

    return repeating(settings, job, at_end=True)
