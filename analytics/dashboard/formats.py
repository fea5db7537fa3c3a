"""How the templates write numbers and names."""

from datetime import datetime, tzinfo

NOTHING = "–"


def thousands(value: float) -> str:
    return f"{value:,.0f}"


def percent(share: float | None, digits: int = 1) -> str:
    return NOTHING if share is None else f"{share:.{digits}%}"


def signed(score: float | None) -> str:
    return NOTHING if score is None else f"{score:+z.2f}".replace("-", "−").replace("+0.00", "0.00")


def duration(seconds: float) -> str:
    for size, unit in ((86400, "days"), (3600, "h"), (60, "min")):
        if seconds >= (size if size == 60 else 2 * size):
            return f"{seconds // size:,.0f} {unit}"
    return f"{max(seconds, 0):.0f} s"


def when(seconds: float, zone: tzinfo) -> str:
    time = datetime.fromtimestamp(seconds, zone)
    year = "" if time.year == datetime.now(zone).year else f" {time.year}"
    return f"{time.day} {time:%b}{year}, {time:%H:%M}"


def spoken(name: str) -> str:
    """An intent's path or a sentiment's level."""
    return name.replace("_", " ").replace("/", " › ")


FORMATS = {function.__name__: function for function in (thousands, percent, signed, duration, when, spoken)}
