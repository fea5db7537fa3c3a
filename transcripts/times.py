"""Reading a turn's time, in the usual spellings, without guessing."""

import re
import unicodedata
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from typing import Literal

from tonewire.transcripts.errors import InvalidTurn
from tonewire.transcripts.values import as_text, is_blank

DateOrder = Literal["dmy", "mdy", "ymd"]

EARLIEST = datetime(2000, 1, 1, tzinfo=UTC)
LATEST = datetime(2200, 1, 1, tzinfo=UTC)
CLOCK_SKEW = timedelta(days=1)

_MAX_CHARACTERS = 100
_ZONES = {"Z": UTC, "UTC": UTC, "GMT": UTC, "KST": timezone(timedelta(hours=9))}
"""Other short names stand for several zones, so they count only where the `timezone` setting has the same name."""
_MONTHS = "JANUARY FEBRUARY MARCH APRIL MAY JUNE JULY AUGUST SEPTEMBER OCTOBER NOVEMBER DECEMBER".split()  # noqa: SIM905
_MONTH_NUMBERS = {name[:size]: number for number, name in enumerate(_MONTHS, start=1) for size in range(3, 10)}
# Nine digits reach back to 1973. Eight, twelve and fourteen are dates such as 20260304.
_EPOCH = re.compile(r"(?!20\d{10}(\d\d)?$)\d{9,19}(\.\d+)?")
_NUMBER = re.compile(r"(?!20\d{6}(\d{4}|\d{6})?$)[\d.,E+]*\d")
_ISO = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d[\d:.,]*(?:Z|[+-][\d:]+)?)?|20\d{6}(?:T\d{4}[\d.Z+-]*)?")
_CLOCK = re.compile(
    r"(?P<before>오전|오후|\b[AP]M)? ?(?<![\d+:])(?P<hour>\d\d?)(?::|시 ?)(?P<minute>\d\d?)분?"
    r"(?:(?::|(?<=분) ?)(?P<second>\d\d?)(?:[.,](?P<fraction>\d+))?초?)? ?(?P<after>[AP]\.?M\b\.?|오전|오후)?"
    r" ?\(?(?P<zone>Z|[A-Z]{1,3}[TC]\b)?\)? ?(?:(?P<sign>[+-])(?P<hours>\d\d?):?(?P<minutes>\d\d)?\b(?: \(.*\))?)?"
)
_FILLER = re.compile(
    r"\b(?:MON|TUES?|WED(?:NES)?|THU(?:RS?)?|FRI|SAT(?:UR)?|SUN)(?:DAY)?\b|\b(?:AT|OF)\b|(?<=\d)(?:ST|ND|RD|TH|T)\b"
    r"|[월화수목금토일]요일|[년월화수목금토일()/.,-]"
)
_MIDNIGHT = re.compile(r"[ T]00:00(?::00(?:\.0+)?)?$")
_NAMED_ZONE = re.compile(
    r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))(?ai:(UTC|GMT|KST))(?![a-z]) ?(?:([+-])([01]?\d):?([0-5]\d)?)?"
)
_SECONDS = re.compile(r"\d:\d\d:\d\d|초|\d{9}")


def stated_time(day: object, moment: object) -> str | None:
    """A record's time as text, from its `time`, its `date`, or a clock time in one and the day in the other."""
    if is_blank(moment) or isinstance(moment, bool):  # As in `sent: true`.
        return None if is_blank(day) else _spelled(day)
    spelled = _spelled(moment)
    if is_blank(day) or not _CLOCK.fullmatch(spelled):
        return spelled
    day = _spelled(day.date() if isinstance(day, datetime) else day)
    return f"{_MIDNIGHT.sub('', day)} {spelled}"  # pandas keeps a day as its midnight.


@lru_cache(64)
def zone_in(name: str) -> tzinfo | None:
    """The zone that a column's name states, as in `timestamp_utc` or `Time (GMT+9)`."""
    if not (found := _NAMED_ZONE.search(name)):
        return None
    zone, sign, hours, minutes = found.groups()
    offset = timedelta(hours=int(hours or 0), minutes=int(minutes or 0))
    return timezone(-offset if sign == "-" else offset) if sign else _ZONES[zone.upper()]


def _spelled(value: object) -> str:
    if isinstance(value, datetime | time):  # A spreadsheet does not say whether seconds were typed.
        return value.isoformat(timespec="auto" if value.second or value.microsecond else "minutes")
    text = as_text(value, "time")[: _MAX_CHARACTERS + 1]
    return " ".join((text if text.isascii() else unicodedata.normalize("NFKC", text)).upper().split())


def has_seconds(stated: str) -> bool:
    return _SECONDS.search(stated) is not None


