"""The order of steps that keeps the delivery promise. docs/delivery.md numbers them alike."""

import logging
import math
from collections.abc import Mapping, Sequence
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
        self._steps = Steps(self.health)

    @property
    def bundle(self) -> str:
        return self._labeller.bundle

    def swap(self, labeller: Labeller) -> None:
        """From any thread. A batch that is under way ends with the labeller that it began with."""
        self._next = labeller

    def reassigned(self) -> None:
        """Another worker may have had any partition meanwhile, so what is in memory must be checked before use."""
        self._assignment += 1

    async def process(self, records: Sequence[Record]) -> tuple[list[Delivered], list[Skipped]]:
        """Steps 2 to 5, for records that rise in offset within each partition. On return they may be acknowledged."""
        return await self.deliver(*await self._steps.run(lambda: decode(records, self._decoder)))

    async def deliver(self, arrivals: list[Arrival], skipped: list[Skipped]) -> tuple[list[Delivered], list[Skipped]]:
        """The same, for turns that are already read."""
        self._change_over()
        # 2. Leave out what is erased or expired, and catch up.
        standing = await self._steps.run(lambda: self._store.standing({each.conversation_id for each in arrivals}))
        if standing.loaded != self._loaded:  # A file's load may have added to any conversation.
            self._loaded = standing.loaded
            self.reassigned()
        assignment = self._assignment
        admitted, refused = await self._steps.run(lambda: admit(arrivals, standing, self._store.key))
        states, ahead = await self._steps.run(lambda: self.conversations.catch_up(admitted, assignment))
        new = [each for each in admitted if not self._is_stored_elsewhere(each, ahead)] if ahead else admitted
        # 3. Redact and label, leaving the kept state as it is.
        results, moved = await self._steps.run(lambda: self._label(new, states))
        rows = [Delivered(a.place, a.received, each) for a, each in zip(new, results, strict=True) if each]
        turns = list(filter(is_turn, rows))
        skipped = _accounted(admitted, turns, skipped, refused)
        # 4. A row for every record.
        await self._steps.run(lambda: self._store.write(rows, skipped))
        # 5. Any earlier, a redelivery would skip unwritten turns.
        self.conversations.keep(states | moved, admitted, ahead.values(), assignment)
        return turns, skipped

    async def rest(self) -> None:
        """Now and again between batches. On a quiet topic, this is also what frees memory and notices an outage."""
        self._change_over()
        self.conversations.evict()
        await self._steps.run(self.conversations.save)

    async def report(self, lost: Lost) -> int:
        """Stores what is news in it, and returns how many offsets that is."""
        lost = await self._steps.run(lambda: self._store.unaccounted(lost))
        if (count := lost.last_offset - lost.first_offset + 1) > 0:
            await self._steps.run(lambda: self._store.write_lost(lost))
            log.error(
                "Kafka deleted offsets %d to %d of partition %d before any worker read them; "
                "send those turns again, and raise the topic's retention",
                *(lost.first_offset, lost.last_offset, lost.partition),
            )
        return max(count, 0)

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
        """Waits for the step under way, so that the store can be closed after it."""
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
