"""The order of steps that keeps the delivery promise. docs/delivery.md numbers them alike."""

import asyncio
import logging
import math
from collections.abc import Callable, Mapping, Sequence
from itertools import chain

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
        self._inserting: set[str] = set()
        """The conversations whose state in memory is ahead of ClickHouse."""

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

        The next batch may start once `make_way` has been called, and is labelled while this one is inserted.
        """
        return await self.deliver(*await self._steps.run(lambda: decode(records, self._decoder)), make_way)

    async def deliver(
        self, arrivals: list[Arrival], skipped: list[Skipped], make_way: Callable[[], None] = lambda: None
    ) -> Outcome:
        """The same, for turns that are already read."""
        async with self._labelling:
            self._change_over()
            # 2. Leave out what is erased or expired, and catch up.
            standing = await self._steps.run(lambda: self._store.standing({each.conversation_id for each in arrivals}))
            if standing.loaded != self._loaded:  # A file's load may have added to any conversation.
                self._loaded = standing.loaded
                self.reassigned()
            assignment = self._assignment
            admitted, refused = await self._steps.run(lambda: admit(arrivals, standing, self._store.key))
            if (behind := self.conversations.behind(admitted, assignment)) & self._inserting:
                await self._inserted()
            states, ahead = await self._steps.run(lambda: self.conversations.catch_up(admitted, behind))
            new = [each for each in admitted if not self._is_stored_elsewhere(each, ahead)] if ahead else admitted
            # 3. Redact and label, leaving the kept state as it is.
            results, moved = await self._steps.run(lambda: self._label(new, states))
            rows = [Delivered(a.place, a.received, each) for a, each in zip(new, results, strict=True) if each]
            turns = list(filter(is_turn, rows))
            skipped = _accounted(admitted, turns, skipped, refused)
            # 4. Once the turns that these labels rest on are stored, keep the state and insert a row for every record.
            await self._inserted()
            self.conversations.keep(states | moved, admitted, ahead.values(), assignment)
            self._inserting = set(states)
            self._insert = insert = asyncio.create_task(self._write(rows, skipped))
        make_way()
        await insert
        return turns, skipped

    async def rest(self) -> None:
        """Now and again. On a quiet topic, this is also what frees memory and notices an outage."""
        async with self._labelling:
            self._change_over()
            self.conversations.evict()
            saving = self.conversations.saving(but=self._inserting)
        await self._steps.run(saving, "snapshots")

    async def report(self, lost: Lost) -> int:
        """Stores what is news in it, and returns how many offsets that is."""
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

    async def _write(self, rows: Sequence[Delivered], skipped: Sequence[Skipped]) -> None:
        await self._steps.run(lambda: self._store.write(rows, skipped), "inserts")
        self._inserting = set()

    async def _inserted(self) -> None:
        """Waits for the last insert. One that failed for good raises here ever after, so nothing is stored past it."""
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
