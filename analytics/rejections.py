"""The records that could not be read, and what has been done about each."""

from collections.abc import Iterable, Iterator
from typing import Literal

import msgspec

from tonewire.analytics.database import Database
from tonewire.analytics.ranges import Range
from tonewire.analytics.store import Place

Status = Literal["open", "resent", "dismissed"]
_AT_ONCE = 20_000


class Choice(msgspec.Struct, frozen=True):
    topic: str
    within: Range = Range()
    """Its times are the records' timestamps."""
    reason: str = ""

    def parameters(self) -> dict[str, object]:
        return self.within.parameters() | {"topic": self.topic, "reason": self.reason}


class Rejection(msgspec.Struct, frozen=True):
    source: str
    partition: int
    offset: int
    received: int
    """In microseconds since 1970."""
    reason: str
    detail: str
    status: Status

    @property
    def place(self) -> Place:
        return Place(self.source, self.partition, self.offset)


class ReasonCount(msgspec.Struct, frozen=True):
    reason: str
    open: int
    resent: int
    dismissed: int
    latest: int
    usual_detail: str
    """Of the open ones."""


def count_by_reason(database: Database, choice: Choice) -> list[ReasonCount]:
    return database.rows("rejection_counts", ReasonCount, **choice.parameters())


def read_rejections(database: Database, choice: Choice, *statuses: Status) -> Iterator[list[Rejection]]:
    """In lots, in the order of their places. Marking a lot does not disturb the later ones."""
    after, given = Place("", 0, 0), choice.parameters() | {"statuses": list(statuses), "most": _AT_ONCE}
    while lot := database.rows("rejections", Rejection, **given, **msgspec.structs.asdict(after)):
        yield lot
        after = lot[-1].place


def mark(database: Database, places: Iterable[Place], status: Status) -> None:
    database.insert("repair_rows", (msgspec.structs.asdict(place) | {"status": status} for place in places))


def dismiss(database: Database, choice: Choice) -> int:
    """Returns how many were open."""
    dismissed = 0
    for lot in read_rejections(database, choice, "open"):
        mark(database, (each.place for each in lot), "dismissed")
        dismissed += len(lot)
    return dismissed
