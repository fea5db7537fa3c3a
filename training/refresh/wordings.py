"""The very words that people judged, so that the same mistake is not made twice."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from typing import TypeVar

from tonewire.analytics.corrections import Field
from tonewire.analytics.review.terms import terms
from tonewire.models.habits import wording_of
from tonewire.models.words import split_words
from tonewire.training.examples import Example
from tonewire.training.refresh.lessons import SHARED_BY, Rows

Truth = TypeVar("Truth")

_STOCK_WORDS, _STOCK_TURNS = 2, 3
_HARMLESS_DIGITS = 2


def agreed_wordings(
    field: Field, taught: Rows, traffic: Rows, allowed: Container[Truth], vocabulary: Sequence[str]
) -> dict[str, Truth]:
    """By wording, the label that most of its judgements gave.

    A stock phrase has none: one sarcastic "thank you" must not turn all the others. Nor has a wording with a word or
    number that few customers use, since a name or a PIN could be guessed back from its digest.
    """
    met = Counter(tuple(split_words(example.turn.text)) for example in traffic.turns())
    ordinary = _shared_details([*taught.turns(), *traffic.turns()]) | terms(" ".join(vocabulary)).keys()
    votes = defaultdict[str, Counter[Truth]](Counter)
    for example in taught.turns():
        if (truth := getattr(example, field)) in allowed and _details(text := example.turn.text) <= ordinary:
            words = tuple(split_words(text))
            if met[words] < _STOCK_TURNS or (len(words) > _STOCK_WORDS and terms(text)):
                votes[wording_of(text)][truth] += 1
    return {
        wording: truth
        for wording, counts in sorted(votes.items())
        for truth, count in counts.items()
        if 2 * count > counts.total()
    }


def _details(text: str) -> set[str]:
    """The stems of all but the commonest words, and the digits as one number, however they are spaced."""
    digits = re.sub(r"\D", "", text)
    return {*terms(text), digits} if len(digits) > _HARMLESS_DIGITS else set(terms(text))


def _shared_details(examples: Iterable[Example]) -> set[str]:
    said = {(detail, each.turn.conversation_id or id(each)) for each in examples for detail in _details(each.turn.text)}
    return {detail for detail, count in Counter(detail for detail, _ in said).items() if count >= SHARED_BY}