def read_time(stated: str, zone: tzinfo | None, order: DateOrder | None, received: datetime) -> datetime:
    """`stated` comes from `stated_time`. Messages never quote it: a misplaced column could hold a date of birth."""
    try:
        if _ISO.fullmatch(stated):
            moment = datetime.fromisoformat(stated)
        elif _EPOCH.fullmatch(stated):
            moment = _from_epoch(float(stated))
        elif _NUMBER.fullmatch(stated) and stated.count(".") < 2:
            raise _invalid(
                "the time is a number but no epoch; format a spreadsheet's column as a date and time, "
                "or, for an offset into a call, use --map sequence=COLUMN"
            )
        elif stated.isdigit():
            moment = datetime.fromisoformat(f"{stated[:8]}T{stated[8:]}")
        else:
            moment = _written(stated, zone, order)
        return plausible(moment if moment.tzinfo else _placed(moment, zone, received), received)
    except (ValueError, OverflowError, OSError):
        raise _invalid("the time cannot be read; write it in ISO 8601, such as 2026-03-04T09:30:00Z") from None


def plausible(moment: datetime, received: datetime) -> datetime:
    """Judged against when the record was received, so that reading it again gives the same verdict."""
    if not EARLIEST <= moment < LATEST or moment - received > CLOCK_SKEW:
        raise _invalid("the time is before 2000 or over a day after the turn was sent")
    return moment.astimezone(UTC)


def _invalid(message: str) -> InvalidTurn:
    return InvalidTurn("invalid_time", message)


def _from_epoch(number: float) -> datetime:
    # The plausible range spans less than a factor of 1,000, so at most one unit fits.
    for per_second in (1, 10**3, 10**6, 10**9):
        if number / per_second < LATEST.timestamp():
            break
    return datetime.fromtimestamp(number / per_second, UTC)


def _written(stated: str, zone: tzinfo | None, order: DateOrder | None) -> datetime:
    if not (clock := _CLOCK.search(stated)):
        return datetime.combine(_day(stated, order), time())
    if not (rest := f"{stated[: clock.start()]} {stated[clock.end() :]}".strip()):
        raise _invalid("the time has no date; use --map date=COLUMN, or, for an offset into a call, sequence=COLUMN")
    hour = int(clock["hour"])
    if half := clock["before"] or clock["after"]:
        later = half[0] == "P" or half == "오후"
        if hour > 12 and not later:
            raise ValueError
        hour = hour if hour > 12 else hour % 12 + 12 * later
    micro = int((clock["fraction"] or "").ljust(6, "0")[:6])
    moment = datetime.combine(_day(rest, order), time(hour, int(clock["minute"]), int(clock["second"] or 0), micro))
    if clock["sign"]:
        offset = timedelta(hours=int(clock["hours"]), minutes=int(clock["minutes"] or 0))
        return moment.replace(tzinfo=timezone(-offset if clock["sign"] == "-" else offset))
    if not (name := clock["zone"]) or name in _ZONES:
        return moment.replace(tzinfo=_ZONES.get(name))
    for fold in (0, 1):
        if (placed := moment.replace(tzinfo=zone, fold=fold)).tzname() == name:
            return placed
    raise _invalid("the zone's short name stands for several; name it with --timezone, such as America/Chicago")


@lru_cache(4096)
def _day(stated: str, order: DateOrder | None) -> date:
    words = _FILLER.sub(" ", stated).split()
    if len(words) == 1 and len(words[0]) == 8:
        return date.fromisoformat(words[0])
    if len(words) != 3:
        raise ValueError
    orders: tuple[str, ...] = (order,) if order else ("dmy", "mdy", "ymd")
    if "년" in stated or (len(words[0]) == 4 and words[0].isdigit()):
        orders = ("ymd",)
    elif not all(map(str.isdigit, words)):
        orders = ("dmy", "mdy")
    days = set()
    for each in orders:
        year, month, day = (words[each.index(letter)] for letter in "ymd")
        with suppress(ValueError):
            if len(year) in (2, 4) and len(day) <= 2:
                days.add(date(int(year) + 2000 * (len(year) == 2), _MONTH_NUMBERS.get(month) or int(month), int(day)))
    if len(days) > 1:
        raise _invalid("the date can be read in more than one order; say which with --date-order dmy, mdy or ymd")
    if not days and orders == (order,):
        raise _invalid(f"the date does not fit --date-order {order}")
    if not days:
        raise ValueError
    return days.pop()


def _placed(moment: datetime, zone: tzinfo | None, received: datetime) -> datetime:
    if zone is None:
        raise _invalid("the time has no zone; add one, or name it with --timezone")
    first, second = (moment.replace(tzinfo=zone, fold=fold) for fold in (0, 1))
    if first.utcoffset() == second.utcoffset():
        return first
    for reading in (first, second):
        if abs(reading - received) < timedelta(minutes=30):
            return reading
    raise _invalid("the clocks changed in that hour; add the time's offset, or give it as in --timezone=-05:00")
