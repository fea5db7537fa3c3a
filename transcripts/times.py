"""Reading a turn's time."""

import re
from datetime import UTC, datetime, timedelta, tzinfo

from tonewire.transcripts.errors import InvalidTurn

EARLIEST = datetime(2000, 1, 1, tzinfo=UTC)
LATEST = datetime(2200, 1, 1, tzinfo=UTC)
CLOCK_SKEW = timedelta(days=1)

# Nine digits reach back to 1973. Eight are a date such as 20260304, which ISO 8601 covers.
_EPOCH = re.compile(r"\d{9,19}(\.\d+)?")


def read_time(value: str | float, zone: tzinfo | None, received: datetime) -> datetime:
    """ISO 8601, or an epoch in seconds or finer. A time that states no zone gets `zone`, if there is one."""
    try:
        if isinstance(value, str) and not _EPOCH.fullmatch(value := value.strip()):
            time = datetime.fromisoformat(value.upper().replace(" UTC", "Z"))
        else:
            time = _from_epoch(float(value))
    except (ValueError, OverflowError, OSError):
        raise InvalidTurn(
            "invalid_time", "the time is neither ISO 8601, such as 2026-03-04T09:30:00Z, nor an epoch"
        ) from None
    if time.tzinfo is None:
        if zone is None:
            return time  # `Turn` refuses it.
        time = time.replace(tzinfo=zone)
    return plausible(time, received)


def plausible(time: datetime, received: datetime) -> datetime:
    """Judged against when the record was received, so that reading it again gives the same verdict."""
    if not EARLIEST <= time < LATEST or time - received > CLOCK_SKEW:
        raise InvalidTurn(
            "invalid_time", f"the time {time.isoformat()} is before 2000 or over a day after the turn was sent"
        )
    return time.astimezone(UTC)


def _from_epoch(number: float) -> datetime:
    # The plausible range spans less than a factor of 1,000, so at most one unit fits.
    for per_second in (1, 10**3, 10**6, 10**9):
        if number / per_second < LATEST.timestamp():
            break
    return datetime.fromtimestamp(number / per_second, UTC)
