"""Storing turns without Kafka, by the worker's own steps."""

import asyncio
import uuid
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import closing
from datetime import UTC, datetime
from itertools import count

from tonewire.analytics.erasure import sweep
from tonewire.analytics.marks import read_marks, set_mark
from tonewire.analytics.store import Place, Store
from tonewire.analytics.summaries import refresh
from tonewire.models.labeller import Labeller
from tonewire.streams.delivery import Delivery
from tonewire.streams.records import Arrival
from tonewire.streams.worker_settings import WorkerSettings
from tonewire.transcripts.turn import Turn


def load(labeller: Labeller, store: Store, batches: Iterable[Sequence[Turn]]) -> Counter[str]:
    """Takes `addressed` turns, and counts their outcomes. Each load is a source, and each turn a record of it."""
    source, offsets, database = f"label/{uuid.uuid4().hex}", count(), store.database
    outcomes: Counter[str] = Counter()
    with closing(Delivery(labeller, store, WorkerSettings().open_conversations)) as delivery:
        for turns in batches:
            now = datetime.now(UTC)
            arrivals = [Arrival(Place(source, 0, next(offsets)), now, t.conversation_id or "", t) for t in turns]
            stored, skipped = asyncio.run(delivery.deliver(arrivals, []))
            outcomes.update(["turn"] * len(stored) + [row.reason for row in skipped])
            if stored:
                set_mark(database, "loaded", read_marks(database)["now"])
    refresh(database)
    sweep(database)
    return outcomes
