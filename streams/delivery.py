"""The order of steps that keeps the delivery promise. docs/delivery.md numbers them alike."""

import asyncio
import logging
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from tonewire.analytics.database import StoreUnavailable
from tonewire.analytics.store import Delivered, Skipped, Store
from tonewire.models.conversation import Conversation
from tonewire.models.label import Labelled
from tonewire.models.labeller import Labeller, in_batches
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
        self._assignment = 0
        # One thread: with a pool, each would grow a malloc arena of its own to a batch's size.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="delivery")

    def reassigned(self) -> None:
        """Another worker may have had any partition meanwhile, so what is in memory must be checked before use."""
        self._assignment += 1

    async def process(self, records: Sequence[Record]) -> tuple[list[Delivered], list[Skipped]]:
        """Steps 2 to 5, for records that rise in offset within each partition. On return they may be acknowledged."""
        assignment = self._assignment
        arrivals, skipped = await self._until_done(lambda: decode(records, self._decoder))
        # 2. Catch up.
        states = await self._until_done(lambda: self._conversations.catch_up(arrivals, assignment))
        # 3. Redact and label, leaving the kept state as it is.
        results, moved = await self._until_done(lambda: self._label(arrivals, states))
        turns = [Delivered(a.place, a.received, each) for a, each in zip(arrivals, results, strict=True) if each]
        accounted = {row.place for row in turns} | {row.place for row in skipped}
        for arrival in arrivals:
            if arrival.place not in accounted:
                accounted.add(arrival.place)
                skipped.append(Skipped(arrival.place, arrival.received, "duplicate", "a resend of a stored turn"))
        # 4. A row for every record.
        await self._until_done(lambda: self._store.write(turns, skipped))
        # 5. Any earlier, a redelivery would skip unwritten turns.
        self._conversations.keep(states | moved, arrivals, assignment)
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
