"""The commands that talk to Kafka or ClickHouse. Each imports its clients itself, to keep the others quick to start."""

import logging
import sys
from contextlib import ExitStack, closing
from functools import partial
from typing import Annotated

import typer
from msgspec.structs import replace

from tonewire.analytics.dashboard.settings import DashboardSettings
from tonewire.analytics.settings import RetentionSettings, StoreSettings
from tonewire.app.assist import Assisting
from tonewire.app.signals import stop_on_signal, wait_for_signal
from tonewire.app.terminal import printable, start_logging
from tonewire.models.replies.settings import ReplySettings
from tonewire.models.settings import ModelSettings
from tonewire.streams.settings import AssistSettings, KafkaSettings
from tonewire.streams.worker_settings import WorkerSettings
from tonewire.transcripts.settings import ReadSettings

log = logging.getLogger(__name__)


def worker(
    kafka: KafkaSettings,
    working: WorkerSettings,
    storing: StoreSettings,
    keeping: RetentionSettings,
    models: ModelSettings,
    reading: ReadSettings,
    showing: DashboardSettings,
    replying: ReplySettings,
    drafting: AssistSettings,
) -> None:
    """Label the Kafka topic into ClickHouse, until stopped.

    With ClickHouse embedded, also serve the dashboard. With --knowledge, also run `assist`, at a lower priority.
    """
    import uvloop

    from tonewire.analytics.dashboard.server import AddressTaken, serve_dashboard
    from tonewire.analytics.erasure import sweeping
    from tonewire.analytics.retention import expiring, set_retention
    from tonewire.analytics.store import Store
    from tonewire.analytics.summaries import refreshing
    from tonewire.streams.delivery import Delivery
    from tonewire.streams.probes import serve_probes
    from tonewire.streams.swap import live_labeller, swapping
    from tonewire.streams.topics import current_source
    from tonewire.streams.worker import Worker

    start_logging(timestamps=True)
    reading.zone()
    current_source(kafka)  # A wrong address is better found before any table is made.

    async def run(running: Worker) -> None:
        await running.run(stop_on_signal())

    with closing(Store(storing)) as store, ExitStack() as stack:
        live = live_labeller(store, models, reading)
        if not storing.clickhouse_url:
            try:
                log.info("dashboard at %s", stack.enter_context(serve_dashboard(showing, storing, lambda: live.loaded)))
            except AddressTaken as error:
                log.warning("%s", error)
        set_retention(store.database, keeping)
        for job in (sweeping(storing), expiring(storing, keeping), refreshing(storing)):
            stack.enter_context(job)
        delivery = Delivery(live.loaded, store, working.open_conversations, reading, working.idle_timeout_s)
        with closing(delivery), swapping(delivery, live, storing):
            running = Worker(delivery, kafka, working)
            with ExitStack() as serving:
                url = serving.enter_context(serve_probes(working, delivery.health, running.metrics.registry))
                log.info("health and metrics at %s", url)
                if replying.knowledge:
                    assisting = Assisting(
                        replying, drafting, kafka, working, storing, models, reading, storing.folder()
                    )
                    running.metrics.registry.register(serving.enter_context(assisting.beside()))
                uvloop.run(run(running))


def dashboard(showing: DashboardSettings, storing: StoreSettings, models: ModelSettings) -> None:
    """Serve the supervisors' pages, until stopped."""
    from tonewire.analytics.dashboard.server import serve_dashboard
    from tonewire.analytics.following import following
    from tonewire.analytics.trial import tried_labeller

    start_logging(timestamps=True)
    load = partial(tried_labeller, settings=replace(models, device="cpu", threads=1))
    with following(storing, models, load) as labeller, serve_dashboard(showing, storing, labeller) as url:
        log.info("dashboard at %s", url)
        wait_for_signal()


def query(
    storing: StoreSettings,
    sql: Annotated[str, typer.Argument(help="For example: SELECT * FROM conversations LIMIT 5")],
    output_format: Annotated[
        str | None, typer.Option("--format", help="A ClickHouse format. Unset: a table on a terminal, else JSON Lines.")
    ] = None,
) -> None:
    """Run a read-only query on the stored labels, also while a worker has them open."""
    from tonewire.analytics.database import Database

    with closing(Database(storing)) as database:
        answer = database.ask(
            sql, output_format or ("PrettyCompactNoEscapes" if sys.stdout.isatty() else "JSONEachRow")
        )
    if sys.stdout.isatty():
        print("\n".join(map(printable, answer.decode(errors="replace").expandtabs().split("\n"))), end="")
    else:
        sys.stdout.buffer.write(answer)
