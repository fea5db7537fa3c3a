"""What is sent when an incident opens or resolves."""

import re
from datetime import UTC, datetime
from typing import Literal
from urllib.parse import urlencode

import msgspec

from tonewire.analytics.alerts.explanation import Cause, explain
from tonewire.analytics.alerts.incident import Incident
from tonewire.analytics.database import Database
from tonewire.analytics.words import Words

Event = Literal["opened", "resolved"]

_EXAMPLES = 3
_NAME_CHARACTERS = 120
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class Notice(msgspec.Struct, frozen=True, kw_only=True):
    """It links to conversations and never quotes one, since names and addresses are not redacted."""

    id: str
    """The same for an incident's opening and its resolution, and for a repeat of either."""
    event: Event
    kind: str
    title: str
    summary: str
    link: str
    began: datetime
    opened: datetime
    resolved: datetime | None = None
    queue: str | None = None
    intent: str | None = None
    conversations: int = 0
    negative: int = 0
    usual: float = 0
    intents: list[Cause] = []
    words: list[str] = []
    examples: list[str] = []

    def body(self) -> str:
        causes = [f"{_line(c.intent or 'no intent')} ({c.negative:,}, usually {c.expected:,.0f})" for c in self.intents]
        lines = [self.summary]
        lines += [
            f"{name}: {', '.join(items)}" for name, items in (("Intents", causes), ("Words", self.words)) if items
        ]
        return "\n".join([*lines, f"Details: {self.link}", *(f"Example: {link}" for link in self.examples)])


def compose(
    database: Database, words: Words, incident: Incident, event: Event, dashboard: str, *, stored: bool = True
) -> Notice:
    """An incident that is not stored has no page, so its link goes to the overview of that time."""
    resolved = incident.resolved if event == "resolved" else None
    since = f"{_time(incident.began):%H:%M} UTC"
    length = f"{((resolved or incident.opened) - incident.began) // 60 + 1:,} min"
    where = dict(incident.slices[:1])
    span = {
        "from": _time(incident.began - 3600).isoformat(),
        "to": _time((resolved or incident.opened) + 1).isoformat(),
    }
    page = (
        f"incident?number={incident.number}"
        if stored
        else "?" + urlencode(span | {k: v for k, v in where.items() if k})
    )
    notice = Notice(
        id=f"tonewire-{incident.number}-{incident.opened}",
        event=event,
        kind=incident.kind,
        title=_line(f"{'Resolved: ' if resolved else ''}#{incident.number} {incident.title()}"),
        summary=f"Conversations are arriving again, after a silence of about {length}."
        if resolved
        else f"None has been stored since {since}, where at least {incident.usual:,.0f} were expected. "
        "Check the producers, Kafka and the workers.",
        link=f"{dashboard}/{page}",
        began=_time(incident.began),
        opened=_time(incident.opened),
        resolved=_time(resolved) if resolved else None,
        queue=where.get("queue"),
        intent=where.get("intent"),
        usual=round(incident.usual, 4),
    )
    if incident.kind == "silence":
        return notice

    found = explain(database, words, incident, resolved or incident.opened, _EXAMPLES)
    scored, negative = (
        (found.total.scored, found.total.negative) if resolved else (incident.conversations, incident.negative)
    )
    summary = (
        f"{negative:,} of {scored:,} conversations since {since} turned negative ({negative / max(scored, 1):.0%}). "
    )
    summary += f"The usual share is {incident.usual:.0%}."
    if resolved:
        ending = "It has stayed high, and now counts as usual" if incident.lasting else "It is back to usual"
        summary = f"{ending}, after {length}. {summary}"
    return msgspec.structs.replace(
        notice,
        summary=summary,
        conversations=scored,
        negative=negative,
        intents=[Cause(cause.intent, cause.negative, round(cause.expected, 1)) for cause in found.intents],
        words=[telling.word[:40] for telling in found.words],
        examples=[f"{dashboard}/conversation?{urlencode({'id': c.conversation_id})}" for c in found.examples],
    )


def _time(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def _line(text: str) -> str:
    """A queue's name must not start a new line of a message, or a new header of an e-mail."""
    return _CONTROL.sub(" ", text)[:_NAME_CHARACTERS]
