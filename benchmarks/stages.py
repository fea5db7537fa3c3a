"""Where the labeller's time goes, and how far its encoder is from the machine's int8 limit."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any
from unittest.mock import patch

import rich
from rich.table import Table

from benchmarks.peers import int8_limit
from tonewire.models import Labeller
from tonewire.models.bundle import ENCODER, load_bundle
from tonewire.models.encoder_graph import read_encoder
from tonewire.models.engines.graph import Graph
from tonewire.models.reader import CUSTOMER, Reader
from tonewire.transcripts import Turn
from tonewire.transcripts.entry import redacted

_GRAPHS = {"states": "encoder", "intent": "intents", "faq": "FAQ", "sentiment": "context and topics"}
"""By their first output. The others make the turns' vectors."""


def show_stages(turns: Sequence[Turn], bundle: Path) -> None:
    seconds: Counter[str] = Counter()

    def timed(work: Callable[..., Any], stage: Callable[[Any], str]) -> Callable[..., Any]:
        def timing(first: object, *rest: object) -> Any:
            start = time.process_time()
            result = work(first, *rest)
            seconds[stage(first)] += time.process_time() - start
            return result

        return timing

    labeller = Labeller(bundle, device="cpu", redactor=timed(redacted, lambda _: "redaction"))
    with ExitStack() as stack:
        running = timed(Graph.run, lambda graph: _GRAPHS.get(next(iter(graph.outputs)), "turns' vectors"))
        stack.enter_context(patch.object(Graph, "run", running))
        stack.enter_context(patch.object(Reader, "read", timed(Reader.read, lambda _: "tokens, words, language")))
        start = time.process_time()
        list(labeller.stream(turns))
        seconds["the rest"] = time.process_time() - start - seconds.total()
    table = Table("the labeller's stage", "µs a turn", "share", box=None)
    for stage, spent in seconds.most_common():
        table.add_row(stage, f"{spent / len(turns) * 1e6:.0f}", f"{spent / seconds.total():.0%}")
    rich.print(table)
    weights = read_encoder(load_bundle(bundle).content[ENCODER])[1]
    products = sum(array.size for name, array in weights.items() if array.ndim == 2 and name != "positions")
    readings = filter(None, map(labeller.reader.read, turns))
    tokens = sum(len(piece) for reading in readings if reading.side == CUSTOMER for piece in reading.pieces)
    rate, limit = 2 * products * tokens / seconds["encoder"], int8_limit()
    print(f"the encoder does {rate / 1e9:.0f} int8 GOP/s, {rate / limit:.0%} of one large product's {limit / 1e9:.0f}")
