"""The names under which a conversation is stored and erased."""

import hashlib
import hmac
import re
from collections.abc import Iterable, Iterator

import msgspec
from msgspec.structs import replace

from tonewire.transcripts.entry import Redactor, redacted
from tonewire.transcripts.turn import Turn

_PSEUDONYM = re.compile(r"anon-([0-9a-f]{32})")
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
# By layout alone. The redactor's verdict moves with settings and libraries, and would then split a conversation.
_PERSONAL = re.compile(
    r"""
    \S(?:@|%40)\S+\S | (?:\+|%2[Bb])\ ?\d(?:[\ ().-]{0,2}\d){7}
    | (?<![A-Za-z\d]) (?:
        \d{2,4}(?:\)\ ?|[\ .-])\d{3,4}[\ .-]\d{4} | \d{3}-\d\d-\d{4} | \d{6}-\d{7}   # Printed numbers.
        | (?<!\d[.-])0[1-9](?:[\ .-]?\d){7,10} | 00[1-9]\d{9,12}                     # As dialled.
        | 1?[2-9]\d\d[2-9]\d{6} | (?!20[23]\d[01])[2-9]\d{10,12}                     # As in WhatsApp, but no date.
        | [3-6]\d{14,15} | [A-Z]{2}\d\d\ ?[A-Z\d]{4}(?:\ ?\d){7,26}                  # A card, an IBAN.
    ) (?![A-Za-z\d])
    """,
    re.VERBOSE,
)


def addressed(turns: Iterable[Turn], redactor: Redactor = redacted) -> Iterator[Turn]:
    """One file's turns, with a conversation id for each that stands alone.

    The id comes from all such turns so far, so it is the same when the file is sent again and differs in another file.
    """
    so_far = hashlib.sha256()
    for turn in turns:
        if turn.conversation_id is None:
            so_far.update(msgspec.msgpack.encode(redactor(turn, "")[0]))
            turn = replace(turn, conversation_id=so_far.hexdigest()[:24], message_id=turn.message_id or "#1")
        yield turn


def stored_id(conversation_id: str, key: bytes) -> str:
    """The id itself, or a keyed pseudonym if it is laid out as personal data is."""
    if _PERSONAL.search(_UUID.sub("uuid", conversation_id)):
        return f"anon-{_digest(conversation_id, key)}"
    return conversation_id


def conversation_key(conversation_id: str, key: bytes) -> int:
    """What a tombstone holds in place of the id. An id and its pseudonym give the same."""
    pseudonym = _PSEUDONYM.fullmatch(conversation_id)
    return int((pseudonym[1] if pseudonym else _digest(conversation_id, key))[:16], 16)


def renamed(turn: Turn, name: str) -> Turn:
    """Under its pseudonym. Producers often repeat a conversation's id in the message's id or in an attribute."""
    given = turn.conversation_id or ""
    return replace(
        turn,
        conversation_id=name,
        message_id=turn.message_id and turn.message_id.replace(given, "[ID]"),
        attributes={field: value.replace(given, "[ID]") for field, value in turn.attributes.items()},
    )


def _digest(conversation_id: str, key: bytes) -> str:
    return hmac.digest(key, b"conversation " + conversation_id.encode(errors="replace"), "sha256").hex()[:32]
