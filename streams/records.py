"""From Kafka's records to turns and rejections."""

from collections.abc import Iterable
from datetime import UTC, datetime, tzinfo

import msgspec
from msgspec.structs import replace

from tonewire.analytics.store import Place, Skipped
from tonewire.transcripts.decode import decode_fields, to_turn
from tonewire.transcripts.errors import InvalidTurn
from tonewire.transcripts.times import LATEST, plausible
from tonewire.transcripts.turn import Turn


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


def decode(records: Iterable[Record], zone: tzinfo | None) -> tuple[list[Arrival], list[Skipped]]:
    arrivals, rejections = [], []
    for record in records:
        received = datetime.fromtimestamp(min(max(record.timestamp, 0), LATEST.timestamp()), UTC)
        try:
            arrivals.append(_arrival(record, received, zone))
        except InvalidTurn as error:
            rejections.append(Skipped(record.place, received, error.reason, str(error)))
    return arrivals, rejections


def _arrival(record: Record, received: datetime, zone: tzinfo | None) -> Arrival:
    if not record.key:
        raise InvalidTurn("no_key", "the record has no key; key it by conversation id, so that its turns stay in order")
    turn = to_turn(decode_fields(record.value or b""), zone, received)
    if (conversation_id := turn.conversation_id) is None:
        raise InvalidTurn("missing_field", "no `conversation_id` field")
    if turn.time is None:
        plausible(received, received)
        if turn.message_id is None:
            # Its timestamp would not do: a producer can send "hello?" twice within a millisecond.
            place = record.place
            turn = replace(turn, message_id=f"{place.source}/{place.partition}/{place.offset}")
    return Arrival(record.place, received, conversation_id, turn)
