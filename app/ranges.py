"""The options that choose a part of the topic."""

import re
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from tonewire.transcripts.errors import InvalidTurn
from tonewire.transcripts.settings import ReadSettings
from tonewire.transcripts.times import LATEST, read_time, stated_time

if TYPE_CHECKING:
    from tonewire.analytics.ranges import Range

Since = Annotated[
    str | None, typer.Option("--from", help="A time such as 2026-03-04T09:00Z, or how long ago: 90m, 24h, 7d.")
]
Until = Annotated[str | None, typer.Option("--to", help="Likewise. The time itself is left out.")]
Spans = Annotated[
    list[str] | None,
    typer.Option("--offsets", help="As in 3:100-199, 3:100-, 3:100, or 100-199 for every partition. May be repeated."),
]

_AGO = re.compile(r"(\d{1,4})([mhd])")
_UNITS = {"m": timedelta(minutes=1), "h": timedelta(hours=1), "d": timedelta(days=1)}
_OFFSETS = re.compile(r"(?:(\d{1,6}):|(?=\d+-))(\d{1,15})(-(\d{1,15})?)?")


def chosen_range(since: str | None, until: str | None, spans: list[str] | None, reading: ReadSettings) -> "Range":
    from tonewire.analytics.marks import microseconds
    from tonewire.analytics.ranges import EVERY_PARTITION, NO_END, Offsets, Range

    offsets = []
    for span in spans or []:
        if not (found := _OFFSETS.fullmatch(span.strip())) or int(found[4] or NO_END) < int(found[2]):
            raise typer.BadParameter("write PARTITION:FIRST-LAST, such as 3:100-199", param_hint="--offsets")
        end = int(found[4] or found[2]) + 1 if found[3] != "-" else NO_END
        offsets.append(Offsets(int(found[1] or EVERY_PARTITION), int(found[2]), end))
    first = 0 if since is None else microseconds(_time(since, "--from", reading))
    end = NO_END if until is None else microseconds(_time(until, "--to", reading))
    if end <= first:
        raise typer.BadParameter("it must be later than --from", param_hint="--to")
    return Range(first, end, tuple(offsets))


def _time(given: str, option: str, reading: ReadSettings) -> datetime:
    if ago := _AGO.fullmatch(given.strip()):
        return datetime.now(UTC) - int(ago[1]) * _UNITS[ago[2]]
    try:
        return read_time(stated_time(None, given) or "", reading.zone(), reading.date_order, LATEST)
    except InvalidTurn as error:
        raise typer.BadParameter(str(error), param_hint=option) from None
