"""Candidate intents: groups of alike requests that match no intent."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tonewire.analytics.review.terms import terms
from tonewire.analytics.review.turns import Candidate, likeness
from tonewire.models.engines.engine import Floats
from tonewire.models.labeller import Labeller

FEWEST = 3
"""Conversations in a group."""
_ALIKE = 0.15
"""The mean likeness at which two groups are one."""
_WORDS = 6


class Group(NamedTuple):
    turns: list[Candidate]
    """The most typical first, and repeated texts last."""
    words: list[str]


def group(requests: Sequence[Candidate], labeller: Labeller) -> list[Group]:
    """The largest first. The work grows with the cube of their number, so give it hundreds."""
    if len(requests) < FEWEST:
        return []
    alike = likeness(requests, labeller)
    groups = []
    for members in _average_linkage(alike):
        typical = np.argsort(-alike[np.ix_(members, members)].sum(axis=1), kind="stable")
        turns = [requests[members[place]] for place in typical]
        firsts = {turn.text: turn for turn in reversed(turns)}
        turns.sort(key=lambda turn: firsts[turn.text] is not turn)
        if len({turn.conversation_id for turn in turns}) >= FEWEST and (words := _shared_words(turns)):
            groups.append(Group(turns, words))
    return sorted(groups, key=lambda found: (-len(found.turns), found.words))


def _average_linkage(alike: Floats) -> list[list[int]]:
    between = alike.copy()
    np.fill_diagonal(between, -np.inf)
    members = {place: [place] for place in range(len(between))}
    while True:
        kept, joined = divmod(int(between.argmax()), len(between))
        if between[kept, joined] < _ALIKE:
            return list(members.values())
        sizes = len(members[kept]), len(members[joined])
        between[kept] = between[:, kept] = (sizes[0] * between[kept] + sizes[1] * between[joined]) / sum(sizes)
        between[joined] = between[:, joined] = -np.inf
        members[kept] += members.pop(joined)


def _shared_words(turns: Sequence[Candidate]) -> list[str]:
    """None unless one is in a third of the turns: such a group has no subject that could be named."""
    forms: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for turn in turns:
        for stem, form in terms(turn.text).items():
            forms[stem][form] += 1
    shared = sorted((found for found in forms.values() if found.total() > 1), key=lambda found: -found.total())
    if not shared or shared[0].total() < max(FEWEST, len(turns) / 3):
        return []
    return [min(found, key=lambda form: (-found[form], len(form))) for found in shared[:_WORDS]]
