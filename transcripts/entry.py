"""A turn as it enters its conversation: identified by its raw words, then redacted."""

import hmac
import re
import secrets
import unicodedata
from collections.abc import Callable, Sequence
from datetime import UTC
from functools import partial

import msgspec
from msgspec.structs import replace

from tonewire.transcripts.redaction import redact
from tonewire.transcripts.redaction.patterns import Finder, finder
from tonewire.transcripts.turn import Turn

ID_BYTES = 16
_NAME_BREAK = re.compile(r"[_.-]|(?<=[a-z])(?=[A-Z])")

Redactor = Callable[[Turn, str], tuple[Turn, str]]
"""Works like `redacted`."""


class Entry(msgspec.Struct, frozen=True):
    """All that the models read of a turn, and so all that is needed to rebuild a conversation's state."""

    turn: Turn
    """Redacted."""
    id: bytes
    awaiting: str
    """What the redactor expects of the turns that follow."""


def turn_id(turn: Turn, key: bytes) -> bytes:
    """The same for a resend. Keyed, or a redacted PIN could be guessed back from it.

    A turn with neither a message id nor a time cannot be told from the same words said again, so it is always new.
    """
    mark = turn.message_id or (turn.time and turn.time.astimezone(UTC))
    if mark is None:
        return secrets.token_bytes(ID_BYTES)
    identity = msgspec.msgpack.encode((turn.conversation_id, mark, turn.role, turn.text))
    return hmac.digest(key, identity, "sha256")[:ID_BYTES]


def redactor(patterns: Sequence[str]) -> Redactor:
    """`redacted`, with the user's regular expressions as well. Raises `TonewireError` for one that cannot be used."""
    return partial(redacted, own=finder(patterns)) if patterns else redacted


def redacted(turn: Turn, awaiting: str, own: Finder | None = None) -> tuple[Turn, str]:
    """The turn without personal data in its text or attributes, and what the redactor awaits next."""
    # macOS can spell Hangul letter by letter, which neither the redactor nor the tokenizer would know.
    text, awaiting = redact(unicodedata.normalize("NFC", turn.text), turn.role, awaiting, own)
    attributes = dict(_redacted_attribute(name, value, own) for name, value in turn.attributes.items())
    if text == turn.text and attributes == turn.attributes:
        return turn, awaiting
    return replace(turn, text=text, attributes=attributes), awaiting


def _redacted_attribute(name: str, value: str, own: Finder | None) -> tuple[str, str]:
    """The value is read after its name, since only `pin` says that 4821 is a secret."""
    name = redact(name, "system", "", own)[0]
    lead = _NAME_BREAK.sub(" ", name) + ": "
    masked = redact(lead + value, "system", "", own)[0]
    return name, masked.removeprefix(lead)
