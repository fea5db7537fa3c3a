"""Real conversations through Apache Kafka and the worker, with and without kill -9, against `tonewire label`."""

import argparse
import sys
import tempfile
from contextlib import closing
from itertools import zip_longest
from pathlib import Path

import rich
from rich.table import Table

from benchmarks.sets import find_sets
from tests.rig.broker import apache_kafka, wait_until
from tests.rig.pipeline import Pipeline, labelled


def main(data: Path) -> int:
    files = [file for files in find_sets(data).values() for file in files]
    expected = labelled(*files)
    table = Table("run", "rows at the kill", "turns", "rows", "rows that differ", "records accounted for", box=None)
    exact = True
    with tempfile.TemporaryDirectory() as scratch, apache_kafka(Path(scratch)) as broker:
        for run in ("undisturbed", "kill -9 midway"):
            (folder := Path(scratch) / run).mkdir()
            with closing(Pipeline(broker, folder)) as pipeline:
                pipeline.send(*files)
                with pipeline.lag() as lag:
                    sent, worker, at_kill = lag(), pipeline.start_worker(), ""
                    if run != "undisturbed":
                        wait_until(lambda: lag() < len(expected) / 2, "half of the turns", seconds=600)
                        worker.kill()
                        worker.wait()
                        at_kill = f"{len(pipeline.stored()):,}"
                        pipeline.start_worker()
                pipeline.drain(seconds=600)
                stored = pipeline.stored()
                (records,) = pipeline.query("SELECT count() AS n FROM records")
            differing = sum(row != wanted for row, wanted in zip_longest(stored, expected))
            exact &= not differing and records["n"] == sent
            counts = (f"{count:,}" for count in (len(expected), len(stored), differing))
            table.add_row(run, at_kill, *counts, f"{records['n']:,} of {sent:,}")
    rich.print(table)
    print("met: one row a turn, equal to `tonewire label`" if exact else "MISSED: the stored rows differ")
    return int(not exact)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    sys.exit(main(parser.parse_args().data))
