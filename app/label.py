"""`tonewire label`"""

import os
import sys
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from tonewire.app.inputs import Inputs
from tonewire.app.terminal import say
from tonewire.models.label import Labelled
from tonewire.models.labeller import Labeller, in_batches
from tonewire.models.pacing import as_they_come
from tonewire.models.settings import ModelSettings
from tonewire.transcripts.files import STDIN
from tonewire.transcripts.settings import ReadSettings

Files = Annotated[list[str] | None, typer.Argument(help="JSON Lines, plain or gzipped. None, or -, is standard input.")]


def open_labeller(settings: ModelSettings, reading: ReadSettings, key: bytes = b"") -> Labeller:
    bundle = os.path.expanduser(settings.bundle) if settings.bundle else None
    return Labeller(bundle, device=settings.device, threads=settings.threads, key=key, redactor=reading.redactor())


def label(reading: ReadSettings, models: ModelSettings, files: Files = None) -> None:
    """Print each turn with its labels, as JSON Lines. Needs no services."""
    inputs = Inputs(files or [], reading)
    labeller = open_labeller(models, reading)
    batches = (
        batch
        for path in inputs.paths
        for batch in (in_batches if path != STDIN and Path(path).is_file() else as_they_come)(
            inputs.turns(path, bar=not sys.stdout.isatty())
        )
    )
    encoder = msgspec.json.Encoder()
    resends = 0
    for results in labeller.stream_batches(batches):
        lines = [_line(labelled) for labelled in results if labelled]
        resends += len(results) - len(lines)
        sys.stdout.buffer.write(encoder.encode_lines(lines))
        sys.stdout.buffer.flush()
    if resends:
        say(f"left out {resends:,} resent: same conversation, message id or time, role and words as an earlier turn")
    inputs.finish()


def _line(labelled: Labelled) -> dict[str, object]:
    fields: dict[str, object] = msgspec.to_builtins(labelled.turn)
    return fields | msgspec.structs.asdict(labelled.label)
