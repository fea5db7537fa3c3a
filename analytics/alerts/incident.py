"""An incident, and where incidents are kept."""

from collections.abc import Iterable
from typing import Literal

import msgspec

from tonewire.analytics.database import Database
from tonewire.analytics.selection import Selection

Slice = tuple[str, str]
"""`queue` or `intent`, and its value."""
EVERYTHING: Slice = ("", "")


class Incident(msgspec.Struct, frozen=True, kw_only=True):
    """Times are seconds since 1970. The counts are those from `began` to `opened`."""

    number: int
    revision: int = 0
    kind: Literal["negative", "silence"]
    slices: tuple[Slice, ...] = (EVERYTHING,)
    """Where it was found, then where else the same conversations showed."""
    began: int
    opened: int
    resolved: int | None = None
    lasting: bool = False
    """It never recovered, and its level was taken as the usual one."""
    conversations: int = 0
    negative: int = 0
    usual: float
    """The usual share of negative conversations; for a silence, the conversations that were expected."""

    def title(self) -> str:
        dimension, value = self.slices[0]
        if self.kind == "silence":
            return "No new conversations are arriving"
        return (
            "Negative conversations are up "
            + {
                "": "across the contact centre",
                "queue": f"in the {value} queue",
                "intent": f"for the {value} intent",
            }[dimension]
        )

    def selection(self, start: int, end: int) -> Selection:
        where = dict(self.slices[:1])
        return Selection(start, end, queue=where.get("queue", ""), intent=where.get("intent", ""))


def read_incidents(database: Database) -> list[Incident]:
    """The oldest first."""
    return database.rows("incidents", Incident)


def write_incidents(database: Database, incidents: Iterable[Incident]) -> None:
    database.insert("incident_rows", map(msgspec.structs.asdict, incidents))


def frozen_spans(incidents: Iterable[Incident], now: int) -> list[tuple[int, int]]:
    """When the baseline learns nothing."""
    return [(i.began, i.resolved or now) for i in incidents if i.kind == "negative" and not i.lasting]
