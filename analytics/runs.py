"""A replay's run: where its labels go, and what may be done with it. docs/replay.md describes its life."""

from collections.abc import Callable, Collection, Sequence
from itertools import groupby, takewhile
from typing import Literal

import msgspec
from msgspec.structs import asdict

from tonewire.analytics.database import Database, query_text
from tonewire.analytics.marks import microseconds, moment
from tonewire.analytics.ranges import Offsets
from tonewire.analytics.settings import StoreSettings
from tonewire.analytics.store import Delivered, Place, Skipped, Store, Stored, is_turn
from tonewire.analytics.summaries import follow_runs
from tonewire.transcripts.addressing import conversation_key
from tonewire.transcripts.errors import TonewireError

State = Literal["unfinished", "finished", "promoted", "undone", "dropped"]


class Run(msgspec.Struct, frozen=True, kw_only=True):
    """Times are microseconds since 1970."""

    run: str
    state: State = "unfinished"
    bundle: str
    folder: str | None
    reading: str
    """A keyed fingerprint of the settings that read the records."""
    source: str
    spans: list[tuple[int, int, int]]
    since: int
    until: int
    """Of its first and last turn."""
    started: int = 0
    reached: list[tuple[int, int]] = []

    def left(self) -> list[Offsets]:
        reached = dict(self.reached)
        spans = (Offsets(partition, reached.get(partition, first), end) for partition, first, end in self.spans)
        return [span for span in spans if span.first < span.end]

    def progress(self) -> tuple[int, int]:
        """In offsets: those done, and all."""
        total = sum(end - first for _, first, end in self.spans)
        return total - sum(span.end - span.first for span in self.left()), total

    def takes(self, microseconds: int) -> bool:
        return self.since <= microseconds <= self.until


class RunStore(Store):
    """Shows the worker's steps each conversation as it stood at a record, and keeps their labels apart."""

    def __init__(self, settings: StoreSettings, run: Run) -> None:
        super().__init__(settings, create=False)
        self._run = run
        self.at = Place(run.source, 0, 0)
        """The first record of the batch under way."""

    def history(self, conversations: Collection[str]) -> list[Stored]:
        """Also leaves out what reached a conversation later from another partition, topic or file."""
        stored = groupby(super().history(conversations), key=lambda row: row.conversation_id)
        return [row for _, rows in stored for row in takewhile(lambda row: row.precedes(self.at), rows)]

    def write(self, turns: Sequence[Delivered], skipped: Sequence[Skipped]) -> None:
        rows = []
        for row in filter(is_turn, turns):
            turn, name = row.labelled.turn, row.labelled.turn.conversation_id or ""
            if self._run.takes(microseconds(time := turn.time or row.received)):
                names = {"conversation_id": name, "conversation_key": conversation_key(name, self.key)}
                identity = {"run": self._run.run, "turn_id": row.labelled.entry.id.hex(), "time": time}
                rows.append(names | identity | asdict(row.labelled.label))
        self.database.insert("relabel_rows", rows)

    def note_progress(self, partition: int, reached: int) -> None:
        self.database.insert("progress_rows", [{"run": self._run.run, "partition": partition, "reached": reached}])


def read_runs(database: Database) -> list[Run]:
    """The oldest first."""
    return database.rows("runs", Run, run="")


def find_run(database: Database, name: str) -> Run:
    if not (name and (found := database.rows("runs", Run, run=name))):
        raise TonewireError(f"{database.name} has no run {name!r}; `tonewire runs` lists them")
    return found[0]


def add_run(database: Database, run: Run) -> None:
    row = {name: getattr(run, name) for name in ("run", "bundle", "folder", "reading", "source", "spans")}
    database.insert("run_rows", [row | {"since": moment(run.since), "until": moment(run.until)}])


def finish(database: Database, name: str) -> None:
    if find_run(database, name).state == "unfinished":
        _set_state(database, name, "finished")


def promote(database: Database, name: str, report: Callable[[int, int], None]) -> Run:
    """One row moves `turns`. It then blocks until `summaries` have followed, which any worker would also see to."""
    if (run := find_run(database, name)).state == "unfinished":
        raise TonewireError(f"run {name} is not finished; wait for it, or use `tonewire replay --resume {name}`")
    _set_state(database, name, "promoted")
    _follow(database, run, report)
    return run


def undo(database: Database, name: str, report: Callable[[int, int], None]) -> Run:
    if (run := find_run(database, name)).state not in ("promoted", "undone"):
        raise TonewireError(f"run {name} is not promoted, so there is nothing to undo")
    if run.state == "promoted":
        _set_state(database, name, "undone")
    _follow(database, run, report)
    return run


def drop(database: Database, name: str, report: Callable[[int, int], None]) -> None:
    if (run := find_run(database, name)).state == "promoted":
        raise TonewireError(f"run {name} is promoted; `tonewire runs undo {name}` first")
    _follow(database, run, report)  # An undo that was cut short finds its conversations by these labels.
    _set_state(database, name, "dropped")
    delete_dropped(database)


def delete_dropped(database: Database) -> None:
    """Also the labels that a replay wrote just after its run was dropped."""
    for row in database.rows("dropped_runs", dict[str, str]):
        database.command(query_text("drop_run"), run=row["run"])


def _set_state(database: Database, name: str, state: State) -> None:
    database.insert("run_state_rows", [{"run": name, "state": state}])


def _follow(database: Database, run: Run, report: Callable[[int, int], None]) -> None:
    while (reached := follow_runs(database, run.run)) is not None:
        report(reached - run.since, run.until - run.since)
