"""Whether the worker's memory is bounded, and what that costs after a restart. ClickHouse is embedded."""

import math
import re
import signal
import sys
import time
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from statistics import median

from benchmarks.live import Feed, Rows, Script, Window, centre, run_parts
from tests.rig.pipeline import Pipeline, metrics
from tonewire.streams.worker_settings import WorkerSettings

MAX_MEGABYTES, MAX_SLOWING, MAX_GROWTH, MAX_RECOVERY_SECONDS = 1500, 1.25, 1.05, 30
RATE, AT_ONCE = 300, 5000
DEFAULTS = WorkerSettings()


def many_open(pipeline: Pipeline, scripts: Sequence[Script], scale: float) -> Rows:
    worker, wanted = pipeline.start_worker(), int(100_000 * scale)
    lines = cycle(line for script in scripts for line in script)
    Feed(pipeline).backlog(((f"c{each}", n, next(lines)) for n in range(4) for each in range(wanted)), [worker])
    time.sleep(10)
    held = metrics(worker)["tonewire_open_conversations"]
    peak = int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{worker.pid}/status").read_text())[0]) * 1024 / 1e6
    met = held == wanted and peak <= MAX_MEGABYTES
    yield f"{held:,.0f} open conversations", f"{peak:,.0f} MB at the peak", f"{MAX_MEGABYTES:,} MB", met


def one_long(pipeline: Pipeline, scripts: Sequence[Script], scale: float) -> Rows:
    worker, feed, seconds = pipeline.start_worker(), Feed(pipeline), max(60 * scale, 10)
    long = (("long", *turn) for turn in enumerate(cycle(line for script in scripts for line in script)))
    feed.backlog(islice(long, 5000), [worker])
    with feed.flowing(centre(scripts, 500), RATE):
        time.sleep(10)
        alone = Window(worker, seconds)
        with feed.flowing(long, 5):
            beside = Window(worker, seconds)
    for name, unit, without, with_it in (
        ("mean delay", "ms", alone.mean_ms, beside.mean_ms),
        ("CPU a turn", "µs", alone.cpu_us, beside.cpu_us),
    ):
        figure, met = f"{without:,.0f} and {with_it:,.0f} {unit}", with_it <= MAX_SLOWING * without
        yield f"{name} without and with a 5,000-turn conversation", figure, f"{MAX_SLOWING} times", met
    pipeline.drain()
    worker.terminate()
    worker.wait()
    seconds = feed.backlog(islice(long, 1), [pipeline.start_worker()])[0]
    yield "catching it up after a restart, while other turns wait", f"{seconds:.1f} s", "", True


def restart(pipeline: Pipeline, scripts: Sequence[Script], scale: float) -> Rows:
    """From the signal until the last turn that took over a second. It then watches as long again as the target."""
    settings = {"session_timeout_s": DEFAULTS.session_timeout_s}
    worker, feed, at_once = pipeline.start_worker(**settings), Feed(pipeline), int(AT_ONCE * scale)
    turns = centre(scripts, at_once)
    feed.backlog(islice(turns, 20 * at_once), [worker])  # Until the conversations are at every stage.
    with feed.flowing(turns, RATE):
        time.sleep(60 * scale)
        for name, number in (("SIGTERM", signal.SIGTERM), ("kill -9", signal.SIGKILL)):
            time.sleep(5)
            start = time.monotonic()
            worker.send_signal(number)
            worker.wait()
            worker = pipeline.start_worker(**settings)
            late, last = 0.0, time.monotonic()
            while (now := time.monotonic()) < start + 600 and (not late or now < last + MAX_RECOVERY_SECONDS):
                time.sleep(0.25)
                seen = metrics(worker)
                slow = seen["tonewire_latency_seconds_count"] - seen["tonewire_latency_seconds_bucket:1.0"]
                late, last = slow, time.monotonic() if slow > late else last
            seconds = last - start if late else math.inf
            what = f"under 1 s of lag after {name}, with {at_once:,} open at {RATE} turns/s"
            yield what, f"{seconds:.1f} s", f"{MAX_RECOVERY_SECONDS} s", seconds <= MAX_RECOVERY_SECONDS


def soak(pipeline: Pipeline, scripts: Sequence[Script], scale: float) -> Rows:
    """Memory may grow for the first third, until conversations go idle as fast as they open."""
    seconds = 1800 * scale
    worker = pipeline.start_worker(idle_timeout_s=max(int(DEFAULTS.idle_timeout_s * scale), 1))
    megabytes = []
    with Feed(pipeline).flowing(centre(scripts, max(int(AT_ONCE * scale), 1)), RATE):
        for _ in range(120):
            time.sleep(seconds / 120)
            megabytes.append(metrics(worker)["process_resident_memory_bytes"] / 1e6)
    sixths = [median(megabytes[start : start + 20]) for start in range(0, 120, 20)]
    what = f"memory in each sixth of {seconds / 60:.0f} minutes at {RATE} turns/s"
    figure = f"{', '.join(f'{each:,.0f}' for each in sixths)} MB"
    yield what, figure, f"the last {MAX_GROWTH} times the fourth", sixths[5] <= MAX_GROWTH * sixths[3]


if __name__ == "__main__":
    sys.exit(run_parts(__doc__, [many_open, one_long, restart, soak]))
