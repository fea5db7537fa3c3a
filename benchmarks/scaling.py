"""The worker's delay, whether a turn's cost stays flat, and what a second core gives. ClickHouse is embedded."""

import os
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import islice
from subprocess import Popen

from benchmarks.live import Feed, Rows, Said, Script, Window, centre, cpu_seconds, run_parts
from benchmarks.month import fill
from tests.rig.broker import wait_until
from tests.rig.pipeline import Pipeline, metrics
from tonewire.analytics.settings import StoreSettings
from tonewire.analytics.store import Store

MAX_P99_MS, MAX_GROWTH, MIN_GAIN = 250, 1.25, 1.7
AT_ONCE, LIVE_RATE = 2000, 300
SUMMARY_SECONDS = 11
"""Long enough for the summaries to take in the last turn, so that their cost is counted."""


def delay(pipeline: Pipeline, scripts: Sequence[Script], scale: float) -> Rows:
    worker, feed, turns = pipeline.start_worker(), Feed(pipeline), centre(scripts, AT_ONCE)
    seconds, sent = feed.backlog(islice(turns, max(int(50_000 * scale), 6000)), [worker])
    for name, rate in (("a quiet stream", 2), ("half of the top rate", sent / seconds / 2)):
        with feed.flowing(turns, rate):
            time.sleep(5)
            window = Window(worker, max(120 * scale, 10))
        figure = f"p99 within {window.p99_ms():.0f} ms, mean {window.mean_ms:.0f} ms"
        yield f"{name}, {rate:,.0f} turns/s", figure, f"{MAX_P99_MS} ms", window.p99_ms() <= MAX_P99_MS


def turns_so_far(pipeline: Pipeline, scripts: Sequence[Script], scale: float) -> Rows:
    worker, feed, many = pipeline.start_worker(), Feed(pipeline), int(1_000_000 * scale)
    costs = []
    for between in (1000, many):
        _cost(feed, worker, islice(centre(scripts, AT_ONCE), between))
        costs.append(_cost(feed, worker, islice(centre(scripts, AT_ONCE), max(many // 50, 5000))))
    yield _flat(f"after 1,000 and {many:,} turns", *costs)


def position(pipeline: Pipeline, scripts: Sequence[Script], scale: float) -> Rows:
    worker, feed = pipeline.start_worker(), Feed(pipeline)
    lines, conversations = [line for script in scripts for line in script], range(max(int(500 * scale), 50))

    def turns(numbers: range) -> Iterator[Said]:
        """Every ten turns of a conversation have the same texts."""
        return ((f"c{each}", n, lines[(each * 10 + n % 10) % len(lines)]) for n in numbers for each in conversations)

    _cost(feed, worker, islice(centre(scripts, AT_ONCE), 1000))
    early, _, late = (_cost(feed, worker, turns(numbers)) for numbers in (range(10), range(10, 500), range(500, 510)))
    yield _flat("at turns 1 to 10 and 501 to 510", early, late)


def table(pipeline: Pipeline, scripts: Sequence[Script], scale: float) -> Rows:
    """On a live stream, where every small batch asks for new conversations' history."""
    costs, rows = [], int(10_000_000 * scale)
    for size in (0, rows):
        if size:
            with closing(
                Store(StoreSettings(data_dir=str(pipeline.settings["data_dir"]), database=pipeline.name))
            ) as store:
                fill(store.database, size)
        worker = pipeline.start_worker()
        with Feed(pipeline).flowing(centre(scripts, AT_ONCE), LIVE_RATE):
            time.sleep(max(60 * scale, 5))
            costs.append(Window(worker, max(120 * scale, 10)).cpu_us)
        pipeline.drain()
        worker.terminate()
        worker.wait()
    yield _flat(f"on 0 and {rows:,} rows, at {LIVE_RATE} turns/s", *costs)


def cores(pipeline: Pipeline, scripts: Sequence[Script], scale: float) -> Rows:
    """The broker and this program share the cores, if there are only two."""
    feed, allowed, rates = Feed(pipeline), sorted(os.sched_getaffinity(0)), []
    for number in (1, 2):
        os.sched_setaffinity(0, allowed[:number])
        workers = [pipeline.start_worker() for _ in range(number)]
        os.sched_setaffinity(0, allowed)
        wait_until(lambda: all(map(_partitions, workers)) and sum(map(_partitions, workers)) == 12, "shares")  # noqa: B023
        feed.backlog(islice(centre(scripts, AT_ONCE), 1000), workers)
        seconds, sent = feed.backlog(islice(centre(scripts, AT_ONCE), max(int(200_000 * scale), 5000)), workers)
        rates.append(sent / seconds)
        for worker in reversed(workers):
            worker.terminate()
            worker.wait()
    figure = f"{rates[0]:,.0f} and {rates[1]:,.0f} turns/s, {rates[1] / rates[0]:.2f} times"
    yield "one worker on one core, and two on two", figure, f"{MIN_GAIN} times", rates[1] / rates[0] >= MIN_GAIN


def _partitions(worker: Popen) -> int:
    return sum(name.startswith("tonewire_lag_records") for name in metrics(worker))


def _cost(feed: Feed, worker: Popen, turns: Iterable[Said]) -> float:
    before = cpu_seconds(worker)
    sent = feed.backlog(turns, [worker])[1]
    time.sleep(SUMMARY_SECONDS)
    return (cpu_seconds(worker) - before) / sent * 1e6


def _flat(name: str, small: float, large: float) -> tuple[str, str, str, bool]:
    figure = f"{small:,.0f} and {large:,.0f} µs, {large / small:.2f} times"
    return f"CPU a turn {name}", figure, f"{MAX_GROWTH} times", large / small <= MAX_GROWTH


if __name__ == "__main__":
    sys.exit(run_parts(__doc__, [delay, turns_so_far, position, table, cores]))
