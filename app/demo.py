"""`tonewire demo`"""

import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec.structs import replace

from tonewire.analytics.dashboard.settings import DashboardSettings
from tonewire.analytics.settings import DATA_DIR, RuleSettings, StoreSettings
from tonewire.app.assist import Assisting
from tonewire.app.inputs import Inputs
from tonewire.app.options import DataDir
from tonewire.app.signals import stop_on_signal
from tonewire.app.terminal import say
from tonewire.models.labeller import Labeller
from tonewire.models.replies.settings import ReplySettings
from tonewire.models.settings import ModelSettings
from tonewire.streams.settings import AssistSettings
from tonewire.streams.worker_settings import WorkerSettings
from tonewire.transcripts.errors import TonewireError
from tonewire.transcripts.files import read_turns
from tonewire.transcripts.settings import ReadSettings
from tonewire.transcripts.turn import Turn

if TYPE_CHECKING:
    from tonewire.analytics.store import Store

SAMPLE = Path(__file__).with_name("demo.jsonl")
_CHECK_SECONDS = 5


def demo(
    reading: ReadSettings,
    models: ModelSettings,
    showing: DashboardSettings,
    replying: ReplySettings,
    file: Annotated[str | None, typer.Argument(help="Your own transcripts. Unset, a sample contact centre.")] = None,
    seconds: Annotated[float | None, typer.Option(min=0, help="Stop after this long. Unset, at Ctrl-C.")] = None,
    speed: Annotated[float, typer.Option(min=0.01, help="How many times faster the samples are played.")] = 1,
    data_dir: DataDir = DATA_DIR,
) -> None:
    """The real worker, dashboard and alerts, on an embedded broker and database that vanish afterwards."""
    import uvloop

    from tonewire.analytics.alerts.evaluator import Evaluator
    from tonewire.analytics.dashboard.server import AddressTaken, serve_dashboard
    from tonewire.analytics.store import Store
    from tonewire.analytics.summaries import refresh, refreshing
    from tonewire.analytics.summary import summarise
    from tonewire.analytics.words import Words
    from tonewire.app.demo_screen import Screen
    from tonewire.streams.delivery import Delivery
    from tonewire.streams.embedded_broker import embedded_broker
    from tonewire.streams.producer import Producer
    from tonewire.streams.swap import live_labeller, swapping
    from tonewire.streams.traffic import Traffic
    from tonewire.streams.worker import Worker

    inputs = Inputs([file or str(SAMPLE)], reading)
    turns: Iterator[tuple[float, Turn]] = iter([])
    if file:
        turns = ((0, turn) for turn in inputs.addressed())
        if (first := next(turns, None)) is None:
            inputs.finish()
            raise TonewireError(f"{file} holds no turns")
        # Waiting on a quiet pipe later would block the worker.
        turns = chain([first], list(turns) if inputs.live else turns)
    working = WorkerSettings(metrics_port=0)
    with ExitStack() as stack:
        storing = StoreSettings(data_dir=stack.enter_context(tempfile.TemporaryDirectory(prefix="tonewire-demo-")))
        store = stack.enter_context(closing(Store(storing)))
        live = live_labeller(store, models, reading)
        if not file:
            turns = _sample_centre(store, live.loaded, speed)
        showing = replace(showing, dashboard_url=None)
        try:
            url = stack.enter_context(serve_dashboard(showing, storing, lambda: live.loaded))
        except AddressTaken:
            url = stack.enter_context(serve_dashboard(replace(showing, dashboard_port=0), storing, lambda: live.loaded))
        say(f'query it while it runs: tonewire query --data-dir {storing.data_dir} "SELECT * FROM conversations"')
        screen = Screen(f"{url}/?range=all" if file else url, samples=not file)

        def stored() -> None:
            refresh(store.database)
            screen.loaded()

        def words() -> Words:
            return Words(live.loaded.description.words)

        with ExitStack() as running:
            running.enter_context(screen.showing())
            running.enter_context(refreshing(storing))
            if not file:
                evaluator = Evaluator(RuleSettings(), _CHECK_SECONDS, lambda: True, [screen.receiver], words, url)
                running.enter_context(evaluator.running(storing))
            delivery = running.enter_context(closing(Delivery(live.loaded, store, working.open_conversations)))
            running.enter_context(swapping(delivery, live, storing))
            kafka = running.enter_context(embedded_broker())
            if replying.knowledge:
                drafting = AssistSettings(draft_max_age_s=0) if file else AssistSettings()  # A file's turns are old.
                masks, readers = ReadSettings(mask=reading.mask), StoreSettings(data_dir=data_dir).folder()
                assisting = Assisting(replying, drafting, kafka, working, storing, models, masks, readers)
                running.enter_context(assisting.beside(quiet=True))
            traffic = Traffic(running.enter_context(Producer(kafka)), turns, stored)

            async def run() -> None:
                worker = Worker(delivery, kafka, working, listeners=[screen.show, traffic.count])
                await traffic.feed(worker, seconds, stop_on_signal())

            uvloop.run(run())
        if file and traffic.cut_short:
            say(f"stopped before the end of {file}")
        screen.summarise(*summarise(store.database))
    inputs.finish()


def _sample_centre(store: "Store", labeller: Labeller, speed: float) -> Iterator[tuple[float, Turn]]:
    """Stores its past, and returns its live turns."""
    from tonewire.analytics.sample_history import spread
    from tonewire.streams.sample_centre import HISTORY_DAYS, PAUSE_SECONDS, SampleCentre

    say(f"labelling the sample conversations, and spreading copies of them over the past {HISTORY_DAYS} days")
    turns = list(read_turns(SAMPLE))
    labelled = list(labeller.stream(turns))
    centre = SampleCentre(turns, labelled)
    spread(store, labelled, centre.past(time.time()), PAUSE_SECONDS)
    return centre.live(speed)
