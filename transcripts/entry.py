"""A turn as it enters its conversation: identified by its raw words, then redacted."""

import hmac
import re
import secrets
import unicodedata
from collections.abc import Callable, Sequence
from datetime import UTC
from functools import lru_cache, partial

import msgspec
from msgspec.structs import replace

from tonewire.transcripts.redaction import redact, redact_field
from tonewire.transcripts.redaction.patterns import Finder, finder
from tonewire.transcripts.turn import Turn

ID_BYTES = 16
_NAME_BREAK = re.compile(r"[_.-]|(?<=[a-z])(?=[A-Z])")
# An id can pass for a card number by chance, and masks would merge agents, so ids are read only if laid out as
# personal data is. An agent's own e-mail address is a usual id.
_LAID_OUT = r"[ +]|^\d{2,6}(?:-\d{2,7}){1,3}$"
_OTHER_FIELDS: dict[str, Callable[[str], object]] = {
    "message_id": re.compile(f"@|{_LAID_OUT}").search,
    "agent_id": re.compile(_LAID_OUT).search,
    "queue": bool,
    "channel": bool,
    "language": bool,
}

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
    """The turn without personal data, and what the redactor awaits next. Its conversation id stays as it is."""
    text, awaiting = redact(_composed(turn.text), turn.role, awaiting, own)
    changes: dict[str, object] = {} if text == turn.text else {"text": text}
    if turn.attributes:
        changes["attributes"] = {
            _field("", name, own): _field(name, value, own) for name, value in turn.attributes.items()
        }
    for name, needs_reading in _OTHER_FIELDS.items():
        if (value := getattr(turn, name)) and needs_reading(value) and (masked := _field("", value, own)) != value:
            changes[name] = masked
    return replace(turn, **changes) if changes else turn, awaiting


@lru_cache(maxsize=256)  # Most fields are the same in turn after turn.
def _field(name: str, value: str, own: Finder | None) -> str:
    return redact_field(_NAME_BREAK.sub(" ", _composed(name)), _composed(value), own)


def _composed(text: str) -> str:
    """macOS can spell Hangul letter by letter, which neither the redactor nor the tokenizer would know."""
    return unicodedata.normalize("NFC", text)
