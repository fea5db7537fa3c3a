"""Both GPU engines beside batched fp16 `transformers` on the same card, and their agreement with the CPU.

It needs a GPU, the `gpu` and `train` extras, and no data but the project's own conversations.
"""

import random
import sys
import time
from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np
import rich
import torch
import transformers
from rich.table import Table

from benchmarks.peers import TUNED
from tonewire.models import Labeller
from tonewire.models.batching import by_length, pad
from tonewire.models.bundle import TOKENIZER, load_bundle
from tonewire.models.label import Label
from tonewire.models.labeller import SERVED, in_batches
from tonewire.models.reader import Reader, Reading
from tonewire.transcripts import Turn, read_turns

CONVERSATIONS = Path("training/starter/conversations")
TURNS, COMPARED, TRIES = 20_480, 4096, 3
MIN_TIMES_PEER, MIN_AGREEMENT = 2, 0.97
_PEER_TOKEN_BUDGETS = (4096, 16_384, 65_536)


def sample_turns() -> list[Turn]:
    """Whole conversations, less any text that came before."""
    turns = (turn for path in sorted(CONVERSATIONS.glob("*.jsonl")) for turn in read_turns(path))
    scripts = [list(script) for _, script in groupby(turns, key=lambda turn: turn.conversation_id)]
    random.Random(0).shuffle(scripts)
    return list({turn.text: turn for script in scripts for turn in script}.values())[:TURNS]


def rate(work: Callable[..., object], *arguments: object) -> float:
    """Turns a second, at the best try."""
    seconds = []
    for _ in range(TRIES):
        start = time.perf_counter()
        work(*arguments)
        seconds.append(time.perf_counter() - start)
    return TURNS / min(seconds)


def peer_rates(turns: Sequence[Turn]) -> tuple[float, float]:
    """From token ids and from text, sorted by length, at its best batch size. Its tokenizer uses every core."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(TUNED)
    model = transformers.AutoModel.from_pretrained(TUNED, dtype=torch.float16, add_pooling_layer=False).cuda().eval()

    def tokenize() -> list[list[int]]:
        return tokenizer([turn.text for turn in turns], truncation=True, return_attention_mask=False)["input_ids"]

    @torch.inference_mode()
    def encode(pieces: Sequence[Sequence[int]], budget: int) -> None:
        for indices, width in by_length(pieces, budget, 8):
            ids, mask = (torch.from_numpy(array).cuda() for array in pad([pieces[i] for i in indices], width))
            states = model(input_ids=ids, attention_mask=mask).last_hidden_state
            ((states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)).cpu()

    from_ids, budget = max((rate(encode, tokenize(), budget), budget) for budget in _PEER_TOKEN_BUDGETS)
    return from_ids, rate(lambda: encode(tokenize(), budget))


def our_rates(labeller: Labeller, turns: Sequence[Turn]) -> tuple[float, float, float]:
    """From token ids, from text, and the whole labeller with redaction, context and topics."""

    about = labeller.description
    reading = load_bundle().content[TOKENIZER].decode(), about.words, about.languages, about.piece_tokens
    readers = [Reader(*reading) for _ in range(2 * TRIES + 1)]  # Each run starts with no word remembered.

    def read() -> list[Reading]:
        labeller.reader = readers.pop()
        return list(filter(None, map(labeller.reader.read, turns)))

    def encode(readings: Sequence[Reading]) -> None:
        sides = np.array([reading.side for reading in readings for _ in reading.pieces])
        labeller.runtime.encode([piece for reading in readings for piece in reading.pieces], sides, SERVED)

    def label() -> None:
        labeller.reader = readers.pop()
        labels(labeller, list(in_batches(turns)))

    return rate(encode, read()), rate(lambda: encode(read())), rate(label)


def labels(labeller: Labeller, batches: Sequence[Sequence[Turn]]) -> list[Label]:
    return [result.label for results in labeller.stream_batches(batches) for result in results if result]


def agreement(labeller: Labeller, turns: Sequence[Turn], on_cpu: Sequence[Label]) -> tuple[float, float, float, int]:
    """The shares with the CPU's sentiment and intent, the mean gap in `p_negative`, and labels moved by batching."""
    ours = labels(labeller, [turns])
    rebatched = labels(labeller, [turns[start : start + 37] for start in range(0, len(turns), 37)])
    pairs = [(a, b) for a, b in zip(ours, on_cpu, strict=True) if b.sentiment]
    columns = [(a.sentiment == b.sentiment, a.intent == b.intent, abs(a.p_negative - b.p_negative)) for a, b in pairs]
    return *np.mean(columns, axis=0), sum(a != b for a, b in zip(ours, rebatched, strict=True))


def main() -> bool:
    if not torch.cuda.is_available():
        sys.exit("this benchmark needs a GPU")
    turns = sample_turns()
    peer, on_cpu, met = peer_rates(turns), labels(Labeller(device="cpu"), [turns[:COMPARED]]), True
    headings = "engine", "from ids", "× peer", "from text", "× peer", "whole", "sentiment", "intent", "gap", "moved"
    table = Table(*headings, title=f"turns a second on {torch.cuda.get_device_name()}, and agreement", box=None)
    table.add_row("transformers", f"{peer[0]:,.0f}", "", f"{peer[1]:,.0f}")
    for device, name in (("cuda", "cuda"), ("torch", "cuda, with torch")):
        labeller = Labeller(device=device)
        from_ids, from_text, whole = our_rates(labeller, turns)
        sentiment, intent, gap, moved = agreement(labeller, turns[:COMPARED], on_cpu)
        speeds = f"{from_ids:,.0f}", f"{from_ids / peer[0]:.1f}", f"{from_text:,.0f}", f"{from_text / peer[1]:.1f}"
        shares = f"{sentiment:.1%}", f"{intent:.1%}", f"{gap:.4f}"
        table.add_row(labeller.device, *speeds, f"{whole:,.0f}", *shares, str(moved))
        fast = min(from_ids / peer[0], from_text / peer[1]) >= MIN_TIMES_PEER
        met = met and labeller.device == name and fast and min(sentiment, intent) >= MIN_AGREEMENT and not moved
    rich.print(table)
    print(f"{'met' if met else 'MISSED'}: {MIN_TIMES_PEER} times the peer, the CPU's labels, none moved by batching")
    return met


if __name__ == "__main__":
    sys.exit(not main())
