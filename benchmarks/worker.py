"""Turns per CPU-second of the whole worker, from Apache Kafka to embedded ClickHouse, beside its peers."""

import argparse
import random
import resource
import sys
import tempfile
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import psutil
import rich
from rich.table import Table

from benchmarks.peers import stock_peer, tuned_peer, turns_per_cpu_second
from benchmarks.sets import find_sets
from tests.rig.broker import apache_kafka, wait_until
from tests.rig.command import json_lines, tonewire
from tests.rig.pipeline import Pipeline
from tonewire.transcripts import read_turns

MIN_TIMES_STOCK = 20
MAX_MEMORY_MB = 1000
STOCK_SAMPLE, TUNED_SAMPLE = 500, 3000


def time_worker(broker: str, folder: Path, files: Sequence[Path], turns: int) -> tuple[float, float]:
    """Turns per CPU-second, from getting its partitions to committing the last offset, and its peak megabytes."""
    with closing(Pipeline(broker, folder, device="cpu")) as pipeline:
        pipeline.send(*files)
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


def time_label(files: Sequence[Path]) -> float:
    """Turns per CPU-second of the whole command, its start included."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    turns = len(json_lines(tonewire("label", *files, device="cpu")))
    return turns / (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before)


def main(data: Path) -> int:
    headings = "set", "turns", "worker", "label", "stock", "tuned", "× stock", "× tuned", "MB"
    table = Table(*headings, title="turns per CPU-second, the worker against each peer, and its memory", box=None)
    ratios, memories = [], []
    sets = find_sets(data)
    with tempfile.TemporaryDirectory() as scratch, apache_kafka(Path(scratch)) as broker:
        stock, tuned = stock_peer(), tuned_peer(Path(scratch))
        for name, files in sets.items():
            texts = [turn.text for file in files for turn in read_turns(file)]
            (folder := Path(scratch) / name).mkdir()
            ours, memory = time_worker(broker, folder, files, len(texts))
            shuffled = random.Random(0).sample(texts, len(texts))
            peers = [
                turns_per_cpu_second(peer, shuffled[:sample])
                for peer, sample in ((stock, STOCK_SAMPLE), (tuned, TUNED_SAMPLE))
            ]
            counts = (f"{figure:,.0f}" for figure in (len(texts), ours, time_label(files), *peers))
            table.add_row(name, *counts, *(f"{ours / peer:.1f}" for peer in peers), f"{memory:,.0f}")
            ratios.append(ours / peers[0])
            memories.append(memory)
    met = min(ratios) >= MIN_TIMES_STOCK and max(memories) < MAX_MEMORY_MB
    rich.print(table)
    print(
        f"{'met' if met else 'MISSED'}: at least {min(ratios):.1f} times the stock peer (target {MIN_TIMES_STOCK}), "
        f"in at most {max(memories):,.0f} MB (limit {MAX_MEMORY_MB:,})"
    )
    return int(not met)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    sys.exit(main(parser.parse_args().data))
