"""`tonewire label`"""

import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Annotated

import msgspec
import typer

from tonewire.analytics.settings import RetentionSettings, StoreSettings
from tonewire.app.inputs import Inputs
from tonewire.app.terminal import say
from tonewire.models.label import Labelled
from tonewire.models.labeller import BATCH_TURNS, Labeller, in_batches
from tonewire.models.pacing import as_they_come
from tonewire.models.settings import ModelSettings
from tonewire.transcripts.order import in_input_order
from tonewire.transcripts.settings import ReadSettings
from tonewire.transcripts.turn import Turn

Files = Annotated[
    list[str] | None,
    typer.Argument(
        help="JSON Lines, JSON, CSV, TSV, xlsx or Parquet; a folder or glob. None, or -, is standard input."
    ),
]
_LEFT_OUT = {"duplicate": "already stored", "erased": "erased", "expired": "past the retention"}


def open_labeller(settings: ModelSettings, reading: ReadSettings, key: bytes = b"") -> Labeller:
    return Labeller(
        settings.folder(), device=settings.device, threads=settings.threads, key=key, redactor=reading.redactor()
    )


def label(
    reading: ReadSettings,
    models: ModelSettings,
    storing: StoreSettings,
    keeping: RetentionSettings,
    files: Files = None,
    store: Annotated[bool, typer.Option("--store", help="Fill ClickHouse for the dashboard, and print none.")] = False,
) -> None:
    """Print each turn with its labels, as JSON Lines. Needs no services."""
    inputs = Inputs(files or [], reading)
    if store:
        _store(inputs, reading, models, storing, keeping)
    else:
        print_in_order(inputs, open_labeller(models, reading), lambda labelled: labelled.label)
    inputs.finish()


def _store(
    inputs: Inputs, reading: ReadSettings, models: ModelSettings, storing: StoreSettings, keeping: RetentionSettings
) -> None:
    from tonewire.analytics.promotions import live_bundle
    from tonewire.analytics.retention import expire, set_retention
    from tonewire.analytics.store import Store
    from tonewire.analytics.summaries import refreshing
    from tonewire.analytics.trial import tried_labeller
    from tonewire.streams.loading import load

    with closing(Store(storing)) as store, refreshing(storing):
        labeller = tried_labeller(live_bundle(store.database, models), models, store.key, reading.redactor())
        set_retention(store.database, keeping)
        outcomes = load(labeller, store, (as_they_come if inputs.live else in_batches)(inputs.addressed(bar=True)))
        if keeping.retention_days:
            expire(store.database)
    others = "".join(f", left out {outcomes[name]:,} {why}" for name, why in _LEFT_OUT.items() if outcomes[name])
    say(f"stored {outcomes['turn']:,} turns in {store.database.name}{others}; see them with `tonewire dashboard`")


def print_in_order(
    inputs: Inputs, labeller: Labeller, added: Callable[[Labelled], msgspec.Struct | None], at_once: int = BATCH_TURNS
) -> None:
    """A line for each turn that `added` has fields for."""
    numbers: deque[int] = deque()
    resends = 0

    def turns() -> Iterator[Turn]:
        for each in inputs.numbered(bar=not sys.stdout.isatty()):
            numbers.append(each.number)
            yield each.row.turn

    def lines() -> Iterator[list[tuple[int, bytes]]]:
        nonlocal resends
        for results in labeller.stream_batches((as_they_come if inputs.live else in_batches)(turns())):
            resends += sum(labelled is None for labelled in results)
            for start in range(0, len(results), at_once):
                some = results[start : start + at_once]
                yield [(numbers.popleft(), _line(each.turn, added(each)) if each else b"") for each in some]

    for run in in_input_order(lines()):
        sys.stdout.buffer.write(run)
        sys.stdout.buffer.flush()
    if resends:
        say(f"left out {resends:,} resent: same conversation, message id or time, role and words as an earlier turn")


def _line(turn: Turn, added: msgspec.Struct | None) -> bytes:
    if added is None:
        return b""
    fields: dict[str, object] = msgspec.to_builtins(turn)
    return msgspec.json.encode(fields | msgspec.structs.asdict(added)) + b"\n"
