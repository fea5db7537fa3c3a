"""Keeping the stored row of each conversation in step with its turns, so that a month is quick to read.

A row is always computed whole, from the deduplicated `turns` view, and replaces the one before. So any number of
processes may do this at once, and doing it twice changes nothing.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import msgspec

from tonewire.analytics.background import repeating
from tonewire.analytics.database import Database, query_text
from tonewire.analytics.marks import SECOND, read_marks, set_mark
from tonewire.analytics.settings import StoreSettings

_EVERY_SECONDS = 5
_ROWS_AT_ONCE = 100_000
# A row is stamped when its insert starts and seen when that ends. So each pass leaves its mark a little behind, and a
# second pass goes over everything again much later, for the insert that was slower than that.
_USUAL_INSERT, _SLOWEST_INSERT, _SECOND_PASS_EVERY = 3 * SECOND, 600 * SECOND, 60 * SECOND


class _Unfollowed(msgspec.Struct, frozen=True):
    run: str
    mark: str
    after: int
    until: int


def refresh(database: Database) -> None:
    """Brings `summaries` up to date with every turn and correction. Blocks, and may raise `StoreUnavailable`."""
    while not _step(database):
        pass


def follow_runs(database: Database, run: str = "") -> int | None:
    """Does a bounded part of the work that promoting or undoing this run, or any, has left.

    Returns the time of the turns up to which that is now done, or None if nothing was left.
    """
    if not (unfollowed := database.rows("unfollowed_runs", _Unfollowed, run=run)):
        return None
    left = unfollowed[0]
    reached = _summarise_some(database, left.after, left.until, left.run)[0]
    set_mark(database, left.mark, reached)
    return reached


@contextmanager
def refreshing(settings: StoreSettings) -> Iterator[None]:
    """Keeps `summaries` a few seconds behind at most, until the block ends. Of several processes, one does the work."""
    ending = False

    def job(database: Database) -> float:
        marks = read_marks(database)
        just_done = marks["now"] - marks["summaries"] < _USUAL_INSERT + _EVERY_SECONDS * SECOND
        current, following = (just_done and not ending) or _step(database), follow_runs(database)
        return _EVERY_SECONDS if current and following is None else 0

    with repeating(settings, job, at_end=True):
        try:
            yield
        finally:
            ending = True


def summarise(database: Database, after: int = 0, until: int = 0, *, run: str = "", named: Sequence[str] = ()) -> None:
    """Computes again the `named` conversations, and those that the view `changed_conversations` gives.

    Of two calls that race, the one that began later wins, and it has seen all that was written before either.
    """
    version = read_marks(database)["now"]
    for query in ("write_summaries", "withdraw_summaries"):
        database.command(query_text(query), after=after, until=until, run=run, named=list(named), version=version)


def _step(database: Database) -> bool:
    """Does a bounded amount of work, and says whether that was all."""
    marks = read_marks(database)
    now, settled = marks["now"], marks["summaries settled"]
    if settled < now - _SLOWEST_INSERT - _SECOND_PASS_EVERY:
        settled = _summarise_some(database, settled, now - _SLOWEST_INSERT)[0]
        set_mark(database, "summaries settled", settled)
        if settled < now - _SLOWEST_INSERT:
            return False
    reached, rows = _summarise_some(database, max(settled, marks["summaries"]), now)
    if rows:
        set_mark(database, "summaries", min(reached, now - _USUAL_INSERT))
    return reached == now


def _summarise_some(database: Database, after: int, until: int, run: str = "") -> tuple[int, int]:
    step = database.row("next_writes", dict[str, int], after=after, until=until, run=run, most=_ROWS_AT_ONCE)
    if step["rows"] >= _ROWS_AT_ONCE:
        until = step["until"]
    if step["rows"]:
        summarise(database, after, until, run=run)
    return until, step["rows"]
