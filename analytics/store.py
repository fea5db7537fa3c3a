"""What a worker writes to ClickHouse, and reads back to catch up."""

import hmac
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache, partial
from typing import Literal, TypeVar

import msgspec
from msgspec.structs import asdict, replace

from tonewire.analytics.database import Database
from tonewire.analytics.embedded import embedded_key
from tonewire.analytics.marks import SECOND
from tonewire.analytics.schema import migrate
from tonewire.analytics.settings import StoreSettings
from tonewire.models.batching import by_size
from tonewire.models.label import Labelled
from tonewire.transcripts.addressing import conversation_key
from tonewire.transcripts.entry import Entry
from tonewire.transcripts.errors import Reason, TonewireError
from tonewire.transcripts.turn import Omitted, Role, Turn

Name = TypeVar("Name", str, int)
Unstored = Literal["erased", "expired", "duplicate", "event"]

_DAY_SECONDS = 86_400
_KEYS_AT_ONCE = 4096
"""Under the 128 KiB that a ClickHouse server allows for a query's parameter."""


class Place(msgspec.Struct, frozen=True, gc=False):
    """Where a record stands in Kafka."""

    source: str
    """The topic's name and id. A recreated topic is another source."""
    partition: int
    offset: int


class Delivered(msgspec.Struct, frozen=True):
    place: Place
    received: datetime
    labelled: Labelled


class Skipped(msgspec.Struct, frozen=True):
    place: Place
    received: datetime
    reason: Reason | Unstored
    detail: str


class Lost(msgspec.Struct, frozen=True):
    """Offsets that Kafka no longer holds, both ends included."""

    source: str
    partition: int
    first_offset: int
    last_offset: int


class Stored(msgspec.Struct, frozen=True):
    conversation_id: str
    turn_id: str
    position: int
    role: Role
    text: str
    language: str | None
    awaiting: str
    source: str
    partition: int
    offset: int

    @property
    def place(self) -> Place:
        return Place(self.source, self.partition, self.offset)

    def precedes(self, place: Place) -> bool:
        """Whether it is context for the record there. Offsets of another partition or topic say nothing."""
        return (self.source, self.partition) != (place.source, place.partition) or self.offset < place.offset

    def entry(self) -> Entry:
        turn = Turn(self.conversation_id, self.role, self.text, language=self.language)
        return Entry(turn, bytes.fromhex(self.turn_id), self.awaiting)


class Snapshot(msgspec.Struct, frozen=True):
    """A conversation's state after so many turns."""

    conversation_id: str
    turns: int
    state: bytes


class Standing(msgspec.Struct, frozen=True):
    """What other processes have done that a writer must honour."""

    days: int
    horizon: float | None
    """Turns before this second are past the retention."""
    erased: set[int]
    """The keys that have a tombstone, of those asked about."""
    loaded: int
    """Changes whenever turns were stored without going through Kafka."""


class _Fact(msgspec.Struct, frozen=True):
    kind: Literal["erased", "days", "loaded"]
    value: int
    at: int
    now: int


