"""Deleting rows for good. ClickHouse rewrites each file that holds one, where `DELETE FROM` would only mark it."""

import time
from contextlib import suppress

from tonewire.analytics.database import Database, query_text
from tonewire.transcripts.errors import TonewireError

TABLES = ("turn_rows", "history_rows", "summary_rows", "relabel_rows", "correction_rows", "snapshot_rows", "draft_rows")
"""All that hold a conversation's id or words."""
_POLL_SECONDS, _FILES_SECONDS = 0.2, 60


def holds(database: Database, table: str, condition: str, **parameters: object) -> bool:
    """Whether any row meets `queries/<condition>.sql`."""
    return database.finds(f"SELECT 1 FROM {table} WHERE\n{query_text(condition)}LIMIT 1", **parameters)


def delete(database: Database, table: str, condition: str, **parameters: object) -> None:
    """Blocks until the rows are gone. ClickHouse finishes the work even if this process ends.

    The condition must hold no subquery: embedded, such a deletion fails for ever, and blocks those after it.
    """
    if not holds(database, table, condition, **parameters):
        return
    database.command(f"ALTER TABLE {table} DELETE WHERE\n{query_text(condition)}", **parameters)
    # Polled, since a large table takes longer than a request may.
    while unfinished := database.rows("mutations", dict[str, str], table=table):
        if failure := max(mutation["failure"] for mutation in unfinished):
            raise TonewireError(f"{database.name} is failing to delete from {table} ({failure}); see system.mutations")
        time.sleep(_POLL_SECONDS)


def remove_old_files(database: Database) -> bool:
    """Waits for the files that deletions and merges have replaced to leave the disk, and says whether they did."""

    def old_parts() -> set[tuple[str, str]]:
        return {(row["table"], row["name"]) for row in database.rows("old_parts", dict[str, str], tables=list(TABLES))}

    def nudge(command: str, table: str) -> None:
        with suppress(
            TonewireError
        ):  # A server's user may lack the right. The server then comes to it in its own time.
            database.command(f"SYSTEM {command} {table}")

    for table in TABLES:
        nudge("WAIT LOADING PARTS", table)
    left, deadline = old_parts(), time.monotonic() + _FILES_SECONDS
    while left and time.monotonic() < deadline:
        for table in {table for table, _ in left}:
            nudge("START CLEANUP", table)
        time.sleep(_POLL_SECONDS)
        left &= old_parts()
    return not left
