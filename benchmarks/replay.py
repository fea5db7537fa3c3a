"""`tonewire replay` beside the live worker, on the same turns in Apache Kafka, with ClickHouse embedded."""

import argparse
import json
import resource
import sys
import tempfile
import time
from contextlib import closing
from itertools import count, groupby, islice, zip_longest
from pathlib import Path

import psutil
import rich
from rich.table import Table

from benchmarks.month import TEXTS
from tests.rig.broker import apache_kafka
from tests.rig.command import tonewire, write_lines
from tests.rig.pipeline import Pipeline

LABEL = "turn_id, sentiment, p_negative, score, intent, intent_confidence, faq, topic"


def traffic(turns: int) -> list[dict]:
    """English and Korean conversations, some hundreds open at once, over and over under new ids."""
    lines = (line for name in ("en-1", "ko-1") for line in (TEXTS / f"{name}.jsonl").read_text("utf-8").splitlines())
    scripts = [list(rows) for _, rows in groupby(map(json.loads, lines), key=lambda row: row["conversation_id"])]
    rows = (
        {"conversation_id": f"{row['conversation_id']}-r{round_}", "role": row["role"], "text": row["text"]}
        for round_ in count()
        for beat in zip_longest(*scripts)
        for row in beat
        if row
    )
    return list(islice(rows, turns))


def children_cpu() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main(turns: int, processes: list[int]) -> int:
    table = Table("", "seconds", "turns a second", "CPU seconds", "against live", "labels that differ", box=None)
    with (
        tempfile.TemporaryDirectory() as scratch,
        apache_kafka(folder := Path(scratch)) as broker,
        closing(Pipeline(broker, folder, device="cpu")) as pipeline,
    ):
        pipeline.send(write_lines(folder / "turns.jsonl", traffic(turns)))
        started, worker = time.time(), pipeline.start_worker()
        pipeline.drain(seconds=3600)
        cpu = sum(psutil.Process(worker.pid).cpu_times()[:2])
        worker.terminate()
        worker.wait()
        live = pipeline.query("SELECT toFloat64(max(written_at)) AS at FROM live_turns")[0]["at"] - started
        table.add_row("worker", f"{live:.1f}", f"{turns / live:,.0f}", f"{cpu:.1f}", "", "")
        ratios, exact = [], True
        for number in processes:
            started, before = time.time(), children_cpu()
            result = tonewire("replay", "--processes", number, **pipeline.settings)
            seconds, cpu = time.time() - started, children_cpu() - before
            assert result.returncode == 0, result.stderr
            ours = f"SELECT {LABEL} FROM run_labels WHERE run = '{result.stdout.strip()}'"
            differing = pipeline.query(f"SELECT count() AS n FROM (SELECT {LABEL} FROM live_turns EXCEPT {ours})")[0][
                "n"
            ]
            ratios.append(live / seconds)
            exact &= not differing
            figures = f"{seconds:.1f}", f"{turns / seconds:,.0f}", f"{cpu:.1f}", f"{ratios[-1]:.2f}x", f"{differing:,}"
            table.add_row(f"replay, --processes {number}", *figures)
    rich.print(table)
    met = exact and ratios[0] >= 1
    print(
        f"{'met' if met else 'MISSED'}: on {turns:,} turns, from launch to the last label, a replay runs at "
        f"{ratios[0]:.2f} times the worker's speed (at least 1), with {'the same' if exact else 'OTHER'} labels"
    )
    return int(not met)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="not used")
    parser.add_argument("--turns", type=int, default=60_000)
    parser.add_argument("--processes", type=int, nargs="+", default=[1, 2])
    given = parser.parse_args()
    sys.exit(main(given.turns, given.processes))
