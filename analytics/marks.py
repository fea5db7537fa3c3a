"""How far each recurring job has come, in microseconds of ClickHouse's clock. A mark only moves forward."""

from collections import defaultdict
from datetime import UTC, datetime, timedelta

import msgspec

from tonewire.analytics.database import Database, query_text

SECOND = 10**6
_EPOCH, _MICROSECOND = datetime.fromtimestamp(0, UTC), timedelta(microseconds=1)


class _Mark(msgspec.Struct):
    name: str
    microseconds: int


def read_marks(database: Database) -> defaultdict[str, int]:
    """With the present as `now`, and 0 for a mark that was never set."""
    return defaultdict(int, {mark.name: mark.microseconds for mark in database.rows("marks", _Mark)})


def set_mark(database: Database, name: str, microseconds: int) -> None:
    database.command(query_text("set_mark"), name=name, microseconds=microseconds)


def microseconds(time: datetime) -> int:
    return (time - _EPOCH) // _MICROSECOND


def moment(microseconds: int) -> datetime:
    return _EPOCH + microseconds * _MICROSECOND
