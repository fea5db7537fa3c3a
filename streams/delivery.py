"""The order of steps that keeps the delivery promise. docs/delivery.md numbers them alike.

While one batch is labelled, the next may be looked up and the last inserted. None overtakes another.
"""

import asyncio
import logging
import math
import time
from collections import deque
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import asynccontextmanager
from itertools import chain
from typing import NamedTuple

from tonewire.analytics.store import Delivered, Lost, Skipped, Store, Stored, is_turn
from tonewire.models.conversation import Conversation
from tonewire.models.label import Labelled
from tonewire.models.labeller import Labeller, in_batches
from tonewire.streams.admission import admit
from tonewire.streams.conversations import OpenConversations
from tonewire.streams.health import Health
from tonewire.streams.records import Arrival, Record, decode
from tonewire.streams.steps import Steps
from tonewire.transcripts.decode import Decoder
from tonewire.transcripts.entry import turn_id
from tonewire.transcripts.settings import DEFAULT_READING, ReadSettings

log = logging.getLogger(__name__)


Outcome = tuple[list[Delivered], list[Skipped]]


class _LookedUp(NamedTuple):
    admitted: list[Arrival]
    refused: list[Skipped]
    new: set[str]
    """The conversations that begin with this batch."""
    loaded: int
    seconds: float


