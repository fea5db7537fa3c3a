"""The worker's delay, whether a turn's cost stays flat, and what a second core gives. ClickHouse is embedded."""

import os
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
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
SHORT, LOT = 10, 50_000
SUMMARY_SECONDS = 11
"""Long enough for the summaries to take in the last turn, so that their cost is counted."""
SECOND_PASS_SECONDS = 680
"""The summaries go over each turn again by then. That work on earlier turns must not be charged to later ones."""


def delay(pipeline: Pipeline, scripts: Sequence[Script], scale: float) -> Rows:
    worker, feed, turns = pipeline.start_worker(), Feed(pipeline), centre(scripts, AT_ONCE)
    seconds, sent = feed.backlog(islice(turns, max(int(50_000 * scale), 6000)), [worker])
    top = sent / seconds
    for name, rate in ("a quiet stream", 2), ("a third of the top rate", top / 3), ("half of the top rate", top / 2):
        with feed.flowing(turns, rate):
            time.sleep(max(30 * scale, 5))  # The broker compiles its code for small requests meanwhile.
            window = Window(worker, max(120 * scale, 10))
        figure = f"p99 within {window.p99_ms():.0f} ms, mean {window.mean_ms:.0f} ms"
        yield f"{name}, {rate:,.0f} turns/s", figure, f"{MAX_P99_MS} ms", window.p99_ms() <= MAX_P99_MS


def turns_so_far(pipeline: Pipeline, scripts: Sequence[Script], scale: float) -> Rows:
    """To save time, it gets there without the customers' longer turns."""
    worker, many = pipeline.start_worker(), int(1_000_000 * scale)
    cheap = [[(role, text) for role, text in each if role != "customer" or len(text) <= SHORT] for each in scripts]
    turns = centre(cheap, AT_ONCE)
    for done in range(0, many, LOT):
        Feed(pipeline).backlog(islice(turns, min(LOT, many - done)), [worker])
    time.sleep(SECOND_PASS_SECONDS)
    with _fresh(pipeline) as fresh:
        fresh.start_worker()
        _side_by_side(_cost, {each: islice(centre(scripts, AT_ONCE), 1000) for each in (fresh, pipeline)})
        probes = {each: islice(centre(scripts, AT_ONCE), max(many // 50, 5000)) for each in (fresh, pipeline)}
        yield _flat(f"after 1,000 and {many:,} turns", *_side_by_side(_cost, probes))


def position(pipeline: Pipeline, scripts: Sequence[Script], scale: float) -> Rows:
    lines, conversations = [line for script in scripts for line in script], range(max(int(500 * scale), 50))

    def turns(name: str, numbers: range) -> Iterator[Said]:
        """Every ten turns of a conversation have the same texts."""
        return ((f"{name}{c}", n, lines[(c * 10 + n % 10) % len(lines)]) for n in numbers for c in conversations)

    with _fresh(pipeline) as fresh:
        for each in (fresh, pipeline):
            each.start_worker()
        _side_by_side(_cost, {fresh: turns("warm", range(10)), pipeline: turns("c", range(500))})
        costs = _side_by_side(_cost, {fresh: turns("c", range(10)), pipeline: turns("c", range(500, 510))})
    yield _flat("at turns 1 to 10 and 501 to 510", *costs)


def table(pipeline: Pipeline, scripts: Sequence[Script], scale: float) -> Rows:
    """On a live stream, where every small batch asks for new conversations' history."""

    def live_cost(each: Pipeline, turns: Iterator[Said]) -> float:
        with Feed(each).flowing(turns, LIVE_RATE):
            time.sleep(max(60 * scale, 5))
            return Window(each.workers[0], max(120 * scale, 10)).cpu_us

    rows = int(10_000_000 * scale)
    with closing(Store(StoreSettings(data_dir=str(pipeline.settings["data_dir"]), database=pipeline.name))) as store:
        fill(store.database, rows)
    with _fresh(pipeline) as fresh:
        for each in (fresh, pipeline):
            each.start_worker()
        costs = _side_by_side(live_cost, {each: centre(scripts, AT_ONCE) for each in (fresh, pipeline)})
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


def _fresh(pipeline: Pipeline) -> closing[Pipeline]:
    (folder := pipeline.folder / "fresh").mkdir()
    return closing(Pipeline(pipeline.broker, folder, device="cpu"))


def _side_by_side(
    cost: Callable[[Pipeline, Iterator[Said]], float], turns: Mapping[Pipeline, Iterator[Said]]
) -> list[float]:
    """At the same time, since the machine's speed drifts by more than the difference that is sought."""
    with ThreadPoolExecutor() as threads:
        return list(threads.map(cost, turns, turns.values()))


def _cost(pipeline: Pipeline, turns: Iterator[Said]) -> float:
    before = cpu_seconds(worker := pipeline.workers[0])
    sent = Feed(pipeline).backlog(turns, [worker])[1]
    time.sleep(SUMMARY_SECONDS)
    return (cpu_seconds(worker) - before) / sent * 1e6


def _flat(name: str, small: float, large: float) -> tuple[str, str, str, bool]:
    figure = f"{small:,.0f} and {large:,.0f} µs, {large / small:.2f} times"
    return f"CPU a turn {name}", figure, f"{MAX_GROWTH} times", large / small <= MAX_GROWTH


if __name__ == "__main__":
    sys.exit(run_parts(__doc__, [delay, turns_so_far, position, table, cores]))
