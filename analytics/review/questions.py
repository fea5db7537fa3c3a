"""Sorting wordings into one group for each question."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from tonewire.analytics.review.terms import terms

_ALIKE = 0.45
"""The cosine from which two groups are one."""
_PASSES = 2
"""The second joins groups that began around different wordings and have grown alike."""


class _Group(NamedTuple):
    wordings: list[str]
    stems: dict[str, float]
    """The sum of their vectors."""


def same_questions(asked: Mapping[str, int]) -> list[list[str]]:
    """Takes each wording with how often it came, and leaves out those with no subject. A group's most typical is first.

    It goes by words alone, since it must take thousands. groups.py can afford the encoder, for hundreds.
    """
    vectors = _vectors(asked)
    # Plain wordings go first, so that groups form around them.
    plain_first = sorted(vectors, key=lambda text: (-asked[text], len(vectors[text]), text))
    groups = [_Group([text], vectors[text]) for text in plain_first]
    for _ in range(_PASSES):
        groups = sorted(_joined(groups), key=lambda group: -len(group.wordings))

    def typical_first(group: _Group) -> list[str]:
        fit = {text: sum(group.stems[stem] * part for stem, part in vectors[text].items()) for text in group.wordings}
        return sorted(fit, key=lambda text: (-asked[text], -fit[text]))

    return list(map(typical_first, groups))


def _joined(groups: Iterable[_Group]) -> list[_Group]:
    """Each in turn joins the most alike of those before it, or stands alone."""
    kept: list[_Group] = []
    lengths: list[float] = []
    places: defaultdict[str, list[int]] = defaultdict(list)
    for group in groups:
        cosines: defaultdict[int, float] = defaultdict(float)
        length = math.hypot(*group.stems.values())
        for stem, part in group.stems.items():
            for place in places[stem]:
                cosines[place] += part * kept[place].stems[stem] / (length * lengths[place])
        if cosines.get(place := max(cosines, key=cosines.__getitem__, default=-1), 0) < _ALIKE:
            place = len(kept)
            kept.append(_Group([], {}))
            lengths.append(0)
        wordings, stems = kept[place]
        wordings += group.wordings
        for stem, part in group.stems.items():
            if stem not in stems:
                places[stem].append(place)
            stems[stem] = stems.get(stem, 0) + part
        lengths[place] = math.hypot(*stems.values())
    return kept


def _vectors(wordings: Iterable[str]) -> dict[str, dict[str, float]]:
    """Of length 1. A rare stem weighs only a little more, since a frequent question makes its own stems common."""
    stems = {text: found for text in wordings if (found := terms(text))}
    counts = Counter(stem for found in stems.values() for stem in found)
    rarity = {stem: math.sqrt(1 + math.log(len(stems) / count)) for stem, count in counts.items()}
    lengths = {text: math.hypot(*map(rarity.__getitem__, found)) for text, found in stems.items()}
    return {text: {stem: rarity[stem] / lengths[text] for stem in found} for text, found in stems.items()}
