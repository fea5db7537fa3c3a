"""From one JSON object, on the wire or on a line of a file, to a turn."""

from datetime import datetime, tzinfo
from typing import Annotated, cast

import msgspec

from tonewire.transcripts.errors import InvalidTurn
from tonewire.transcripts.times import read_time
from tonewire.transcripts.turn import Role, Turn

MAX_RECORD_BYTES = 1_000_000
"""Just under Kafka's default limit, so that whatever a file may hold can also be sent."""

Fields = dict[str, object]
_Name = Annotated[str, msgspec.Meta(max_length=1024)] | int | None
_NAMES = {name.replace("_", ""): name for name in Turn.__struct_fields__}
_decode_json = msgspec.json.Decoder().decode


class _Given(msgspec.Struct, frozen=True):
    """A turn's fields as producers write them."""

    conversation_id: _Name = None
    role: str | None = None
    text: str | int | None = None
    message_id: _Name = None
    time: str | float | None = None
    timestamp: str | float | None = None
    agent_id: _Name = None
    queue: _Name = None
    channel: _Name = None
    language: _Name = None
    attributes: Fields | None = None


def decode_fields(record: bytes) -> Fields:
    """The object's fields under our spelling of their names. Raises `InvalidTurn`."""
    if len(record) > MAX_RECORD_BYTES:
        raise InvalidTurn("too_large", f"the record is over the limit of {MAX_RECORD_BYTES:,} bytes")
    try:
        value = _decode_json(record)
    except UnicodeDecodeError:
        raise InvalidTurn("not_json", "not UTF-8; save it as UTF-8") from None
    except (msgspec.DecodeError, RecursionError) as error:
        raise InvalidTurn("not_json", f"not one JSON object in UTF-8 ({error})") from None
    if not isinstance(value, dict):
        raise InvalidTurn("not_json", "not a JSON object; write one object for each turn")
    # A name that is spelled our way wins over its other spellings.
    return {_our_spelling(name): field for name, field in value.items()} | value


def to_turn(fields: Fields, zone: tzinfo | None, received: datetime) -> Turn:
    """Without a conversation id the turn stands alone, and is a customer's unless it says otherwise."""
    try:
        given = msgspec.convert(fields, _Given)
    except msgspec.ValidationError as error:
        raise InvalidTurn("invalid_field", str(error).replace("`$.", "`")) from None
    conversation_id = _name(given.conversation_id)
    if given.text is None:
        raise InvalidTurn("missing_field", "no `text` field")
    if given.role is None and (conversation_id is not None or "speaker" in fields):
        raise InvalidTurn("missing_field", "no `role` field")
    time = given.timestamp if given.time in (None, "") else given.time
    return Turn(
        conversation_id=conversation_id,
        role="customer" if given.role is None else cast(Role, given.role.strip().lower()),
        text=str(given.text),
        message_id=_name(given.message_id),
        time=None if time is None or time == "" else read_time(time, zone, received),
        agent_id=_name(given.agent_id),
        queue=_name(given.queue),
        channel=_name(given.channel),
        language=_name(given.language),
        attributes={name: _attribute(value) for name, value in (given.attributes or {}).items()},
    )


def _our_spelling(name: str) -> str:
    """`Conversation ID` and `conversationId` are `conversation_id`."""
    bare = name.lower().replace("_", "").replace("-", "").replace(" ", "")
    return _NAMES.get(bare, bare)


def _name(value: str | int | None) -> str | None:
    return None if value is None else str(value).strip() or None


def _attribute(value: object) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()