class Delivery:
    def __init__(
        self,
        labeller: Labeller,
        store: Store,
        open_conversations: int,
        reading: ReadSettings = DEFAULT_READING,
        idle_seconds: float = math.inf,
    ) -> None:
        self._labeller, self._store, self._decoder = labeller, store, Decoder(reading)
        self._next = labeller
        self.health = Health()
        self.conversations = OpenConversations(labeller, store, open_conversations, idle_seconds, self.health.working)
        self._assignment = self._loaded = 0
        self._steps, self._labelling = Steps(self.health), asyncio.Lock()
        self._insert: asyncio.Task[None] | None = None
        self._failure: Exception | None = None
        self._last_batches: deque[set[str]] = deque(maxlen=2)
        self._seconds_a_turn = 0.0

    @property
    def bundle(self) -> str:
        return self._labeller.bundle

    def swap(self, labeller: Labeller) -> None:
        """From any thread. A batch that is under way ends with the labeller that it began with."""
        self._next = labeller

    def reassigned(self) -> None:
        """Another worker may have had any partition meanwhile, so what is in memory must be checked before use."""
        self._assignment += 1

    async def process(self, records: Sequence[Record], make_way: Callable[[], None] = lambda: None) -> Outcome:
        """Steps 2 to 4, for records that rise in offset within each partition. On return they may be acknowledged.

        The next batch may start once `make_way` has been called.
        """
        return await self.deliver(*await self._steps.run(lambda: decode(records, self._decoder), "reads"), make_way)

    async def deliver(
        self, arrivals: list[Arrival], skipped: list[Skipped], make_way: Callable[[], None] = lambda: None
    ) -> Outcome:
        """The same, for turns that are already read."""
        unwritten = set[str]().union(*self._last_batches)  # ClickHouse may lack some turns of these conversations.
        # 2. Leave out what is erased or expired, and find the new conversations.
        found = await self._steps.run(lambda: self._look_up(arrivals, unwritten), "reads")
        async with self._in_turn():
            self._last_batches.append({each.conversation_id for each in found.admitted})
            # In time for the next batch's look-up. Any sooner, it would wait here and miss what came meanwhile.
            asyncio.get_running_loop().call_later(self._seconds_a_turn * len(found.admitted) - found.seconds, make_way)
            # 3. Catch up, redact and label, and keep the new state.
            rows = await self._advance(found, unwritten)
            turns = list(filter(is_turn, rows))
            skipped = _accounted(found.admitted, turns, skipped, found.refused)
            # 4. A row for every record, once the turns that these labels rest on have theirs.
            await self._inserted()
            insert = asyncio.create_task(self._steps.run(lambda: self._store.write(rows, skipped), "writes"))
            self._insert = insert
        make_way()
        await insert
        return turns, skipped

    async def rest(self) -> None:
        """Now and again. On a quiet topic, this is also what frees memory and notices an outage."""
        async with self._in_turn():
            self._change_over()
            self.conversations.evict()
            inserting = self._insert and not self._insert.done()
            saving = self.conversations.saving(but=self._last_batches[-1] if inserting else set())
        await self._steps.run(saving, "snapshots")

    async def report(self, lost: Lost) -> int:
        """Stores what is news in it, and returns how many offsets that is."""
        async with self._in_turn():
            await self._inserted()
        lost = await self._steps.run(lambda: self._store.unaccounted(lost))
        if (count := lost.last_offset - lost.first_offset + 1) > 0:
            await self._steps.run(lambda: self._store.write_lost(lost))
            log.error(
                "Kafka deleted offsets %d to %d of partition %d before any worker read them; "
                "send those turns again, and raise the topic's retention",
                *(lost.first_offset, lost.last_offset, lost.partition),
            )
        return max(count, 0)

    @asynccontextmanager
    async def _in_turn(self) -> AsyncIterator[None]:
        """After a failure nothing gets a turn, since it would be labelled and stored without the failed batch."""
        async with self._labelling:
            if self._failure:
                raise self._failure
            try:
                yield
            except Exception as error:
                self._failure = error
                raise

    def _look_up(self, arrivals: Sequence[Arrival], unwritten: set[str]) -> _LookedUp:
        start, standing = time.monotonic(), self._store.standing({each.conversation_id for each in arrivals})
        admitted, refused = admit(arrivals, standing, self._store.key)
        new = self.conversations.new_among({each.conversation_id for each in admitted} - unwritten)
        return _LookedUp(admitted, refused, new, standing.loaded, time.monotonic() - start)

    async def _advance(self, found: _LookedUp, unwritten: set[str]) -> list[Delivered]:
        self._change_over()
        if found.loaded != self._loaded:  # A file's load may have added to any conversation.
            self._loaded = found.loaded
            self.reassigned()
        admitted, assignment, start = found.admitted, self._assignment, time.monotonic()
        behind = self.conversations.behind(admitted, assignment) - found.new
        if behind & unwritten:
            await self._inserted()
        states, ahead = await self._steps.run(lambda: self.conversations.catch_up(admitted, behind))
        due = [each for each in admitted if not self._is_stored_elsewhere(each, ahead)] if ahead else admitted
        results, moved = await self._steps.run(lambda: self._label(due, states))
        self.conversations.keep(states | moved, admitted, ahead.values(), assignment)
        self._seconds_a_turn = (time.monotonic() - start) / max(len(admitted), 1)
        return [Delivered(a.place, a.received, each) for a, each in zip(due, results, strict=True) if each]

    async def _inserted(self) -> None:
        """Waits for the last insert, and raises what it raised."""
        if self._insert:
            await self._insert

    def _change_over(self) -> None:
        if (labeller := self._next) is not self._labeller:
            self._labeller = labeller
            self.conversations.use(labeller)

    def _is_stored_elsewhere(self, arrival: Arrival, ahead: Mapping[str, Stored]) -> bool:
        """When offsets were skipped and are read late, a turn's resend may have been stored first."""
        row = ahead.get(turn_id(arrival.turn, self._store.key).hex())
        return row is not None and row.place != arrival.place

    def _label(
        self, arrivals: Sequence[Arrival], states: Mapping[str, Conversation]
    ) -> tuple[list[Labelled | None], dict[str, Conversation]]:
        """In several batches if the records hold many turns each."""
        results: list[Labelled | None] = []
        moved: dict[str, Conversation] = {}
        for turns in in_batches(arrival.turn for arrival in arrivals):
            labelled, updated = self._labeller.label(turns, {**states, **moved} if moved else states)
            self.health.working()
            results += labelled
            moved |= updated
        return results, moved

    def close(self) -> None:
        """Waits for the steps under way, so that the store can be closed after them."""
        self._steps.close()


def _accounted(
    admitted: Sequence[Arrival], turns: Sequence[Delivered], skipped: Sequence[Skipped], refused: Sequence[Skipped]
) -> list[Skipped]:
    """`skipped`, and one row for each other record that gave no turn."""
    rows, accounted = list(skipped), {row.place for row in turns} | {row.place for row in skipped}
    unstored = (each for each in admitted if each.place not in accounted)
    resent = (Skipped(each.place, each.received, "duplicate", "a resend of a stored turn") for each in unstored)
    for row in chain(refused, resent):
        if row.place not in accounted:
            accounted.add(row.place)
            rows.append(row)
    return rows
