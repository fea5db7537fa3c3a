"""The commands that talk to Kafka or ClickHouse. Each imports its clients itself, to keep the others quick to start."""

import asyncio
import signal
import sys
from contextlib import closing
from typing import Annotated

import typer

from tonewire.analytics.settings import StoreSettings
from tonewire.app.label import open_labeller
from tonewire.app.terminal import printable, start_logging
from tonewire.models.settings import ModelSettings
from tonewire.streams.settings import KafkaSettings, WorkerSettings
from tonewire.transcripts.settings import ReadSettings


def worker(
    kafka: KafkaSettings, working: WorkerSettings, storing: StoreSettings, models: ModelSettings, reading: ReadSettings
) -> None:
    """Label the Kafka topic into ClickHouse, until stopped. Creates the topic and tables if they are missing."""
    import uvloop

    from tonewire.analytics.store import Store
    from tonewire.streams.delivery import Delivery
    from tonewire.streams.topics import current_source
    from tonewire.streams.worker import Worker

    start_logging(timestamps=True)
    reading.zone()
    current_source(kafka)  # A wrong address is better found before any table is made.

    async def run(delivery: Delivery) -> None:
        await Worker(delivery, kafka, working).run(stop_on_signal())

    with closing(Store(storing)) as store:
        labeller = open_labeller(models, reading, store.key)
        with closing(Delivery(labeller, store, working.open_conversations, reading)) as delivery:
            uvloop.run(run(delivery))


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


def stop_on_signal() -> asyncio.Event:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    return stop
