"""The replies that were suggested to agents. Every call blocks, may raise `StoreUnavailable`, and is safe to repeat."""

from datetime import datetime
from typing import Literal

import msgspec
from msgspec.structs import asdict

from tonewire.analytics.database import Database
from tonewire.analytics.marks import SECOND, microseconds, read_marks, set_mark
from tonewire.analytics.store import Store
from tonewire.models.replies.draft import Draft, Kind, Source
from tonewire.transcripts.addressing import conversation_key

Bar = Literal["erased", "expired", "duplicate"]

_MARK = "assist"


class Asked(msgspec.Struct, frozen=True):
    """A customer's turn, without its words."""

    conversation_id: str
    turn_id: str
    message_id: str | None
    time: datetime
    agent_id: str | None
    """The turn's own, else that of the last agent or bot to speak."""
    partition: int
    offset: int


class StoredDraft(Source, frozen=True, kw_only=True):
    turn_id: str
    kind: Kind
    reply: str | None
    span: str | None


def bar_to_drafting(store: Store, asked: Asked) -> Bar | None:
    key, time = conversation_key(asked.conversation_id, store.key), microseconds(asked.time)
    found = store.database.rows("draft_bars", dict[str, Bar], key=key, time=time, turn_id=asked.turn_id)
    return found[0]["reason"] if found else None


def write_draft(store: Store, asked: Asked, draft: Draft) -> None:
    store.database.insert("draft_rows", [draft_row(asked, draft, store.key)])


def draft_row(asked: Asked, draft: Draft, key: bytes) -> dict[str, object]:
    return {
        "conversation_id": asked.conversation_id,
        "conversation_key": conversation_key(asked.conversation_id, key),
        "turn_id": asked.turn_id,
        "time": asked.time,
        "kind": draft.kind,
        "reply": draft.reply,
        "span": draft.span,
        **asdict(draft.source or Source()),
    }


def read_drafts(database: Database, conversation_id: str) -> dict[str, StoredDraft]:
    """By turn id."""
    return {each.turn_id: each for each in database.rows("drafts_of", StoredDraft, conversations=[conversation_id])}


def last_agent(database: Database, conversation_id: str, position: int) -> str | None:
    """Who had last spoken to the customer, up to that position."""
    found = database.rows("draft_agent", dict[str, str | None], conversations=[conversation_id], position=position)
    return found[0]["agent_id"] if found else None


def note_running(database: Database) -> None:
    set_mark(database, _MARK, read_marks(database)["now"])


def last_running(database: Database) -> int:
    """When an assistant was last known to run, in seconds since 1970. 0 if none ever did."""
    return read_marks(database)[_MARK] // SECOND
