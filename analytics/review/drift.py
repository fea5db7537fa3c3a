"""How far customers' words have moved from those that the bundle knows."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tonewire.analytics.review.terms import terms
from tonewire.analytics.words import Telling, Words

_FEWEST_CONVERSATIONS, _RISE, _SURE = 3, 3, 2.5


class Usage(NamedTuple):
    """The words of a sample of turns, without the commonest of the language."""

    words: int
    lacking: int
    """Those that the bundle's vocabulary lacks."""
    conversations: int
    users: Counter[str]
    """For each that it lacks, the conversations that use it."""


def usage(texts: Iterable[tuple[int, str]], words: Words) -> Usage:
    """Each text comes with its conversation's number."""
    said = [(conversation, terms(text).values()) for conversation, text in texts]
    counts = Counter(form for _, forms in said for form in forms)
    lacking = {form for form in counts if not words.knows(form)}
    uses = {(conversation, form) for conversation, forms in said for form in forms if form in lacking}
    users = Counter(form for _, form in uses)
    return Usage(counts.total(), sum(counts[form] for form in lacking), len(dict(said)), users)


def rising(periods: Sequence[Usage], count: int) -> list[Telling]:
    """The words that the bundle lacks and that clearly more conversations use in the last quarter of the periods."""
    cut = len(periods) * 3 // 4
    (before, earlier), (now, later) = (_together(part) for part in (periods[:cut], periods[cut:]))
    found = []
    for word, times in now.items() if earlier else ():
        expected = (before[word] + 1) * later / earlier
        if times >= max(_FEWEST_CONVERSATIONS, _RISE * expected, expected + _SURE * times**0.5):
            found.append(Telling(word, times / later, before[word] / earlier))
    return sorted(found, key=lambda row: (row.other_share - row.share, row.word))[:count]


def _together(periods: Sequence[Usage]) -> tuple[Counter[str], int]:
    users: Counter[str] = Counter()
    for period in periods:
        users.update(period.users)
    return users, sum(period.conversations for period in periods)
