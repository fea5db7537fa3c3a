"""A turn as it enters its conversation: identified by its raw words, then redacted."""

import hmac
import re
import secrets
import unicodedata
from collections.abc import Callable, Sequence
from datetime import UTC
from functools import lru_cache, partial
from itertools import accumulate

import msgspec
from msgspec.structs import replace

from tonewire.transcripts.redaction import overhear, redact, redact_field
from tonewire.transcripts.redaction.patterns import Finder, finder
from tonewire.transcripts.turn import MAX_TEXT_BYTES, Omitted, Turn

ID_BYTES = 16
_NAME_BREAK = re.compile(r"[_.-]|(?<=[a-z])(?=[A-Z])")
# An id can pass for a card number by chance, and masks would merge agents, so ids are read only if laid out as
# personal data is. An agent's own e-mail address is a usual id.
_LAID_OUT = r"[ +]|^\d{2,6}(?:-\d{2,7}){1,3}$"
_IDS = {"message_id": re.compile(f"@|{_LAID_OUT}"), "agent_id": re.compile(_LAID_OUT)}
_NAMES = "queue", "channel", "language"
_OVERHEARD_CHARACTERS = 4000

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
    if isinstance(turn, Omitted):
        return Omitted(turn.conversation_id, "system", "", time=turn.time), overhear(turn.text, awaiting)
    text, awaiting = redact(_composed(turn.text), turn.role, awaiting, own)
    changes: dict[str, object] = {}
    if text != turn.text:  # A mask can be longer than its value, and a turn over the limit could not be read back.
        changes["text"] = text.encode()[:MAX_TEXT_BYTES].decode(errors="ignore")
    if turn.attributes:
        changes["attributes"] = _attributes(turn.attributes, own)
    for name in _NAMES:
        if (value := getattr(turn, name)) and (masked := _field("", value, own)) != value:
            changes[name] = masked
    for name, laid_out in _IDS.items():
        if (value := getattr(turn, name)) and laid_out.search(value):
            changes[name] = _field("", value, own)
    return replace(turn, **changes) if changes else turn, awaiting


def stand_in(conversation_id: str, text: str, mark: str) -> Omitted | None:
    """None if the text leads the redactor to expect nothing. The mark tells a resend from the same words said again."""
    text = _composed(text[-_OVERHEARD_CHARACTERS:])
    return Omitted(conversation_id, "system", text, f"omitted {mark}") if overhear(text, "") else None


def _attributes(attributes: dict[str, str], own: Finder | None) -> dict[str, str]:
    pairs = [(_field("", name, own), _field(name, value, own)) for name, value in attributes.items()]
    if len(msgspec.json.encode(masked := dict(pairs))) <= MAX_TEXT_BYTES:
        return masked
    sizes = accumulate(len(msgspec.json.encode(pair)) for pair in pairs)
    return dict(pair for pair, size in zip(pairs, sizes, strict=True) if size <= MAX_TEXT_BYTES)


@lru_cache(maxsize=256)  # Most fields are the same in turn after turn.
def _field(name: str, value: str, own: Finder | None) -> str:
    return redact_field(_NAME_BREAK.sub(" ", _composed(name)), _composed(value), own)


def _composed(text: str) -> str:
    """macOS can spell Hangul letter by letter, which neither the redactor nor the tokenizer would know."""
    return unicodedata.normalize("NFC", text)
