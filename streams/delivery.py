"""The order of steps that keeps the delivery promise. docs/delivery.md numbers them alike."""

import asyncio
import logging
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import TypeVar

from tonewire.analytics.database import StoreUnavailable
from tonewire.analytics.store import Delivered, Skipped, Store, is_turn
from tonewire.models.conversation import Conversation
from tonewire.models.label import Labelled
from tonewire.models.labeller import Labeller, in_batches
from tonewire.streams.admission import admit
from tonewire.streams.conversations import OpenConversations
from tonewire.streams.records import Arrival, Record, decode
from tonewire.transcripts.decode import Decoder
from tonewire.transcripts.settings import DEFAULT_READING, ReadSettings

log = logging.getLogger(__name__)

Result = TypeVar("Result")
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.25, 10.0


class Delivery:
    def __init__(
        self, labeller: Labeller, store: Store, open_conversations: int, reading: ReadSettings = DEFAULT_READING
    ) -> None:
        self._labeller, self._store, self._decoder = labeller, store, Decoder(reading)
        self._conversations = OpenConversations(labeller, store, open_conversations)
        self._assignment = self._loaded = 0
        # One thread: with a pool, each would grow a malloc arena of its own to a batch's size.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="delivery")

    def reassigned(self) -> None:
        """Another worker may have had any partition meanwhile, so what is in memory must be checked before use."""
        self._assignment += 1

    async def process(self, records: Sequence[Record]) -> tuple[list[Delivered], list[Skipped]]:
        """Steps 2 to 5, for records that rise in offset within each partition. On return they may be acknowledged."""
        return await self.deliver(*await self._until_done(lambda: decode(records, self._decoder)))

    async def deliver(self, arrivals: list[Arrival], skipped: list[Skipped]) -> tuple[list[Delivered], list[Skipped]]:
        """The same, for turns that are already read."""
        # 2. Leave out what is erased or expired, and catch up.
        standing = await self._until_done(lambda: self._store.standing({each.conversation_id for each in arrivals}))
        if standing.loaded != self._loaded:  # A file's load may have added to any conversation.
            self._loaded = standing.loaded
            self.reassigned()
        assignment = self._assignment
        admitted, refused = await self._until_done(lambda: admit(arrivals, standing, self._store.key))
        states = await self._until_done(lambda: self._conversations.catch_up(admitted, assignment))
        # 3. Redact and label, leaving the kept state as it is.
        results, moved = await self._until_done(lambda: self._label(admitted, states))
        rows = [Delivered(a.place, a.received, each) for a, each in zip(admitted, results, strict=True) if each]
        turns = list(filter(is_turn, rows))
        accounted = {row.place for row in turns} | {row.place for row in skipped}
        resent = (Skipped(each.place, each.received, "duplicate", "a resend of a stored turn") for each in admitted)
        for row in chain(refused, resent):
            if row.place not in accounted:
                accounted.add(row.place)
                skipped.append(row)
        # 4. A row for every record.
        await self._until_done(lambda: self._store.write(rows, skipped))
        # 5. Any earlier, a redelivery would skip unwritten turns.
        self._conversations.keep(states | moved, admitted, assignment)
        return turns, skipped

    def _label(
        self, arrivals: Sequence[Arrival], states: Mapping[str, Conversation]
    ) -> tuple[list[Labelled | None], dict[str, Conversation]]:
        """In several batches if the records hold many turns each."""
        results: list[Labelled | None] = []
        moved: dict[str, Conversation] = {}
        for turns in in_batches(arrival.turn for arrival in arrivals):
            labelled, updated = self._labeller.label(turns, {**states, **moved})
            results += labelled
            moved |= updated
        return results, moved

    def close(self) -> None:
        """Waits for the step under way, so that the store can be closed after it."""
        self._thread.shutdown()

    async def _until_done(self, step: Callable[[], Result]) -> Result:
        """Runs it off the event loop, again and again while ClickHouse is unavailable."""
        pause = _FIRST_PAUSE_SECONDS
        while True:
            try:
                return await asyncio.get_running_loop().run_in_executor(self._thread, step)
            except StoreUnavailable as error:
                log.warning("%s; trying again in %.2g s", error, pause)
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE_SECONDS)
