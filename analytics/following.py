"""Keeping a running process on the live bundle."""

import gc
import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import Generic, TypeVar

from tonewire.analytics.background import repeating
from tonewire.analytics.bundles import fetch_bundle
from tonewire.analytics.database import Database, NoDatabase
from tonewire.analytics.promotions import Promotion, lineage, read_promotions, setting_left_behind, unpromoted_bundle
from tonewire.analytics.settings import StoreSettings
from tonewire.models.bundle import Bundle
from tonewire.models.settings import ModelSettings
from tonewire.transcripts.errors import TonewireError

log = logging.getLogger(__name__)

Loaded = TypeVar("Loaded")

CHECK_SECONDS = 2
_LONGEST_PAUSE_SECONDS = 60
_NO_DATABASE_SECONDS = 10


class Follower(Generic[Loaded]):
    """`loaded` is what `load` made of the live bundle. While that fails, it stays as it was, and `fault` says why.

    If it fails from the start, the bundle that a rollback would lead to stands in.
    """

    def __init__(
        self, database: Database, models: ModelSettings, history: Sequence[Promotion], load: Callable[[Bundle], Loaded]
    ) -> None:
        self._load = load
        self.fault = ""
        self._failed, self._pause, self._retry_at = 0, 0.0, 0.0
        if warning := setting_left_behind(database, models, history):
            log.warning("%s", warning)
        failures = []
        for name in lineage(history):
            try:
                self._take(fetch_bundle(database, name))
                return
            except TonewireError as error:  # The first check tries the live one again, and raises the alarm.
                failures.append(error)
        if failures:
            raise failures[0]
        self._take(unpromoted_bundle(database, models))

    def check(self, database: Database) -> None:
        """Blocks while a bundle loads."""
        history = read_promotions(database)
        if not history or (live := history[-1]).bundle == self.bundle:
            self.fault = ""
        elif live.number != self._failed or time.monotonic() >= self._retry_at:
            try:
                self._take(fetch_bundle(database, live.bundle))
            except TonewireError as error:
                self.fault = f"cannot take up {live.bundle}, so {self.bundle} goes on serving: {error}"
                self._pause = min(2 * self._pause, _LONGEST_PAUSE_SECONDS) if live.number == self._failed else 1
                self._failed, self._retry_at = live.number, time.monotonic() + self._pause
                log.error("%s", self.fault)
            else:
                self.fault = ""
                log.info("took up bundle %s, which %s made live", live.bundle, live.author)

    def _take(self, bundle: Bundle) -> None:
        self.loaded, self.bundle = self._load(bundle), bundle.id


@contextmanager
def following(
    storing: StoreSettings, models: ModelSettings, load: Callable[[Bundle], Loaded]
) -> Iterator[Callable[[], Loaded]]:
    """For a process that only reads. ClickHouse need not be up yet."""

    def check(database: Database) -> float:
        with suppress(NoDatabase):
            if not storing.is_unmade():
                before = follower.bundle
                follower.check(database)
                if follower.bundle != before:
                    gc.collect()  # Old models hold cycles, and a quiet process seldom collects.
                return CHECK_SECONDS
        return _NO_DATABASE_SECONDS

    with closing(Database(storing)) as database:
        history: list[Promotion] = []
        with suppress(TonewireError):  # The checks say why, and catch up.
            history = [] if storing.is_unmade() else read_promotions(database)
        follower = Follower(database, models, history, load)
        with repeating(storing, check):
            yield lambda: follower.loaded
