"""Keeping turns for a number of days. The number is stored, so that every process goes by the same."""

import logging
from contextlib import AbstractContextManager, nullcontext

from tonewire.analytics.background import repeating
from tonewire.analytics.database import Database, query_text
from tonewire.analytics.deletion import delete, holds, remove_old_files
from tonewire.analytics.marks import SECOND, read_marks
from tonewire.analytics.settings import RetentionSettings, StoreSettings
from tonewire.analytics.store import read_standing

log = logging.getLogger(__name__)

_EVERY_SECONDS = 86400
"""Each pass rewrites most of `history_rows`, which is not sorted by time."""


def set_retention(database: Database, settings: RetentionSettings) -> None:
    """Unset, it changes nothing."""
    days, stored = settings.retention_days, read_standing(database, []).days
    if days is None and stored:
        log.warning(
            "this database has a retention of %d days, so older turns are not taken in; only a process with "
            "--retention-days deletes stored ones, and --retention-days 0 ends it",
            stored,
        )
    elif days is not None and days != stored:
        database.insert("retention_rows", [{"days": days}])
        log.info("retention is now %s, and was %s", *(f"{n:,} days" if n else "unlimited" for n in (days, stored)))


def expire(database: Database) -> None:
    """Deletes all that is past the stored retention. Safe to repeat, and to run in two places at once."""
    if (seconds := read_standing(database, []).horizon) is None:
        return
    horizon = int(seconds * SECOND)
    database.command(query_text("account_expired"), horizon=horizon)
    if holds(database, "history_rows", "is_expired", column="time", horizon=horizon):  # Any may count its words.
        delete(database, "snapshot_rows", "is_expired", column="written_at", horizon=read_marks(database)["now"])
    for table in ("turn_rows", "history_rows", "relabel_rows", "correction_rows", "draft_rows"):
        delete(database, table, "is_expired", column="time", horizon=horizon)
    if holds(database, "summary_rows", "is_expired", column="started", horizon=horizon):
        database.command(query_text("write_cut_summaries"), horizon=horizon, version=read_marks(database)["now"])
        delete(database, "summary_rows", "is_expired", column="started", horizon=horizon)
    for table in ("skipped_rows", "repair_rows"):
        delete(database, table, "is_expired", column="written_at", horizon=horizon)
    remove_old_files(database)


def expiring(storing: StoreSettings, settings: RetentionSettings) -> AbstractContextManager[None]:
    """At the start of the block and then daily, but only in a process that was given a retention."""

    def job(database: Database) -> float:
        expire(database)
        return _EVERY_SECONDS

    return repeating(storing, job) if settings.retention_days else nullcontext()
