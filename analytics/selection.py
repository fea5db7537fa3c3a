"""A set of conversations, and the counts and lists that pages and notices show of one."""

from typing import Literal

import msgspec
from msgspec.structs import asdict

from tonewire.analytics.database import Database

Dimension = Literal["queue", "channel", "language", "intent", "top_intent", "topic"]


class Selection(msgspec.Struct, frozen=True):
    """The conversations that started in [start, end), in seconds since 1970. An empty filter takes them all."""

    start: int
    end: int
    queue: str = ""
    channel: str = ""
    language: str = ""
    intent: str = ""
    """A path with slashes. It takes all that is under it."""
    topic: str = ""
    role: str = ""
    agent: str = ""
    """With `role`, one handler."""
    mood: str = ""
    """`negative` for those that turned negative."""


class Tally(msgspec.Struct, frozen=True):
    name: str
    conversations: int
    scored: int
    negative: int
    at_risk: int

    @property
    def share(self) -> float | None:
        return self.negative / self.scored if self.scored else None


class Conversation(msgspec.Struct):
    conversation_id: str
    started: float
    ended: float
    turns: int
    negative_turns: int
    start_score: float | None
    end_score: float | None
    trend: str | None
    at_risk: int
    intent: str
    topic: str
    queue: str
    channel: str
    language: str
    handlers: list[tuple[str, str]]
    """The role and id of each stint."""
    key: int
    quoted_at: int
    quote: str = ""


class Extent(msgspec.Struct, frozen=True):
    last: int | None
    """When the last stored conversation started."""
    freshest: int | None
    """The time of the latest turn."""
    checked: int | None
    """When the alerts last ran."""


class _Quote(msgspec.Struct, frozen=True):
    key: int
    at: int
    text: str


def read_extent(database: Database) -> Extent:
    return database.row("extent", Extent)


def first_start(database: Database) -> int:
    return database.row("first_start", dict[str, int])["first"]


def tallies(database: Database, selection: Selection, by: Dimension) -> list[Tally]:
    """The largest first."""
    return database.rows("tallies", Tally, by=by, **asdict(selection))


def total(name: str, parts: list[Tally]) -> Tally:
    return Tally(name, *(sum(getattr(part, field) for part in parts) for field in Tally.__struct_fields__[1:]))


def latest(database: Database, selection: Selection, count: int, skip: int = 0) -> list[Conversation]:
    return quoted(database, database.rows("latest", Conversation, count=count, skip=skip, **asdict(selection)))


def quoted(database: Database, conversations: list[Conversation]) -> list[Conversation]:
    """Fills in the customer's most negative words, or else their request."""
    if conversations:
        keys, times = [c.key for c in conversations], [c.quoted_at for c in conversations]
        quotes = {(q.key, q.at): q.text for q in database.rows("quotes", _Quote, keys=keys, times=times)}
        for conversation in conversations:
            conversation.quote = quotes.get((conversation.key, conversation.quoted_at), "")
    return conversations
