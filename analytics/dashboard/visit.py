"""What one request asks for: the filters in its address, read in the viewer's time zone."""

from collections.abc import Callable, Mapping
from datetime import UTC, datetime, tzinfo
from functools import lru_cache
from typing import Any, NamedTuple
from urllib.parse import urlencode

from tonewire.analytics.dashboard.formats import when
from tonewire.analytics.database import Database
from tonewire.analytics.review.offers import Offers
from tonewire.analytics.selection import Selection, first_start, read_extent
from tonewire.analytics.words import Words
from tonewire.models.labeller import Labeller

HOUR, DAY = 3600, 86400
RANGES = {
    "1h": ("Last hour", HOUR),
    "6h": ("Last 6 hours", 6 * HOUR),
    "24h": ("Last 24 hours", DAY),
    "7d": ("Last 7 days", 7 * DAY),
    "30d": ("Last 30 days", 30 * DAY),
    "latest": ("Latest data", 30 * DAY),
    "all": ("All data", 200 * 365 * DAY),
}
FILTERS = ("queue", "channel", "language", "intent")
"""They follow the viewer from page to page."""
NARROWERS = ("topic", "role", "agent", "mood")
_YEARS = range(2000, 2100)


class Problem(Exception):
    """Shown to the viewer in place of the page."""

    def __init__(self, status: int, title: str, advice: str) -> None:
        self.status, self.title, self.advice = status, title, advice


class Site(NamedTuple):
    """What all requests share."""

    database: Database
    labeller: Callable[[], Labeller]
    """The one that serves now. Each request asks once, and uses it from its own thread."""
    offers: Offers


class Visit:
    def __init__(self, site: Site, reviewer: str, query: Mapping[str, str], zone: tzinfo, now: int) -> None:
        self.database, self.labeller, self.offers = site.database, site.labeller(), site.offers
        self.reviewer, self.query, self.zone, self.now = reviewer, query, zone, now
        self.words = _words(self.labeller)
        self.extent = read_extent(self.database)
        last = self.extent.last
        self.fell_back = not query.keys() & {"range", "from", "to"} and last is not None and last < now - DAY
        """Nothing is recent and no time was asked for, so the latest data is shown in place of an empty day."""
        self.range = "latest" if self.fell_back else query.get("range", "24h")
        if query.keys() & {"from", "to"}:
            self.range = "custom"
        start, end = self._span()
        self.selection = Selection(start, end, **{name: query.get(name, "") for name in FILTERS + NARROWERS})

    def link(self, path: str, **changes: Any) -> str:
        """To a page with the same time and filters, but for the changes. `span` sets the time, in seconds."""
        kept = {name: self.query.get(name) for name in ("range", "from", "to", *FILTERS)}
        if span := changes.pop("span", None):
            kept |= {"range": None} | dict(zip(("from", "to"), map(instant, span), strict=True))
        elif "range" in changes:
            kept |= {"from": None, "to": None}
        query = urlencode({name: value for name, value in (kept | changes).items() if value}, safe=":/")
        return f"{path}?{query}" if query else path

    def again(self, path: str, **changes: Any) -> str:
        """Like `link`, but keeping what narrows this page alone."""
        return self.link(path, **{name: self.query.get(name) for name in (*NARROWERS, "id", "number")} | changes)

    def first(self) -> int:
        return first_start(self.database)

    def local(self, seconds: float) -> datetime:
        return datetime.fromtimestamp(seconds, self.zone)

    def when(self, seconds: float) -> str:
        return when(seconds, self.zone)

    def number(self, name: str, default: int = 1) -> int:
        text = self.query.get(name, str(default))
        if not (text.isascii() and text.isdigit() and len(text) <= 6 and int(text)):
            raise Problem(400, "This address cannot be read", f"“{name}” must be a whole number from 1 to 999,999.")
        return int(text)

    def _span(self) -> tuple[int, int]:
        if self.range == "custom" and self.query.keys() & {"from", "to"}:
            end = self._time("to") if "to" in self.query else self.now + 1
            start = self._time("from") if "from" in self.query else end - DAY
            if start >= end:
                raise Problem(400, "This time range is empty", "Its start must be before its end.")
            return start, end
        if self.range not in RANGES:
            raise Problem(400, "This address cannot be read", f"“range” must be one of {', '.join(RANGES)}.")
        seconds = RANGES[self.range][1]
        if self.range not in ("latest", "all"):
            end = self.now // 60 * 60 + 60
            return end - seconds, end
        end = (self.extent.last or self.now) // 60 * 60 + 60
        return max((self.first() or self.now) // 60 * 60, end - seconds), end

    def _time(self, name: str) -> int:
        try:
            if (time := datetime.fromisoformat(self.query[name])).year in _YEARS:
                return int(time.replace(tzinfo=time.tzinfo or self.zone).timestamp())
        except ValueError:
            pass
        advice = f"“{name}” must be a time of this century, such as 2026-03-04T09:30."
        raise Problem(400, "This address cannot be read", advice)


@lru_cache(1)
def _words(labeller: Labeller) -> Words:
    return Words(labeller.description.words)


def instant(seconds: int) -> str:
    """In UTC, so that a link shows the same conversations in every time zone."""
    return datetime.fromtimestamp(seconds, UTC).strftime("%Y-%m-%dT%H:%M:%SZ").replace(":00Z", "Z")
