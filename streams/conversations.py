"""The conversations that a worker has in memory, and catching them up from their stored turns."""

import time
from collections import OrderedDict
from collections.abc import Callable, Mapping, Sequence
from itertools import groupby

import msgspec
from msgspec.structs import replace

from tonewire.analytics.store import Store
from tonewire.models.batching import by_size
from tonewire.models.conversation import Conversation
from tonewire.models.labeller import BATCH_CHARACTERS, BATCH_TURNS, Labeller
from tonewire.streams.records import Arrival
from tonewire.transcripts.entry import ID_BYTES, Entry

_NAMES_AT_ONCE = 512
"""Bounds how much history is in memory after a restart."""
_NAME_BYTES_AT_ONCE = 48_000
"""With quotes and escapes, under the 128 KiB that a ClickHouse server allows for a query's parameter."""


class _Held(msgspec.Struct, frozen=True, gc=False):
    state: Conversation
    assignment: int
    partition: int
    offset: int
    """Of the conversation's last record."""
    kept_at: float


class OpenConversations:
    """ClickHouse is the state's only durable home, so dropping any of this costs time and never a label."""

    def __init__(
        self, labeller: Labeller, store: Store, limit: int, idle_seconds: float, on_work: Callable[[], None]
    ) -> None:
        """`on_work` is called now and again during a long catch-up."""
        self._labeller, self._store, self._on_work = labeller, store, on_work
        self._limit, self._idle_seconds = limit, idle_seconds
        self._held: OrderedDict[str, _Held] = OrderedDict()

    def __len__(self) -> int:
        return len(self._held)

    def catch_up(self, arrivals: Sequence[Arrival], assignment: int) -> dict[str, Conversation]:
        """Each conversation as it stood just before these records. Blocks, and may raise `StoreUnavailable`."""
        states: dict[str, Conversation] = {}
        behind: set[str] = set()
        first_offsets: dict[tuple[str, int], int] = {}
        for arrival in arrivals:
            name, place = arrival.conversation_id, arrival.place
            first_offsets.setdefault((place.source, place.partition), place.offset)
            held = self._held.get(name)
            if (
                held
                and (held.assignment, held.partition) == (assignment, place.partition)
                and held.offset < place.offset
            ):
                states[name] = held.state
            else:
                behind.add(name)

        for names in by_size(behind, lambda name: len(name.encode()) + 4, _NAMES_AT_ONCE, _NAME_BYTES_AT_ONCE):
            states |= self._rebuild(names, first_offsets)
        return states

    def _rebuild(self, names: Sequence[str], first_offsets: Mapping[tuple[str, int], int]) -> dict[str, Conversation]:
        states = dict.fromkeys(names, Conversation())
        missed: list[Entry] = []
        due: dict[str, int] = {}
        for name, rows in groupby(self._store.history(names), key=lambda row: row.conversation_id):
            # Rows from this batch on are left out, so a redelivered record is simply labelled and written again.
            kept = [r for r in rows if r.offset < first_offsets.get((r.source, r.partition), r.offset + 1)]
            earlier, due[name] = [row.entry() for row in kept], kept[-1].position + 1 if kept else 0
            if (held := self._held.get(name)) and b"".join(entry.id for entry in earlier).startswith(held.state.seen):
                states[name] = held.state
            missed += earlier[states[name].turns :]
        for entries in by_size(missed, lambda entry: len(entry.turn.text), BATCH_TURNS, BATCH_CHARACTERS):
            states |= self._labeller.advance(entries, states)[1]
            self._on_work()
        for name, state in states.items():
            # Expired turns keep their positions, or the next turn would be sorted before stored ones.
            if (expired := due.get(name, 0) - state.turns) > 0:
                states[name] = replace(state, seen=state.seen + bytes(ID_BYTES * expired))
        return states

    def keep(self, states: Mapping[str, Conversation], arrivals: Sequence[Arrival], assignment: int) -> None:
        now = time.monotonic()
        for name, place in {arrival.conversation_id: arrival.place for arrival in arrivals}.items():
            self._held[name] = _Held(states[name], assignment, place.partition, place.offset, now)
            self._held.move_to_end(name)
        self.evict()

    def evict(self) -> None:
        """Drops those that are idle or over the limit, the longest silent first."""
        oldest = time.monotonic() - self._idle_seconds
        while self._held and (len(self._held) > self._limit or next(iter(self._held.values())).kept_at < oldest):
            self._held.popitem(last=False)
