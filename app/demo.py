"""`tonewire demo`"""

import tempfile
from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import typer

from tonewire.analytics.settings import StoreSettings
from tonewire.app.inputs import Inputs
from tonewire.app.label import open_labeller
from tonewire.app.services import stop_on_signal
from tonewire.app.terminal import say
from tonewire.models.settings import ModelSettings
from tonewire.streams.settings import WorkerSettings
from tonewire.transcripts.files import read_turns
from tonewire.transcripts.settings import ReadSettings

SAMPLE = Path(__file__).with_name("demo.jsonl")


def demo(
    reading: ReadSettings,
    models: ModelSettings,
    file: Annotated[str | None, typer.Argument(help="Your own JSON Lines. Unset, sample conversations.")] = None,
    seconds: Annotated[float | None, typer.Option(min=0, help="Stop after this much traffic.")] = None,
    rate: Annotated[float, typer.Option(min=0.01, help="Turns a second.")] = 4,
) -> None:
    """Watch the real worker label conversations, on an embedded broker and database that vanish afterwards."""
    import uvloop

    from tonewire.analytics.store import Store
    from tonewire.analytics.summary import summarise
    from tonewire.app.demo_screen import Screen
    from tonewire.streams.delivery import Delivery
    from tonewire.streams.embedded_broker import embedded_broker
    from tonewire.streams.producer import Producer, addressed
    from tonewire.streams.traffic import Traffic, endless
    from tonewire.streams.worker import Worker

    inputs = Inputs([file or str(SAMPLE)], reading)
    turns = addressed(inputs.turns(file, bar=False)) if file else endless(list(read_turns(SAMPLE)))
    if file and not Path(file).is_file():
        turns = iter(list(turns))  # Waiting on a quiet pipe later would block the worker.
    working, screen = WorkerSettings(), Screen()
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="tonewire-demo-"))
        store = stack.enter_context(closing(Store(StoreSettings(data_dir=folder))))
        labeller = open_labeller(models, reading, store.key)
        delivery = stack.enter_context(closing(Delivery(labeller, store, working.open_conversations)))
        kafka = stack.enter_context(embedded_broker())
        traffic = Traffic(stack.enter_context(Producer(kafka)), rate)
        say(f'query it while it runs: tonewire query --data-dir {folder} "SELECT * FROM conversations"')
        say("starting the worker; Ctrl-C ends the demo")

        async def run() -> None:
            worker = Worker(delivery, kafka, working, listeners=[screen.show, traffic.count])
            await traffic.feed(worker, turns, seconds, stop_on_signal())

        uvloop.run(run())
        screen.summarise(*summarise(store.database))
    inputs.finish()
