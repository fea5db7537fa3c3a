"""The conversations that a worker has in memory, and catching them up from their stored turns."""

import time
from collections import Counter, OrderedDict
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from importlib.metadata import version
from typing import NamedTuple

import cramjam
import msgspec
from msgspec.structs import replace

from tonewire.analytics.store import Snapshot, Store, Stored
from tonewire.models.batching import by_size
from tonewire.models.conversation import Conversation
from tonewire.models.labeller import BATCH_CHARACTERS, BATCH_TURNS, Labeller
from tonewire.streams.records import Arrival
from tonewire.transcripts.entry import ID_BYTES

_NAMES_AT_ONCE = 512
"""Bounds how much history is in memory after a restart."""
_NAME_BYTES_AT_ONCE = 48_000
"""With quotes and escapes, under the 128 KiB that a ClickHouse server allows for a query's parameter."""
_TURNS_BETWEEN_SNAPSHOTS = 4
_SNAPSHOTS_AT_ONCE, _SNAPSHOT_BYTES_AT_ONCE = 400, 2**20
"""Bound what snapshots cost under load. The rest wait, and at worst a catch-up encodes more."""

_VERSION = version("tonewire")
_decode = msgspec.msgpack.Decoder(Conversation).decode


class _Held(msgspec.Struct, frozen=True, gc=False):
    state: bytes
    assignment: int
    partition: int
    offset: int
    """Of the conversation's last record, or of its last stored turn if that is further on."""
    kept_at: float


class CaughtUp(NamedTuple):
    states: dict[str, Conversation]
    """Each conversation as it stood just before the batch."""
    ahead: dict[str, Stored]
    """By id, their turns that are stored at the batch's own offsets or past them."""


