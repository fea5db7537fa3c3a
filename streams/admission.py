"""Which turns may be stored, and under which name."""

from collections.abc import Iterable

from msgspec.structs import replace

from tonewire.analytics.store import Skipped, Standing
from tonewire.streams.records import Arrival
from tonewire.transcripts.addressing import conversation_key, renamed, stored_id
from tonewire.transcripts.entry import stand_in


def admit(arrivals: Iterable[Arrival], standing: Standing, key: bytes) -> tuple[list[Arrival], list[Skipped]]:
    """Those to label, and a row for each of the others."""
    admitted, refused = [], []
    for arrival in arrivals:
        turn, time = arrival.turn, arrival.turn.time or arrival.received
        if standing.erased and conversation_key(arrival.conversation_id, key) in standing.erased:
            refused.append(Skipped(arrival.place, arrival.received, "erased", ""))
            continue
        if (name := stored_id(arrival.conversation_id, key)) != arrival.conversation_id:
            arrival = replace(arrival, conversation_id=name, turn=renamed(turn, name))
        if standing.horizon is None or time.timestamp() >= standing.horizon:
            admitted.append(arrival)
            continue
        refused.append(Skipped(arrival.place, arrival.received, "expired", ""))
        if question := stand_in(name, turn.text, f"{turn.message_id or time}"):  # Its answer may not have expired.
            admitted.append(replace(arrival, turn=replace(question, time=time)))
    return admitted, refused
