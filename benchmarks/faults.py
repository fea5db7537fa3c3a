"""A long, seeded run of faults on Apache Kafka, with every view compared to that of an undisturbed run."""

import argparse
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.live import read_scripts, report
from benchmarks.month import TEXTS
from benchmarks.sets import find_sets
from tests.rig.storm import FAULTS, Storm
from tonewire.analytics.embedded import open_embedded


def main(data: Path, faults: int, turns: int, seed: int) -> int:
    """The seed fixes the faults, their order and the texts. Where each lands in the stream is up to the machine."""
    scripts = read_scripts([*find_sets(data)["star"], TEXTS / "ko-1.jsonl"])
    chance = random.Random(seed)
    plan = [*FAULTS, *chance.choices(list(FAULTS), list(FAULTS.values()), k=max(faults - len(FAULTS), 0))]
    plan = chance.sample(plan, faults)
    folder, start = Path(tempfile.mkdtemp(prefix="tonewire-faults-")), time.monotonic()
    with (
        open_embedded(folder),
        Storm(folder, (folder / "bridge.url").read_text(), scripts, turns // faults, seed) as storm,
    ):
        storm.start()
        for number, fault in enumerate(plan, 1):
            storm.strike(fault)
            print(f"{time.monotonic() - start:4.0f} s  {number} of {faults}: {fault}", file=sys.stderr)
        storm.finish()
        views = storm.compare(storm.pipeline, storm.reread())
    print(", ".join(f"{count} {fault}" for fault, count in Counter(plan).most_common()))
    sent = {"turns": storm.mess.turns, "records": storm.mess.records}
    rows = [
        (view, f"{wrong:,} of {n:,} rows differ", "0", not wrong) for view, (n, wrong) in views.items() if n or wrong
    ]
    rows += [(f"{view} stored", f"{views[view][0]:,}", f"{n:,}", views[view][0] == n) for view, n in sent.items()]
    missed = report([*rows, ("workers that ended unasked", f"{len(storm.surprises)}", "0", not storm.surprises)])
    if missed:
        print(*(log[-2000:] for log in storm.surprises), f"the logs and the databases are in {folder}", sep="\n")
    else:
        shutil.rmtree(folder)
    return missed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--faults", type=int, default=200)
    parser.add_argument("--turns", type=int, default=200_000)
    parser.add_argument("--seed", type=int, default=0)
    sys.exit(main(**vars(parser.parse_args())))
