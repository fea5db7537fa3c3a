"""`tonewire rejected` with its commands"""

from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec.structs import asdict

from tonewire.analytics.settings import StoreSettings
from tonewire.app.ranges import Since, Spans, Until, chosen_range
from tonewire.app.tables import show_rows
from tonewire.app.terminal import say
from tonewire.streams.settings import KafkaSettings
from tonewire.transcripts.errors import Reason
from tonewire.transcripts.settings import ReadSettings

if TYPE_CHECKING:
    from tonewire.streams.repairs import Repairs

OneReason = Annotated[Reason | None, typer.Option(help="Only the records rejected for this reason.")]
Dismissed = Annotated[bool, typer.Option("--dismissed", help="Take the dismissed records, not the open ones.")]
_LEFT = {
    "bad": "still cannot be read",
    "gone": "no longer in Kafka",
    "erased": "of erased conversations",
    "resent before": "resent before",
}
_COMPLAINTS = 20


def rejected(
    kafka: KafkaSettings,
    storing: StoreSettings,
    reading: ReadSettings,
    reason: OneReason = None,
    since: Since = None,
    until: Until = None,
    spans: Spans = None,
    each: Annotated[bool, typer.Option("--each", help="List each open record.")] = False,
) -> None:
    """Count the rejected records by reason, or export, resend or dismiss them."""
    from tonewire.analytics.database import Database
    from tonewire.analytics.marks import moment
    from tonewire.analytics.rejections import Choice, count_by_reason, read_rejections

    choice = Choice(kafka.topic, chosen_range(since, until, spans, reading), reason or "")
    with closing(Database(storing)) as database:
        if not (counts := count_by_reason(database, choice)):
            say(f"no such record of {kafka.topic} was rejected")
        elif not each:
            show_rows([asdict(count) | {"latest": moment(count.latest)} for count in counts])
        for lot in read_rejections(database, choice, "open") if each else []:
            show_rows(
                [
                    {"partition": one.partition, "offset": one.offset, "received": moment(one.received)}
                    | {"reason": one.reason, "detail": one.detail}
                    for one in lot
                ]
            )


def export(
    kafka: KafkaSettings,
    storing: StoreSettings,
    reading: ReadSettings,
    file: Annotated[Path, typer.Argument(help="A new file, for JSON Lines. Only you will be able to read it.")],
    reason: OneReason = None,
    since: Since = None,
    until: Until = None,
    spans: Spans = None,
    dismissed: Dismissed = False,
) -> None:
    """Fetch open rejections from Kafka into a file, to repair them there. Their content is NOT redacted."""
    from tonewire.analytics.rejections import Choice
    from tonewire.analytics.store import Store
    from tonewire.streams.repairs import Repairs

    choice = Choice(kafka.topic, chosen_range(since, until, spans, reading), reason or "")
    with closing(Store(storing, create=False)) as store:
        repairs = Repairs(store, kafka, reading, say)
        repairs.export(repairs.from_kafka(choice, "dismissed" if dismissed else "open"), file)
    if repairs.outcomes["exported"]:
        say(f"{file} is not redacted; edit each `value`, run `tonewire rejected resend {file}`, and delete it")
    _finish(repairs, "exported", "exported")


def resend(
    kafka: KafkaSettings,
    storing: StoreSettings,
    reading: ReadSettings,
    file: Annotated[
        Path | None, typer.Argument(exists=True, dir_okay=False, help="A repaired export. Unset, Kafka's own records.")
    ] = None,
    reason: OneReason = None,
    since: Since = None,
    until: Until = None,
    spans: Spans = None,
    dismissed: Dismissed = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say which can now be read.")] = False,
) -> None:
    """Read rejected records again, repaired or with other settings such as --map, and send those that now pass."""
    from tonewire.analytics.rejections import Choice
    from tonewire.analytics.store import Store
    from tonewire.streams.repairs import Repairs

    def complain(message: str) -> None:
        if repairs.outcomes["bad"] <= _COMPLAINTS:
            say(message)

    if file and (reason or since or until or spans or dismissed):
        raise typer.BadParameter("a file is sent whole; choose the records when you export them")
    choice = Choice(kafka.topic, chosen_range(since, until, spans, reading), reason or "")
    with closing(Store(storing, create=False)) as store:
        repairs = Repairs(store, kafka, reading, complain)
        found = repairs.from_file(file) if file else repairs.from_kafka(choice, "dismissed" if dismissed else "open")
        repairs.resend(found, dry_run=dry_run)
    _finish(repairs, "resent", "would resend" if dry_run else "resent")


def dismiss(
    kafka: KafkaSettings,
    storing: StoreSettings,
    reading: ReadSettings,
    reason: OneReason = None,
    since: Since = None,
    until: Until = None,
    spans: Spans = None,
) -> None:
    """Mark open rejections as not worth repairing. `export` and `resend` still reach them with --dismissed."""
    from tonewire.analytics import rejections
    from tonewire.analytics.database import Database

    choice = rejections.Choice(kafka.topic, chosen_range(since, until, spans, reading), reason or "")
    with closing(Database(storing)) as database:
        say(f"dismissed {rejections.dismiss(database, choice):,}")


def _finish(repairs: "Repairs", outcome: str, verb: str) -> None:
    counts = repairs.outcomes
    left = ", ".join(f"{counts[name]:,} {why}" for name, why in _LEFT.items() if counts[name])
    say(f"{verb} {counts[outcome]:,}" + (f"; left out {left}" if left else ""))
    if counts["bad"] or counts["gone"]:
        raise SystemExit(1)
