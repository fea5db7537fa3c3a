"""Turns, and how they are read from files and from the wire."""

from tonewire.transcripts.errors import InvalidTurn, TonewireError
from tonewire.transcripts.files import read_turns
from tonewire.transcripts.turn import Role, Turn

__all__ = ["InvalidTurn", "Role", "TonewireError", "Turn", "read_turns"]
