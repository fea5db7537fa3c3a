"""What a refresh has learnt from a centre's corrections, on top of the graphs.

Each language has a habit of its own, so corrections in one cannot move the labels of another.
"""

import hashlib
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from tonewire.models.bundle import Description, Habit, SentimentTask
from tonewire.models.decisions import Doubles, Mood, moods, softmax
from tonewire.models.engines.engine import Floats, Integers
from tonewire.models.label import SENTIMENTS, Label
from tonewire.models.languages import declared_language, detected_language
from tonewire.models.reader import CUSTOMER, Reading
from tonewire.models.runtime import Pieces
from tonewire.models.words import is_hangul, split_words
from tonewire.transcripts.turn import Turn


class Tokens(NamedTuple):
    """The distinct tokens of some pieces, end to end."""

    ids: Integers
    starts: Integers
    shares: Doubles


def tokens_of(pieces: Pieces) -> Tokens:
    distinct = [sorted(set(piece)) for piece in pieces]
    sizes = np.array(list(map(len, distinct)))
    ids = np.fromiter(chain.from_iterable(distinct), np.int64)
    return Tokens(ids, sizes.cumsum() - sizes, np.repeat(sizes**-0.5, sizes))


def features_of(logits: Floats, vectors: Floats) -> Doubles:
    """What a habit weighs besides the tokens: a 1, the logits, their probabilities and the piece's vector."""
    return np.hstack([np.ones((len(logits), 1)), logits - logits.mean(1, keepdims=True), softmax(logits), vectors])


def language_after(turn: Turn, earlier: str | None) -> str | None:
    """The customer's language. A turn that is too short to tell leaves it as it was, and an agent's only starts it."""
    if earlier and turn.role != "customer":
        return earlier
    if declared := declared_language(turn.language):
        return declared
    words = split_words(turn.text)
    return detected_language(words) or ("ko" if any(map(is_hangul, words)) else earlier)


def wording_of(text: str) -> str:
    """A digest, so that a bundle quotes nobody. Case, spacing and a final full stop make no difference."""
    plain = " ".join(text.casefold().replace("’", "'").split()).removesuffix(".")
    return hashlib.blake2b(plain.encode(errors="replace"), digest_size=8).hexdigest()


def recalled(label: Label, text: str, about: Description) -> Label:
    """What people made of these very words comes first. As in the views, a changed label counts as certain."""
    wording = wording_of(text)
    if about.sentiment and (level := about.sentiment.wordings.get(wording, label.sentiment)) != label.sentiment:
        place = SENTIMENTS.index(level)
        label = replace(label, sentiment=level, p_negative=float(place < 2), score=place / 2 - 1)
    if about.intent and (intent := about.intent.wordings.get(wording, label.intent)) != label.intent:
        label = replace(label, intent=intent, intent_confidence=1.0 if intent else None)
    if about.faq and wording in about.faq.wordings:
        label = replace(label, faq=about.faq.wordings[wording] or None)
    return label


class Habits:
    def __init__(self, task: SentimentTask) -> None:
        self._task = task
        self._layers = {language: _Layer(task, habit) for language, habit in task.habits.items()}

    def moods(
        self, logits: Floats, vectors: Floats, readings: Sequence[Reading | None], languages: Sequence[str | None]
    ) -> list[Mood]:
        """`logits` and `vectors` have a row for each piece of the customers' turns among `readings`."""
        found = moods(logits, self._task)
        if not self._layers:
            return found
        turns = zip(readings, languages, strict=True)
        pieces = [(ids, language) for read, language in turns if read and read.side == CUSTOMER for ids in read.pieces]
        for language, layer in self._layers.items():
            if rows := [row for row, (_, spoken) in enumerate(pieces) if spoken == language]:
                moved = layer.moods(logits[rows], vectors[rows], [pieces[row][0] for row in rows])
                for row, mood in zip(rows, moved, strict=True):
                    found[row] = mood
        return found


class _Layer:
    def __init__(self, task: SentimentTask, habit: Habit) -> None:
        self._task = SentimentTask(task.shape, habit.negative_threshold, habit.positive_threshold)
        self._weights = np.array(habit.weights)
        self._table = np.zeros((max(habit.tokens, default=0) + 2, len(SENTIMENTS)), np.float32)
        for token, weights in habit.tokens.items():
            self._table[token] = weights

    def moods(self, logits: Floats, vectors: Floats, pieces: Pieces) -> list[Mood]:
        ids, starts, shares = tokens_of(pieces)
        of_tokens = np.add.reduceat(self._table.take(ids, axis=0, mode="clip") * shares[:, None], starts)
        # BLAS would round differently with the number of rows.
        of_features = np.einsum("rf,fl->rl", features_of(logits, vectors), self._weights)
        return moods(logits + of_features + of_tokens, self._task)
