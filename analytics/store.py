"""What a worker writes to ClickHouse, and reads back to catch up."""

import hmac
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import Literal

import msgspec
from msgspec.structs import asdict

from tonewire.analytics.database import Database
from tonewire.analytics.embedded import embedded_key
from tonewire.analytics.schema import migrate
from tonewire.analytics.settings import StoreSettings
from tonewire.models.label import Labelled
from tonewire.transcripts.entry import Entry
from tonewire.transcripts.errors import Reason, TonewireError
from tonewire.transcripts.turn import Role, Turn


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
    reason: Reason | Literal["duplicate", "event"]
    detail: str


class Stored(msgspec.Struct, frozen=True):
    conversation_id: str
    turn_id: str
    role: Role
    text: str
    language: str | None
    awaiting: str
    source: str
    partition: int
    offset: int

    def entry(self) -> Entry:
        turn = Turn(self.conversation_id, self.role, self.text, language=self.language)
        return Entry(turn, bytes.fromhex(self.turn_id), self.awaiting)


class Store:
    """Creates what is missing. Every call blocks, may raise `StoreUnavailable`, and is safe to repeat."""

    def __init__(self, settings: StoreSettings) -> None:
        if settings.clickhouse_url and not settings.id_key:
            raise TonewireError(
                "a ClickHouse server needs TONEWIRE_ID_KEY, the same on every worker; "
                "make one with `openssl rand -hex 32` and keep it"
            )
        self.database = Database(settings, create=True)
        try:
            migrate(self.database)
            self.key = (settings.id_key or embedded_key(settings.folder())).encode()
            self._check_key()
        except BaseException:
            self.close()
            raise

    def write(self, turns: Sequence[Delivered], skipped: Sequence[Skipped]) -> None:
        self.database.insert("turn_rows", map(turn_row, turns))
        self.database.insert("skipped_rows", map(_skipped_row, skipped))

    def history(self, conversations: Collection[str]) -> list[Stored]:
        """Their turns, each conversation's in the order of arrival."""
        return self.database.rows("history", Stored, conversations=list(conversations))

    def close(self) -> None:
        self.database.close()

    def _check_key(self) -> None:
        ours = {"fingerprint": hmac.digest(self.key, b"fingerprint", "sha256").hex()}
        if not self.database.rows("first_key", dict[str, str]):
            self.database.insert("id_keys", [ours])
        if self.database.rows("first_key", dict[str, str]) != [ours]:
            raise TonewireError(
                f"{self.database.name} holds turns under another id key, so resends would count twice; "
                "set TONEWIRE_ID_KEY to the key that was first used"
            )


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


def _skipped_row(skipped: Skipped) -> dict[str, object]:
    return {**asdict(skipped.place), "received": skipped.received, "reason": skipped.reason, "detail": skipped.detail}
