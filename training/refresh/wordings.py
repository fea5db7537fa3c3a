"""The very words that people judged, so that the same mistake is not made twice."""

from collections import Counter, defaultdict
from collections.abc import Container
from typing import TypeVar

from tonewire.analytics.corrections import Field
from tonewire.analytics.review.terms import terms
from tonewire.models.habits import wording_of
from tonewire.models.words import split_words
from tonewire.training.refresh.lessons import Rows

Truth = TypeVar("Truth")

_STOCK_WORDS, _STOCK_TURNS = 2, 3


def agreed_wordings(field: Field, taught: Rows, traffic: Rows, allowed: Container[Truth]) -> dict[str, Truth]:
    """By wording, the label that most of its judgements gave.

    A stock phrase has none: one sarcastic "thank you" must not turn all the others.
    """
    met = Counter(wording_of(example.turn.text) for example in traffic.turns())
    votes = defaultdict[str, Counter[Truth]](Counter)
    for example in taught.turns():
        if (truth := getattr(example, field)) in allowed:
            wording = wording_of(text := example.turn.text)
            if met[wording] < _STOCK_TURNS or (len(split_words(text)) > _STOCK_WORDS and terms(text)):
                votes[wording][truth] += 1
    return {
        wording: truth
        for wording, counts in sorted(votes.items())
        for truth, count in counts.items()
        if 2 * count > counts.total()
    }
