"""What a step of the reader's training sees: utterances, each with a stretch of some passage."""

import random
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from tonewire.models.knowledge.passage import Passage
from tonewire.models.replies.framing import SPAN_TOKENS, Framer, Window
from tonewire.models.replies.reading import NO_PASSAGE
from tonewire.training.replies.examples import Utterance

_ASTRAY_SHARE = 0.25
"""How often an answered question also meets text of its article that lacks the answer, as a search would bring."""
_SHORT_SHARE = 0.8
_SHORT_TOKENS = 4, 24


class Lesson(NamedTuple):
    """Only its plan, since a large file's windows would take gigabytes."""

    utterance: Utterance
    passage: Passage
    start: int
    stop: int
    span: tuple[int, int] | None = None
    """The answer's first and last token. All four count the passage's tokens."""


class Planner:
    """A step's cost goes by its tokens, so it crops passages to about `crop_tokens`. With 0 it gives none."""

    def __init__(self, framer: Framer, utterances: Sequence[Utterance], crop_tokens: int) -> None:
        self._framer, self._crop = framer, crop_tokens
        asked = {each.passage: each.language for each in utterances if each.passage}
        self._passages = list(asked)
        self._articles, self._by_language = defaultdict[str, list[Passage]](list), defaultdict[str, list[Passage]](list)
        for passage, language in asked.items():
            self._articles[passage.file].append(passage)
            self._by_language[language].append(passage)
        self._tokens, self._utterance = cache(framer.tokens), cache(framer.utterance)

    def plan(self, utterance: Utterance, chance: random.Random) -> list[Lesson]:
        """The utterance's own lesson comes first."""
        if not self._crop:
            return [Lesson(utterance, NO_PASSAGE, 0, 0)]
        size = chance.randint(self._crop // 2, self._crop * 3 // 2)
        if not (passage := utterance.passage):
            # Requests get the same short stretches as small talk, or their length would give small talk away.
            size = chance.randint(*_SHORT_TOKENS) if chance.random() < _SHORT_SHARE else size
            passage = chance.choice(self._by_language.get(utterance.language, self._passages))
            return [self._anywhere(utterance, passage, size, chance)]
        if not utterance.answers:
            return [self._anywhere(utterance, passage, self._crop * 3 // 2, chance)]
        start, end = utterance.answers[0]
        places = self._tokens(passage.text).places
        if not (inside := [number for number, (first, last) in enumerate(places) if first < end and last > start]):
            return []
        span = inside[0], min(inside[-1], inside[0] + SPAN_TOKENS - 1)
        size = max(size, span[1] - span[0] + self._crop // 2)
        before = round(chance.uniform(0.2, 0.8) * (size - (span[1] - span[0] + 1)))
        first = max(0, min(span[0] - before, len(places) - size))
        lessons = [Lesson(utterance, passage, first, first + size, span)]
        if chance.random() < _ASTRAY_SHARE:
            for other in (passage, chance.choice(self._articles[passage.file])):
                astray = self._anywhere(utterance, other, size, chance)
                apart = astray.passage != passage or astray.stop <= span[0] or astray.start > span[1]
                if apart and passage.text[start:end] not in self.window(astray).passage.covered():
                    return [*lessons, astray]
        return lessons

    def window(self, lesson: Lesson) -> Window:
        stretch = self._tokens(lesson.passage.text).cut(lesson.start, lesson.stop)
        heading = self._framer.heading(lesson.passage.heading)
        return self._framer.window(self._utterance(lesson.utterance.text), heading, stretch)

    def length(self, lesson: Lesson) -> int:
        stop = min(lesson.stop, len(self._tokens(lesson.passage.text).ids))
        beside = self._utterance(lesson.utterance.text), self._framer.heading(lesson.passage.heading)
        return stop - lesson.start + sum(len(tokens.ids) for tokens in beside)

    def _anywhere(self, utterance: Utterance, passage: Passage, size: int, chance: random.Random) -> Lesson:
        start = chance.randint(0, max(0, len(self._tokens(passage.text).ids) - size))
        return Lesson(utterance, passage, start, start + size)
