"""`tonewire label`"""

import os
import sys
from collections import deque
from collections.abc import Iterator
from typing import Annotated

import msgspec
import typer

from tonewire.app.inputs import Inputs
from tonewire.app.terminal import say
from tonewire.models.label import Labelled
from tonewire.models.labeller import Labeller, in_batches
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


def open_labeller(settings: ModelSettings, reading: ReadSettings, key: bytes = b"") -> Labeller:
    bundle = os.path.expanduser(settings.bundle) if settings.bundle else None
    return Labeller(bundle, device=settings.device, threads=settings.threads, key=key, redactor=reading.redactor())


def label(reading: ReadSettings, models: ModelSettings, files: Files = None) -> None:
    """Print each turn with its labels, as JSON Lines. Needs no services."""
    inputs = Inputs(files or [], reading)
    labeller = open_labeller(models, reading)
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
            yield [(numbers.popleft(), _line(labelled) if labelled else b"") for labelled in results]

    for run in in_input_order(lines()):
        sys.stdout.buffer.write(run)
        sys.stdout.buffer.flush()
    if resends:
        say(f"left out {resends:,} resent: same conversation, message id or time, role and words as an earlier turn")
    inputs.finish()


def _line(labelled: Labelled) -> bytes:
    fields: dict[str, object] = msgspec.to_builtins(labelled.turn)
    return msgspec.json.encode(fields | msgspec.structs.asdict(labelled.label)) + b"\n"
