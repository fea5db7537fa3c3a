"""Moving a running worker to the live bundle, and telling others what it serves."""

import gc
import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from tonewire.analytics.background import repeating
from tonewire.analytics.bundles import add_bundle
from tonewire.analytics.database import Database
from tonewire.analytics.following import CHECK_SECONDS, Follower
from tonewire.analytics.promotions import promote_bundle, read_promotions, unpromoted_bundle
from tonewire.analytics.settings import StoreSettings
from tonewire.analytics.store import Store
from tonewire.analytics.trial import tried_labeller
from tonewire.models.labeller import Labeller
from tonewire.models.settings import ModelSettings
from tonewire.streams.delivery import Delivery
from tonewire.transcripts.settings import ReadSettings

_REPORT_SECONDS = 30


def live_labeller(store: Store, models: ModelSettings, reading: ReadSettings) -> Follower[Labeller]:
    """Where nothing was promoted yet, the bundle of the settings is, so that every other process agrees on it."""
    database = store.database
    if models.bundle and not read_promotions(database):
        add_bundle(database, first := unpromoted_bundle(database, models))
        promote_bundle(database, first.id, models, replacing=first.id, reason="a worker's bundle setting")
    load = partial(tried_labeller, settings=models, key=store.key, redactor=reading.redactor())
    return Follower(database, models, read_promotions(database), load)


@contextmanager
def swapping(delivery: Delivery, live: Follower[Labeller], storing: StoreSettings) -> Iterator[None]:
    """Loads on a thread of its own. The delivery changes over between two batches."""
    name = f"{socket.gethostname()}:{os.getpid()}"
    told, due, ended = (delivery.bundle, ""), 0.0, False

    def check(database: Database) -> float:
        nonlocal told, due
        if not ended:
            live.check(database)
            delivery.swap(live.loaded)
            delivery.health.bundle_fault = bool(live.fault)
        if delivery.bundle != told[0]:
            _free_old_models()
        if (state := ("" if ended else delivery.bundle, live.fault)) != told or time.monotonic() >= due:
            database.insert("worker_rows", [{"worker": name, "bundle": state[0], "fault": state[1]}])
            told, due = state, time.monotonic() + _REPORT_SECONDS
        return CHECK_SECONDS

    with repeating(storing, check, at_end=True):
        try:
            yield
        finally:
            ended = True


def _free_old_models() -> None:
    """They hold cycles, and the worker has frozen the collector's view of whatever is old."""
    gc.unfreeze()
    gc.collect()
    gc.freeze()
