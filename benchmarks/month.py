"""A month of made-up traffic, generated inside ClickHouse."""

import json
import time
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from tonewire.analytics.database import Database
from tonewire.analytics.runs import finish, promote
from tonewire.analytics.selection import read_extent
from tonewire.analytics.summaries import refresh

TEXTS = Path(__file__).parents[1] / "training" / "starter" / "conversations"
TURNS_A_CONVERSATION = 10.15
AT_ONCE = 50_000
BUSIEST = 3.3
"""The traffic of the busiest hour, over the mean."""


def fill(database: Database, turns: int) -> None:
    """Also delivers the last 1% a second time, and judges one turn in 1,000. Nothing is merged on purpose."""
    database.command(
        "CREATE TABLE samples (language String, n UInt16, text String) ENGINE = Join(ANY, LEFT, language, n)"
    )
    for language in ("en", "ko"):
        with (TEXTS / f"{language}-1.jsonl").open(encoding="utf-8") as lines:
            texts = [json.loads(line)["text"] for line in islice(lines, 1000)]
        database.insert("samples", ({"language": language, "n": n, "text": text} for n, text in enumerate(texts)))
    total = round(turns / TURNS_A_CONVERSATION)
    _generate(database, total, [*range(0, total, AT_ONCE), total - total // 100], after=0)
    database.command(Path(__file__).with_name("month_corrections.sql").read_text())
    database.command(Path(__file__).with_name("month_drafts.sql").read_text())
    refresh(database)


def catch_up(database: Database, turns: int) -> None:
    """Adds the traffic since the last stored conversation, without which no conversation would be going on."""
    total, last = round(turns / TURNS_A_CONVERSATION), read_extent(database).last
    most = min(round(total * BUSIEST * (time.time() - last) / (30 * 86400)), total)
    _generate(database, total, range(total - most, total, AT_ONCE), after=last)
    refresh(database)


def _generate(database: Database, total: int, firsts: Iterable[int], after: int) -> None:
    sql, now = Path(__file__).with_name("month.sql").read_text(), int(time.time())
    for first in firsts:
        database.command(sql, first=first, count=min(AT_ONCE, total - first), total=total, now=now, after=after)


def promote_run(database: Database, days: int) -> None:
    database.command(Path(__file__).with_name("month_run.sql").read_text(), days=days)
    database.command(
        "INSERT INTO run_rows (run, since, until) SELECT run, min(time), max(time) FROM relabel_rows GROUP BY 1"
    )
    finish(database, "benchmark")
    promote(database, "benchmark", lambda *_: None)
