"""One message of a conversation."""

from datetime import datetime
from typing import Literal, get_args

import msgspec

from tonewire.transcripts.errors import InvalidTurn

Role = Literal["customer", "agent", "bot", "system"]
ROLES: tuple[Role, ...] = get_args(Role)
MAX_TEXT_BYTES = 64 * 1024


class Turn(msgspec.Struct, frozen=True, omit_defaults=True):
    """Raises `InvalidTurn` for an unknown role, too much text or a time without a zone."""

    conversation_id: str | None
    """None for a turn that is a conversation by itself."""
    role: Role
    text: str
    message_id: str | None = None
    time: datetime | None = None
    agent_id: str | None = None
    queue: str | None = None
    channel: str | None = None
    language: str | None = None
    attributes: dict[str, str] = {}

    def __post_init__(self) -> None:
        if self.role not in ROLES:
            raise InvalidTurn("unknown_role", f"unknown role; use one of {', '.join(ROLES)}")
        if len(self.text.encode()) > MAX_TEXT_BYTES:
            raise InvalidTurn("too_large", "the text is over the limit of 64 KiB; split the turn")
        if self.attributes and len(msgspec.json.encode(self.attributes)) > MAX_TEXT_BYTES:
            raise InvalidTurn("too_large", "the attributes are over the limit of 64 KiB")
        if self.time is not None and self.time.utcoffset() is None:
            raise InvalidTurn("invalid_time", "the time has no zone; add one, or name it with --timezone")

    def __repr__(self) -> str:
        return f"Turn({self.conversation_id!r}, {self.role!r}, <{len(self.text)} characters>)"


class Omitted(Turn, frozen=True):
    """Stands in for a turn that is left out but may have asked for a secret, so that the answer is still masked.

    The redactor notes what it asks for and drops its text. It is no turn to the models, nor in any view.
    """
