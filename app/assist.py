"""`tonewire assist`, and the same beside a worker."""

import logging
from collections.abc import Callable
from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from tonewire.analytics.settings import StoreSettings
from tonewire.app import logs
from tonewire.app.signals import stop_on_signal
from tonewire.app.terminal import start_logging
from tonewire.models.replies.settings import ReplySettings
from tonewire.models.settings import ModelSettings
from tonewire.streams.settings import AssistSettings, KafkaSettings
from tonewire.streams.worker_settings import WorkerSettings
from tonewire.transcripts.errors import TonewireError
from tonewire.transcripts.settings import ReadSettings

if TYPE_CHECKING:
    from tonewire.streams.beside import Beside

log = logging.getLogger(__name__)


class Assisting(NamedTuple):
    replying: ReplySettings
    drafting: AssistSettings
    kafka: KafkaSettings
    working: WorkerSettings
    storing: StoreSettings
    models: ModelSettings
    reading: ReadSettings
    data_folder: Path

    def serve(self, started: Callable[[], None]) -> None:
        import uvloop

        from tonewire.analytics.following import following
        from tonewire.analytics.store import Store
        from tonewire.analytics.trial import tried_labeller
        from tonewire.models.replies.drafter import Drafter
        from tonewire.streams.assistant import Assistant
        from tonewire.streams.desktops import draft_topic
        from tonewire.streams.probes import serve_probes
        from tonewire.streams.topics import current_source

        current_source(draft_topic(self.kafka, self.drafting))  # Loading can take long.
        drafter = Drafter(self.replying, self.data_folder)
        with ExitStack() as stack:
            store = stack.enter_context(closing(Store(self.storing)))
            load = partial(tried_labeller, settings=replace(self.models, device="cpu", threads=1))
            labeller = stack.enter_context(following(self.storing, self.models, load))
            settings = self.kafka, self.working, self.reading, self.drafting
            assistant = Assistant(lambda turn: drafter.draft(turn, labeller()), store, *settings)
            stack.enter_context(closing(assistant))
            url = stack.enter_context(serve_probes(self.working, assistant.health, assistant.metrics.registry))
            log.info("the assistant's health and metrics at %s", url)

            async def run() -> None:
                stop = stop_on_signal()
                started()
                await assistant.run(stop)

            uvloop.run(run())

    def beside(self, *, quiet: bool = False) -> "Beside":
        """Its probes take the first free port from the default up, or any if the worker's do."""
        from tonewire.streams.beside import Beside

        working = replace(self.working, metrics_port=self.working.metrics_port and WorkerSettings().metrics_port)
        return Beside(self._replace(working=working).serve, partial(_start_log, logs.current(), quiet))


def assist(
    replying: ReplySettings,
    drafting: AssistSettings,
    kafka: KafkaSettings,
    working: WorkerSettings,
    storing: StoreSettings,
    models: ModelSettings,
    reading: ReadSettings,
) -> None:
    """Draft a reply to each customer's turn on the Kafka topic, for agents' desktops, until stopped."""
    start_logging(timestamps=True)
    if not replying.knowledge:
        raise TonewireError("name the folder of your documents with --knowledge")
    Assisting(replying, drafting, kafka, working, storing, models, reading, storing.folder()).serve(lambda: None)


def _start_log(settings: logs.LogSettings, quiet: bool) -> None:
    logs.configure(settings)
    start_logging(timestamps=not quiet)
    if quiet:
        logging.getLogger("tonewire").setLevel(logging.WARNING)