class Store:
    """Creates what is missing. Every call blocks, may raise `StoreUnavailable`, and is safe to repeat."""

    def __init__(self, settings: StoreSettings, *, create: bool = True) -> None:
        if settings.clickhouse_url and not settings.id_key:
            raise TonewireError(
                "a ClickHouse server needs TONEWIRE_ID_KEY, the same on every worker; "
                "make one with `openssl rand -hex 32` and keep it"
            )
        self.database = Database(settings, create=create)
        try:
            migrate(self.database)
            self.key = id_key(settings)
            self._key_of = lru_cache(_KEYS_AT_ONCE)(partial(conversation_key, key=self.key))
            self._check_key()
        except BaseException:
            self.close()
            raise

    def write(self, turns: Sequence[Delivered], skipped: Sequence[Skipped]) -> None:
        self.database.insert("turn_rows", (self._keyed(turn_row(row), row) for row in turns if is_turn(row)))
        # After the turns, or a file's load that died in between would take a stand-in for a resend, and not heed it.
        self.database.insert(
            "history_rows", (self._keyed(_stand_in_row(row), row) for row in turns if not is_turn(row))
        )
        self.database.insert("skipped_rows", map(_skipped_row, skipped))

    def unaccounted(self, lost: Lost) -> Lost:
        """Its end, past the last offset that has a row. A worker may have stored more than it committed."""
        return replace(lost, **self.database.row("first_unaccounted", dict[str, int], **asdict(lost)))

    def write_lost(self, lost: Lost) -> None:
        self.database.insert("lost_rows", [asdict(lost)])

    def history(self, conversations: Collection[str]) -> list[Stored]:
        """Their turns, each conversation's in the order of arrival."""
        return self.database.rows("history", Stored, conversations=list(conversations))

    def snapshots(self, conversations: Collection[str], maker: str) -> list[Snapshot]:
        """The furthest of each, of those that this version of the models and the code has made."""
        return self.database.rows("snapshots", Snapshot, conversations=list(conversations), maker=maker)

    def write_snapshots(self, snapshots: Sequence[Snapshot], maker: str) -> None:
        """Leaves out the erased. It asks even if there are none, so that the caller hears of an outage."""
        erased = self.standing([snapshot.conversation_id for snapshot in snapshots]).erased
        keyed = ((self._key_of(snapshot.conversation_id), snapshot) for snapshot in snapshots)
        rows = (asdict(each) | {"conversation_key": key, "maker": maker} for key, each in keyed if key not in erased)
        self.database.insert("snapshot_rows", rows)

    def standing(self, conversations: Iterable[str]) -> Standing:
        return read_standing(self.database, map(self._key_of, conversations))

    def close(self) -> None:
        self.database.close()

    def _keyed(self, row: dict[str, object], delivered: Delivered) -> dict[str, object]:
        row["conversation_key"] = self._key_of(delivered.labelled.turn.conversation_id or "")
        return row

    def _check_key(self) -> None:
        ours = {"fingerprint": hmac.digest(self.key, b"fingerprint", "sha256").hex()}
        if not self.database.rows("first_key", dict[str, str]):
            self.database.insert("id_keys", [ours])
        if self.database.rows("first_key", dict[str, str]) != [ours]:
            raise TonewireError(
                f"{self.database.name} holds turns under another id key, so resends would count twice; "
                "set TONEWIRE_ID_KEY to the key that was first used"
            )


def read_standing(database: Database, keys: Iterable[int]) -> Standing:
    facts = [fact for lot in list(in_lots(keys)) or [[]] for fact in database.rows("standing", _Fact, keys=lot)]
    facts.sort(key=lambda fact: fact.at)
    last = {fact.kind: fact for fact in facts}
    days = last["days"].value if "days" in last else 0
    return Standing(
        days=days,
        horizon=last["days"].now / SECOND - days * _DAY_SECONDS if days else None,
        erased={fact.value for fact in facts if fact.kind == "erased"},
        loaded=last["loaded"].at if "loaded" in last else 0,
    )


def id_key(settings: StoreSettings) -> bytes:
    """Empty for a server whose key is not set."""
    return (settings.id_key or ("" if settings.clickhouse_url else embedded_key(settings.folder()))).encode()


def in_lots(conversations: Iterable[Name]) -> Iterator[list[Name]]:
    return by_size(conversations, lambda _: 0, _KEYS_AT_ONCE, 1)


def is_turn(delivered: Delivered) -> bool:
    return not isinstance(delivered.labelled.turn, Omitted)


def turn_row(delivered: Delivered) -> dict[str, object]:
    labelled = delivered.labelled
    return {
        **asdict(labelled.turn),
        **asdict(labelled.label),
        **asdict(delivered.place),
        "time": labelled.turn.time or delivered.received,
        "turn_id": labelled.entry.id.hex(),
        "position": labelled.position,
        "awaiting": labelled.entry.awaiting,
    }


def _stand_in_row(delivered: Delivered) -> dict[str, object]:
    row = turn_row(delivered)
    return {name: row[name] for name in (*Stored.__struct_fields__, "time")}


def _skipped_row(skipped: Skipped) -> dict[str, object]:
    return {**asdict(skipped.place), "received": skipped.received, "reason": skipped.reason, "detail": skipped.detail}