class OpenConversations:
    """The stored turns are the state's only true home, so dropping any of this costs time and never a label.

    `on_work` is called now and again during a long catch-up.
    """

    def __init__(
        self, labeller: Labeller, store: Store, limit: int, idle_seconds: float, on_work: Callable[[], None]
    ) -> None:
        self._labeller, self._store, self._on_work = labeller, store, on_work
        self._limit, self._idle_seconds = limit, idle_seconds
        self._held: OrderedDict[str, _Held] = OrderedDict()
        self._unsaved: dict[str, None] = {}

    def __len__(self) -> int:
        return len(self._held)

    def use(self, labeller: Labeller) -> None:
        """State means nothing to another bundle, so each conversation is rebuilt when it goes on."""
        self._labeller = labeller
        self._held.clear()
        self._unsaved.clear()

    def behind(self, arrivals: Iterable[Arrival], assignment: int) -> set[str]:
        """The conversations for which ClickHouse may have turns that memory has not."""
        names = set()
        for arrival in arrivals:
            held, place = self._held.get(arrival.conversation_id), arrival.place
            same_reader = held and (held.assignment, held.partition) == (assignment, place.partition)
            if not (held and same_reader and held.offset < place.offset):
                names.add(arrival.conversation_id)
        return names

    def catch_up(self, arrivals: Sequence[Arrival], behind: Set[str]) -> CaughtUp:
        """Blocks, and may raise `StoreUnavailable`."""
        firsts = {each.place.partition: each.place for each in reversed(arrivals)}
        current = {arrival.conversation_id for arrival in arrivals} - behind
        states = {name: _unpacked(self._held[name].state) for name in current}
        ahead: dict[str, Stored] = {}
        for names in by_size(behind, lambda name: len(name.encode()) + 4, _NAMES_AT_ONCE, _NAME_BYTES_AT_ONCE):
            earlier: dict[str, list[Stored]] = {}
            for row in self._store.history(names):
                # Rows from this batch on are no context, so a redelivered record is simply labelled and written again.
                if row.partition not in firsts or row.precedes(firsts[row.partition]):
                    earlier.setdefault(row.conversation_id, []).append(row)
                else:
                    ahead[row.turn_id] = row
            states |= dict.fromkeys(names, Conversation()) | self._rebuild(earlier)
        return CaughtUp(states, ahead)

    def keep(
        self, states: Mapping[str, Conversation], arrivals: Sequence[Arrival], ahead: Iterable[Stored], assignment: int
    ) -> None:
        now, added = time.monotonic(), Counter(arrival.conversation_id for arrival in arrivals)
        places = {arrival.conversation_id: arrival.place for arrival in arrivals}
        for row in ahead:  # Until the records have passed it, each batch must ask again what is stored.
            if row.partition == (place := places[row.conversation_id]).partition and row.offset > place.offset:
                places[row.conversation_id] = row.place
        for name, place in places.items():
            self._held[name] = _Held(_packed(states[name]), assignment, place.partition, place.offset, now)
            self._held.move_to_end(name)
            if states[name].turns % _TURNS_BETWEEN_SNAPSHOTS < added[name]:
                self._unsaved.pop(name, None)
                self._unsaved[name] = None
        self.evict()

    def evict(self) -> None:
        """Drops those that are idle or over the limit, the longest silent first."""
        oldest = time.monotonic() - self._idle_seconds
        while self._held and (len(self._held) > self._limit or next(iter(self._held.values())).kept_at < oldest):
            self._unsaved.pop(self._held.popitem(last=False)[0], None)

    def saving(self, but: Set[str]) -> Callable[[], None]:
        """The step that writes some of the snapshots now due, the latest first. It may run beside any other."""
        due = ((name, self._held[name].state) for name in reversed(self._unsaved) if name not in but)
        lot = next(by_size(due, lambda each: len(each[1]), _SNAPSHOTS_AT_ONCE, _SNAPSHOT_BYTES_AT_ONCE), [])
        for name, _ in lot:
            del self._unsaved[name]
        maker = self._maker
        return lambda: self._store.write_snapshots(
            [Snapshot(n, _unpacked(state).turns, state) for n, state in lot], maker
        )

    @property
    def _maker(self) -> str:
        return f"{self._labeller.bundle}/{_VERSION}"

    def _rebuild(self, earlier: Mapping[str, Sequence[Stored]]) -> dict[str, Conversation]:
        states = self._head_starts(earlier)
        missed = [row.entry() for name, own in earlier.items() for row in own[states[name].turns :]]
        for entries in by_size(missed, lambda entry: len(entry.turn.text), BATCH_TURNS, BATCH_CHARACTERS):
            states |= self._labeller.rebuild(entries, states)
            self._on_work()
        for name, own in earlier.items():
            # Expired turns keep their positions, or the next turn would be sorted before stored ones.
            if (expired := own[-1].position + 1 - states[name].turns) > 0:
                states[name] = replace(states[name], seen=states[name].seen + bytes(ID_BYTES * expired))
        return states

    def _head_starts(self, earlier: Mapping[str, Sequence[Stored]]) -> dict[str, Conversation]:
        """The furthest state, from memory or a snapshot, whose turns are exactly the first of these."""
        starts = dict.fromkeys(earlier, Conversation())

        def consider(name: str, state: Conversation) -> None:
            ids = "".join(row.turn_id for row in earlier[name][: state.turns])
            if state.turns > starts[name].turns and ids == state.seen.hex():
                starts[name] = state

        for name in filter(self._held.__contains__, earlier):
            consider(name, _unpacked(self._held[name].state))
        if far := [name for name, own in earlier.items() if len(own) - starts[name].turns >= _TURNS_BETWEEN_SNAPSHOTS]:
            for snapshot in self._store.snapshots(far, self._maker):
                consider(snapshot.conversation_id, _unpacked(snapshot.state))
        return starts


def _packed(state: Conversation) -> bytes:
    """The bags of words are mostly zeros."""
    return bytes(cramjam.lz4.compress_block(msgspec.msgpack.encode(state)))


def _unpacked(state: bytes) -> Conversation:
    return _decode(cramjam.lz4.decompress_block(state))
