"""Turns per CPU-second of the whole worker, from Apache Kafka to embedded ClickHouse, beside its peers.

It serves the starter with a FAQ of 50 entries on top, so that every task is on.
"""

import random
import resource
import tempfile
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import msgspec
import psutil
import rich
from rich.table import Table

from benchmarks.ablation import read, run
from benchmarks.faq import with_faq
from benchmarks.peers import stock_peer, tuned_peer, turns_per_cpu_second
from benchmarks.sets import find_sets
from benchmarks.stages import show_stages
from tests.rig.broker import apache_kafka, wait_until
from tests.rig.command import json_lines, tonewire
from tests.rig.pipeline import Pipeline
from tonewire.models import Labeller
from tonewire.training.judging import judge
from tonewire.training.scores import score
from tonewire.transcripts import Turn, read_turns

MIN_TIMES_TUNED, MAX_MEMORY_MB, MAX_COLD_SECONDS = 3, 1000, 2
STOCK_SAMPLE, TUNED_SAMPLE = 200, 2000
KOREAN = sorted(Path("training/starter/conversations").glob("ko-[0-9].jsonl"))


def turn_sets(data: Path) -> dict[str, list[Turn]]:
    files = find_sets(data) | {"maia": [data / f"maia/{split}.jsonl.gz" for split in ("train", "dev")], "ko": KOREAN}
    whole = {name: [turn for path in paths for turn in read_turns(path)] for name, paths in files.items()}
    return {name: _without_repeats(turns) for name, turns in whole.items()} | {"star, repeats": whole["star"]}


def _without_repeats(turns: Sequence[Turn]) -> list[Turn]:
    first: dict[str, Turn] = {}
    return [turn for turn in turns if first.setdefault(turn.text, turn) is turn]


def time_worker(broker: str, file: Path, bundle: Path, turns: int) -> tuple[float, float]:
    """Turns per CPU-second, from getting its partitions to committing the last offset, and its peak megabytes."""
    with closing(Pipeline(broker, file.parent, device="cpu", bundle=bundle.absolute())) as pipeline:
        pipeline.send(file)
        with pipeline.lag() as lag:
            process = psutil.Process(pipeline.start_worker().pid)
            before, peaks = sum(process.cpu_times()[:2]), []

            def drained() -> bool:
                peaks.append(process.memory_info().rss)
                return not lag()

            wait_until(drained, "the worker to finish", seconds=1800)
            spent = sum(process.cpu_times()[:2]) - before
        assert pipeline.query("SELECT count() AS n FROM records") == [{"n": turns}]
    return turns / spent, max(peaks) / 1e6


def label_seconds(file: Path, bundle: Path) -> tuple[float, float]:
    """Of CPU and of the clock, for the whole command."""
    start, before = time.perf_counter(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    assert json_lines(tonewire("label", file, device="cpu", bundle=bundle.absolute()))
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, time.perf_counter() - start


def time_api(turns: Sequence[Turn], bundle: Path) -> float:
    labeller, start = Labeller(bundle, device="cpu"), time.process_time()
    return sum(1 for _ in labeller.stream(turns)) / (time.process_time() - start)


def accuracy(data: Path, name: str, bundle: Path) -> str:
    """Sentiment macro-F1, for the sets that have labels from people."""
    if not name.startswith("maia"):
        return ""
    scores = score(judge(Labeller(bundle, device="cpu"), read(data, name, "train") + read(data, name, "dev")))
    return f"{scores.sentiment.macro_f1.value:.3f}"


def write(path: Path, turns: Sequence[Turn]) -> Path:
    path.parent.mkdir()
    path.write_bytes(msgspec.json.Encoder().encode_lines(turns))
    return path


def main(data: Path) -> bool:
    headings = "set", "turns", "customers", "F1", "worker", "label", "API", "stock", "tuned", "× stock", "× tuned", "MB"
    table = Table(*headings, title="turns per CPU-second, the worker against each peer, and its memory", box=None)
    bundle, sets, ratios, memories, slower = with_faq(data, "with"), turn_sets(data), [], [], []
    with tempfile.TemporaryDirectory() as scratch, apache_kafka(Path(scratch)) as broker:
        stock, tuned = stock_peer(), tuned_peer(Path(scratch))
        one = write(Path(scratch) / "one" / "turns.jsonl", sets["star"][:1])
        starting, cold = min(label_seconds(one, bundle) for _ in range(3))
        for name, turns in sets.items():
            file = write(Path(scratch) / name / "turns.jsonl", turns)
            ours, memory = time_worker(broker, file, bundle, len(turns))
            others = len(turns) / (label_seconds(file, bundle)[0] - starting), time_api(turns, bundle)
            texts = random.Random(0).sample([turn.text for turn in turns], TUNED_SAMPLE)
            peers = turns_per_cpu_second(stock, texts[:STOCK_SAMPLE]), turns_per_cpu_second(tuned, texts)
            share = sum(turn.role == "customer" for turn in turns) / len(turns)
            about = name, f"{len(turns):,}", f"{share:.0%}", accuracy(data, name, bundle)
            rates = (f"{figure:,.0f}" for figure in (ours, *others, *peers))
            table.add_row(*about, *rates, *(f"{ours / peer:.1f}" for peer in peers), f"{memory:,.0f}")
            ratios.append(ours / peers[1])
            memories.append(memory)
            slower += [name] if min(others) < ours else []
    rich.print(table)
    show_stages(sets["star"], bundle)
    met = min(ratios) >= MIN_TIMES_TUNED and max(memories) < MAX_MEMORY_MB and cold < MAX_COLD_SECONDS and not slower
    print(
        f"{'met' if met else 'MISSED'}: at least {min(ratios):.1f} times the tuned peer (target {MIN_TIMES_TUNED}), "
        f"in at most {max(memories):,.0f} MB (limit {MAX_MEMORY_MB:,}); one turn from cold in {cold:.1f} s "
        f"(limit {MAX_COLD_SECONDS}); `label` or the API is slower than the worker on {', '.join(slower) or 'no set'}"
    )
    return met


if __name__ == "__main__":
    run(main, __doc__)
