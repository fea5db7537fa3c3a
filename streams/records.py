"""From Kafka's records to turns, rejections and events."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

import msgspec
from msgspec.structs import replace

from tonewire.analytics.store import Place, Skipped
from tonewire.streams.tidy import tidy_turn
from tonewire.transcripts.decode import Decoder, Part
from tonewire.transcripts.errors import InvalidTurn
from tonewire.transcripts.limits import MAX_RECORD_BYTES, MAX_RECORD_TURNS
from tonewire.transcripts.order import Mark, in_order, mark_of
from tonewire.transcripts.remains import remains
from tonewire.transcripts.times import LATEST, plausible
from tonewire.transcripts.turn import Turn
from tonewire.transcripts.values import parse_json

_LATEST_SECOND = LATEST.timestamp()
_MAX_COPIED_BYTES = 4 * MAX_RECORD_BYTES


class Record(msgspec.Struct, frozen=True, gc=False):
    place: Place
    timestamp: float
    key: bytes | None
    value: bytes | None

    def __repr__(self) -> str:
        return f"Record({self.place})"


class Arrival(msgspec.Struct, frozen=True):
    place: Place
    received: datetime
    conversation_id: str
    turn: Turn


def decode(records: Iterable[Record], decoder: Decoder) -> tuple[list[Arrival], list[Skipped]]:
    """A record gives any number of turns, and at most one skipped row: for its first bad turn, or for having none."""
    arrivals, skipped = [], []
    for record in records:
        received = datetime.fromtimestamp(min(max(record.timestamp, 0), _LATEST_SECOND), UTC)
        try:
            if turn := tidy_turn(_value(record), received, decoder.mapping):
                arrivals.append(_arrival(turn, record.place, received, ""))
                continue
            parts = _parts(record, received, decoder)
        except InvalidTurn as error:
            parts = [error]
        errors = []
        for number, part in _in_order(parts):
            try:
                if isinstance(part, InvalidTurn):
                    raise part
                arrivals.append(_arrival(part.turn, record.place, received, f"#{number}" if len(parts) > 1 else ""))
            except InvalidTurn as error:
                errors.append(error.at(f"turn {number}") if len(parts) > 1 else error)
                if error.stand_in and error.conversation_id:
                    arrivals.append(Arrival(record.place, received, error.conversation_id, error.stand_in))
        if errors:
            more = f" (and {len(errors) - 1:,} more turns)" if len(errors) > 1 else ""
            skipped.append(Skipped(record.place, received, errors[0].reason, f"{errors[0]}{more}"))
        elif not parts:
            skipped.append(Skipped(record.place, received, "event", "the record holds no turn"))
    return arrivals, skipped


def _value(record: Record) -> bytes:
    if not record.key:
        raise InvalidTurn("no_key", "the record has no key; key it by conversation id, so that its turns stay in order")
    if len(value := record.value or b"") > MAX_RECORD_BYTES:
        raise InvalidTurn("too_large", f"the record is over the limit of {MAX_RECORD_BYTES:,} bytes")
    return value


def _content(value: bytes) -> object:
    """An `InvalidTurn` if it is no JSON."""
    try:
        return parse_json(value.decode().removeprefix("\ufeff"))
    except (InvalidTurn, UnicodeDecodeError) as error:
        broken = error if isinstance(error, InvalidTurn) else InvalidTurn("not_json", "not UTF-8")
        broken.remains = remains(value.decode(errors="replace"))
        return broken


def _parts(record: Record, received: datetime, decoder: Decoder) -> list[Part | InvalidTurn]:
    origin = {"@key": (record.key or b"").decode(errors="backslashreplace")}
    parts: list[Part | InvalidTurn] = []
    copied = 0
    for part in decoder.parts(_content(_value(record)), received, origin):
        parts.append(part)
        if len(parts) > MAX_RECORD_TURNS:
            raise InvalidTurn("too_large", f"the record is over the limit of {MAX_RECORD_TURNS:,} turns")
        # Each turn gets a copy of its conversation's attributes.
        copied += (
            len(msgspec.json.encode(part.turn.attributes)) if isinstance(part, Part) and part.turn.attributes else 0
        )
        if copied > _MAX_COPIED_BYTES:
            raise InvalidTurn("too_large", f"its turns' attributes are over the limit of {_MAX_COPIED_BYTES:,} bytes")
    return parts


def _in_order(parts: Sequence[Part | InvalidTurn]) -> list[tuple[int, Part | InvalidTurn]]:
    """With their numbers in the record. Each conversation is sorted as it would be in a file."""
    numbered = list(enumerate(parts, start=1))
    if len(parts) < 2:
        return numbered
    conversations: dict[str | None, list[Mark]] = {}
    for number, part in numbered:
        if isinstance(part, Part):
            conversations.setdefault(part.turn.conversation_id, []).append(mark_of(part, number))
        elif part.stand_in:  # It stays after the turn that it is listed after.
            mark = mark_of(Part(part.stand_in, {}, None, False), number)
            conversations.setdefault(part.conversation_id, []).append(mark)
    bad = [each for each in numbered if isinstance(each[1], InvalidTurn) and not each[1].stand_in]
    return bad + [numbered[mark.number - 1] for marks in conversations.values() for mark in in_order(marks)]


def _arrival(turn: Turn, place: Place, received: datetime, suffix: str) -> Arrival:
    if (conversation_id := turn.conversation_id) is None:
        raise InvalidTurn("missing_field", "no `conversation_id`; use --map conversation_id=NAME, or =@key")
    if turn.time is None:
        plausible(received, received)
        if turn.message_id is None:
            # Its timestamp would not do: a producer can send "hello?" twice within a millisecond.
            turn = replace(turn, message_id=f"{place.source}/{place.partition}/{place.offset}{suffix}")
    return Arrival(place, received, conversation_id, turn)
