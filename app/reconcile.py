"""`tonewire reconcile`"""

import sys
from collections import Counter
from contextlib import closing
from typing import Annotated

import typer

from tonewire.analytics.settings import StoreSettings
from tonewire.app.ranges import Since, Spans, Until, chosen_range
from tonewire.app.tables import show_json, show_table
from tonewire.app.terminal import progress, say
from tonewire.streams.settings import KafkaSettings
from tonewire.streams.worker_settings import WorkerSettings
from tonewire.transcripts.settings import ReadSettings

_GAP, _NOT_ALL_READ = 1, 3


def reconcile(
    kafka: KafkaSettings,
    storing: StoreSettings,
    reading: ReadSettings,
    since: Since = None,
    until: Until = None,
    spans: Spans = None,
    group: Annotated[
        str, typer.Option(envvar="TONEWIRE_GROUP", help="The workers' consumer group.")
    ] = WorkerSettings().group,
) -> None:
    """Account for every offset of the topic, or of a range. Exits with 1 on a gap, and 3 if some were never read."""
    from tonewire.analytics.database import Database
    from tonewire.streams import reconciliation
    from tonewire.streams.reconciliation import KINDS, UNREAD

    chosen = chosen_range(since, until, spans, reading)
    with closing(Database(storing)) as database, progress("reconcile") as report:
        accounts = reconciliation.reconcile(database, kafka, group, chosen, report)
    total = sum((account.counts for account in accounts), Counter[str]())
    kinds = [kind for kind in KINDS if total[kind]]
    if sys.stdout.isatty():
        places = [{"partition": a.partition, "offsets": f"{a.first}-{a.end - 1}" * (a.end > a.first)} for a in accounts]
        show_table([at | {kind: a.counts[kind] for kind in kinds} for at, a in zip(places, accounts, strict=True)])
    else:
        show_json(accounts)
    for kind in (*UNREAD, "missing"):
        if named := [f"{a.partition}:{first}-{last}" for a in accounts for first, last in a.spans.get(kind, [])]:
            say(f"{kind}: {' '.join(named[:10])}{' and more' * (len(named) > 10)}")
    counted = f"{total.total():,} offsets" + ": " * bool(kinds) + ", ".join(f"{total[kind]:,} {kind}" for kind in kinds)
    if total["missing"]:
        say(f"GAP in {counted}. Kafka still has the missing records; reset the group's offsets to before them")
        raise SystemExit(_GAP)
    closed = until or (spans and not any(span.strip().endswith("-") for span in spans))
    if any(total[kind] for kind in UNREAD) or (closed and total["waiting"]):
        say(f"NOT ALL STORED of {counted}")
        raise SystemExit(_NOT_ALL_READ)
    say(f"no gap in {counted}")
