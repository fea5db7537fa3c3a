"""The time to serve each page of the dashboard, queries and all, for a day and a month of 10 million turns."""

import argparse
import json
import os
import statistics
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import rich
from rich.table import Table

from benchmarks.month import catch_up, fill, promote_run
from tests.rig.service import Service
from tests.rig.web import correct, get
from tonewire.analytics.alerts.evaluator import evaluate
from tonewire.analytics.alerts.incident import Incident, write_incidents
from tonewire.analytics.database import Database
from tonewire.analytics.marks import SECOND
from tonewire.analytics.settings import RuleSettings, StoreSettings
from tonewire.analytics.store import Store
from tonewire.analytics.summaries import summarise

LIMITS_MS = {"24h": 300, "30d": 1000}
RUNS, CORES = 5, 2
PAGES = [
    "/?",
    "/?queue=queue-3&language=ko&intent=area-1",
    "/conversations?",
    "/conversations?role=agent&agent=agent-207&mood=negative",
    "/intents?",
    "/intents?intent=area-0",
    "/topics?",
    "/drivers?",
    "/agents?",
    "/review?",
    "/audit?",
    "/new-intents?",
    "/model-health?",
    "/model-health?language=ko",
    "/unanswered?",
]


def milliseconds(work) -> list[float]:
    """Of each run. The first may find the caches cold."""
    times = []
    for _ in range(RUNS):
        start = time.perf_counter()
        work()
        times.append(1000 * (time.perf_counter() - start))
    return times


def prepare(folder: Path, turns: int, promoted_days: int) -> None:
    with closing(Store(StoreSettings(data_dir=str(folder)))) as store:
        fill(store.database, turns)
        if promoted_days:
            promote_run(store.database, promoted_days)
        now, queue = int(time.time()), (("queue", "queue-0"),)
        facts = {"began": now - 7200, "opened": now - 6900, "conversations": 50, "negative": 25, "usual": 0.2}
        write_incidents(store.database, [Incident(number=1, kind="negative", slices=queue, **facts)])


def measure(folder: Path) -> int:
    table = Table("page", "a day", "slowest", "a month", "slowest", box=None, title=f"median and slowest of {RUNS}, ms")
    worst = dict.fromkeys(LIMITS_MS, 0.0)
    with (
        closing(Service(folder / "dashboard.log", "dashboard", data_dir=folder, dashboard_port=0)) as dashboard,
        closing(Database(StoreSettings(data_dir=str(folder)))) as database,
    ):
        url = dashboard.dashboard()
        get(url)  # It opens the database, which this process then joins.
        totals = "sum(turns), count(), anyIf(conversation_id, turns = 12), toUnixTimestamp(max(ended))"
        sql = f"SELECT {totals} FROM summaries"
        turns, conversations, name, latest = json.loads(database.ask(sql, "JSONCompactEachRow"))
        timeless = ["/at-risk?", f"/conversation?id={name}", "/incidents?", "/incident?number=1", "/corrections?"]
        for page in PAGES + timeless:
            cells = []
            for span in LIMITS_MS if page in PAGES else ["24h"]:
                times = milliseconds(lambda address=f"{url}{page}&range={span}": get(address))
                worst[span] = max(worst[span], statistics.median(times))
                cells += [f"{statistics.median(times):.0f}", f"{max(times):.0f}"]
            table.add_row(page.rstrip("?"), *cells)
        sql = f"SELECT turn_id FROM live_turns WHERE conversation_id = '{name}' AND role = 'customer' LIMIT 1"
        label = name, database.ask(sql, "TabSeparated").decode().strip(), "sentiment", ["negative"]
        jobs = {
            "(a correction, until every figure shows it)": lambda: correct(url, label),
            "(summaries of 5 s of traffic)": lambda: summarise(database, (latest - 5) * SECOND, latest * SECOND),
            "(one check of the alerts)": lambda: evaluate(database, RuleSettings(), latest),
        }
        for job, work in jobs.items():
            times = milliseconds(work)
            table.add_row(job, f"{statistics.median(times):.0f}", f"{max(times):.0f}")
    rich.print(table)
    met = all(worst[span] < limit for span, limit in LIMITS_MS.items())
    print(
        f"{'met' if met else 'MISSED'}: on {turns:,} turns in {conversations:,} conversations, the slowest page takes "
        f"{worst['24h']:.0f} ms for a day (limit {LIMITS_MS['24h']}) and {worst['30d']:.0f} ms for a month "
        f"(limit {LIMITS_MS['30d']:,})"
    )
    return int(not met)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", help="not used")
    parser.add_argument("--turns", type=int, default=10_000_000)
    parser.add_argument("--promoted-days", type=int, default=0, help="how many of the last a promoted run covers")
    parser.add_argument("--keep", type=Path, help="a folder for the database, which a later run then uses again")
    given = parser.parse_args()
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    with tempfile.TemporaryDirectory() as scratch:
        if not (chosen := given.keep or Path(scratch) / "month").exists():
            prepare(chosen, given.turns, given.promoted_days)
        with closing(Store(StoreSettings(data_dir=str(chosen)))) as kept:
            catch_up(kept.database, given.turns)
        sys.exit(measure(chosen))
