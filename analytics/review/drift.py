"""How far customers' words have moved from those that the bundle knows."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from tonewire.analytics.review.terms import terms
from tonewire.analytics.words import Telling, Words

_RISE, _SURE = 3, 2.5
"""A factor, and standard errors."""


class Usage(NamedTuple):
    """The words of a sample of turns, without the commonest of the language."""

    words: int
    lacking: int
    """Those that the bundle's vocabulary lacks."""
    conversations: int
    users: Counter[str]
    """For each that it lacks, the conversations that use it."""

    @property
    def drift(self) -> float | None:
        return self.lacking / self.words if self.words else None


def usage(texts: Iterable[tuple[int, str]], words: Words) -> Usage:
    """Each text comes with its conversation's number."""
    said = [(conversation, terms(text).values()) for conversation, text in texts]
    counts = Counter(form for _, forms in said for form in forms)
    lacking = {form for form in counts if not words.knows(form)}
    uses = {(conversation, form) for conversation, forms in said for form in forms if form in lacking}
    users = Counter(form for _, form in uses)
    return Usage(counts.total(), sum(counts[form] for form in lacking), len(dict(said)), users)


def together(periods: Iterable[Usage]) -> Usage:
    whole = Usage(0, 0, 0, Counter())
    for period in periods:
        whole.users.update(period.users)
        whole = Usage(
            whole.words + period.words,
            whole.lacking + period.lacking,
            whole.conversations + period.conversations,
            whole.users,
        )
    return whole


def rising(before: Usage, lately: Usage, count: int) -> list[Telling]:
    """The words that the bundle lacks and that clearly more conversations use than before."""
    found = []
    for word, times in lately.users.items() if before.conversations else ():
        expected = (before.users[word] + 1) * lately.conversations / before.conversations
        if times >= max(_RISE * expected, expected + _SURE * times**0.5):
            found.append(Telling(word, times / lately.conversations, before.users[word] / before.conversations))
    return sorted(found, key=lambda row: (row.other_share - row.share, row.word))[:count]
