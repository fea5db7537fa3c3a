"""Errors that a user can act on."""

from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from tonewire.transcripts.turn import Omitted

Reason = Literal["not_json", "missing_field", "invalid_field", "unknown_role", "no_key", "invalid_time", "too_large"]


class TonewireError(Exception):
    """One line that says what is wrong and what to do next. Commands print it without a traceback."""


class InvalidTurn(TonewireError):
    """Set this record aside and go on. The message never quotes what the customer said."""

    conversation_id: str | None = None
    """Where the record was read far enough to tell."""
    stand_in: "Omitted | None" = None
    """Where later turns may answer it with personal data."""
    remains: dict[str, object] | None = None
    """Of a record that could not be parsed."""

    def __init__(self, reason: Reason, cause: str, place: str = "") -> None:
        super().__init__(f"{place}: {cause}" if place else cause)
        self.reason, self.cause = reason, cause

    def at(self, place: str) -> "InvalidTurn":
        return InvalidTurn(self.reason, self.cause, place)


class NoSpeaker(InvalidTurn):
    """Hold its conversation back from storage, as for an unknown speaker."""
