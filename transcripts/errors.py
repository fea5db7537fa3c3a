"""Errors that a user can act on."""

from typing import Literal

Reason = Literal["not_json", "missing_field", "invalid_field", "unknown_role", "no_key", "invalid_time", "too_large"]


class TonewireError(Exception):
    """One line that says what is wrong and what to do next. Commands print it without a traceback."""


class InvalidTurn(TonewireError):
    """Set this record aside and go on. The message never quotes what the customer said."""

    def __init__(self, reason: Reason, message: str) -> None:
        super().__init__(message)
        self.reason = reason

    def at(self, place: str) -> "InvalidTurn":
        return InvalidTurn(self.reason, f"{place}: {self}")
