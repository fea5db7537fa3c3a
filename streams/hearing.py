"""Following conversations as a worker does, but only as far as redaction needs."""

from collections import OrderedDict
from typing import NamedTuple

from tonewire.analytics.drafts import Asked, last_agent
from tonewire.analytics.store import Store
from tonewire.streams.records import Arrival
from tonewire.transcripts.entry import Redactor, turn_id
from tonewire.transcripts.turn import Turn

_HANDLERS = ("agent", "bot")


class _SoFar(NamedTuple):
    seen: bytes = b""
    """The turns' ids, end to end."""
    awaiting: str = ""
    agent_id: str | None = None


class Hearing:
    """A conversation that is not in memory goes on from the turns that the workers have stored."""

    def __init__(self, store: Store, redactor: Redactor, limit: int) -> None:
        self._store, self._redactor, self._limit = store, redactor, limit
        self._held: OrderedDict[str, _SoFar] = OrderedDict()

    def knows(self, arrival: Arrival) -> bool:
        return arrival.conversation_id in self._held

    def forget(self) -> None:
        """For when some records have gone unheard."""
        self._held.clear()

    def catch_up(self, arrival: Arrival) -> None:
        """Blocks, and may raise `StoreUnavailable`."""
        name, place = arrival.conversation_id, arrival.place
        earlier = [row for row in self._store.history([name]) if row.precedes(place)]
        handled = any(row.role in _HANDLERS for row in earlier)
        self._held[name] = _SoFar(
            seen=bytes.fromhex("".join(row.turn_id for row in earlier)),
            awaiting=earlier[-1].awaiting if earlier else "",
            agent_id=last_agent(self._store.database, name, earlier[-1].position) if handled else None,
        )
        if len(self._held) > self._limit:
            self._held.popitem(last=False)

    def hear(self, arrival: Arrival) -> tuple[Turn, Asked] | None:
        """For a conversation that it knows. The redacted turn and its ids, or None for a resend."""
        name, place = arrival.conversation_id, arrival.place
        so_far, identity = self._held[name], turn_id(arrival.turn, self._store.key)
        if identity in so_far.seen:
            return None
        turn, awaiting = self._redactor(arrival.turn, so_far.awaiting)
        agent_id = turn.agent_id if turn.role in _HANDLERS else so_far.agent_id
        self._held[name] = _SoFar(so_far.seen + identity, awaiting, agent_id)
        self._held.move_to_end(name)
        time, agent_id = turn.time or arrival.received, turn.agent_id or agent_id
        return turn, Asked(name, identity.hex(), turn.message_id, time, agent_id, place.partition, place.offset)
