"""What a rise is made of. It is looked up each time, so an erased conversation is in no later notice or page."""

import msgspec
from msgspec.structs import asdict, replace

from tonewire.analytics.alerts.incident import Incident
from tonewire.analytics.background import at_once
from tonewire.analytics.database import Database
from tonewire.analytics.selection import Conversation, Tally, latest, tallies, total
from tonewire.analytics.words import Bag, Telling, Words

_BEFORE_CONVERSATIONS, _BEFORE_SECONDS = 2000, 7 * 86400
_SAMPLE, _INTENTS, _WORDS = 100, 4, 8


class Cause(msgspec.Struct, frozen=True):
    intent: str
    negative: int
    expected: float
    """Had the slice's conversations been like those just before."""


class Explanation(msgspec.Struct, frozen=True):
    total: Tally
    intents: list[Cause]
    words: list[Telling]
    examples: list[Conversation]


def explain(database: Database, words: Words, incident: Incident, until: int, examples: int) -> Explanation:
    during = incident.selection(incident.began, until + 1)
    (parts, upset, listed), (parts_before, earlier) = at_once(
        lambda: (
            tallies(database, during, "intent"),
            words.sample(database, during, "is_negative", ["1"], _SAMPLE)["1"],
            latest(database, replace(during, mood="negative"), examples),
        ),
        lambda: _before(database, words, incident),
    )
    whole = total("", parts)
    scale = whole.scored / max(total("", parts_before).scored, 1)
    expected = {part.name: part.negative * scale for part in parts_before}
    causes = [Cause(part.name, part.negative, expected.get(part.name, 0)) for part in parts]
    causes.sort(key=lambda cause: cause.expected - cause.negative)
    return Explanation(
        whole,
        [cause for cause in causes[:_INTENTS] if cause.negative - cause.expected >= max(1, whole.negative / 20)],
        words.telling(upset, earlier, _WORDS),
        listed,
    )


def _before(database: Database, words: Words, incident: Incident) -> tuple[list[Tally], list[Bag]]:
    before = incident.selection(incident.began - _BEFORE_SECONDS, incident.began)
    reach = database.row("reach_back", dict[str, int], count=_BEFORE_CONVERSATIONS, **asdict(before))
    before = replace(before, start=reach["start_second"])
    return tallies(database, before, "intent"), words.sample(database, before, "is_scored", ["1"], _SAMPLE)["1"]
