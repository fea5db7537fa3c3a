"""Varying each conversation from epoch to epoch, so that the networks cannot lean on what is accidental in the files.

In most training data complaints are longer and messier than calm turns. Left to that, a model calls every long or
garbled turn negative.
"""

import random

from tonewire.models.label import SENTIMENTS
from tonewire.models.reader import CUSTOMER, Reader
from tonewire.training.batches import UNLABELLED, Step, Stretch

_NEUTRAL = SENTIMENTS.index("neutral")
_NO_INTENT = 0

_START_LATE = 0.1
_LENGTHEN = 0.25
_GARBLE = 0.3
_GARBLED_TOKENS = 0.08


class Variation:
    def __init__(self, reader: Reader, tokens: int) -> None:
        self._reader, self._tokens = reader, tokens

    def __call__(self, stretch: Stretch, chance: random.Random) -> Stretch:
        if chance.random() < _START_LATE:  # A worker also meets conversations that are already under way.
            stretch = stretch[chance.choice([0, *(i for i, step in enumerate(stretch) if step.side == CUSTOMER)]) :]
        calm = [step for step in stretch if step.sentiment == _NEUTRAL and not step.negative_share]
        return [self._vary(step, calm, chance) if step.side == CUSTOMER else step for step in stretch]

    def _vary(self, step: Step, calm: list[Step], chance: random.Random) -> Step:
        ids, intent = self._reader.inside(step.ids), step.intent
        if calm and chance.random() < _LENGTHEN:
            for other in chance.sample(calm, min(len(calm), chance.randint(1, 3))):
                if other is not step and len(ids) + len(more := self._reader.inside(other.ids)) <= self._reader.room:
                    ids = ids + more if chance.random() < 0.5 else more + ids
                    if other.intent not in (_NO_INTENT, intent):
                        intent = other.intent if intent == _NO_INTENT else UNLABELLED
        if chance.random() < _GARBLE:
            garbled = []
            for token in ids:
                garbled += [token, chance.randrange(self._tokens)] if chance.random() < _GARBLED_TOKENS else [token]
            ids = garbled if len(garbled) <= self._reader.room else ids
        return step._replace(ids=self._reader.opening + ids + self._reader.closing, intent=intent)
