"""A stored customer's turn, as the choosing and the grouping see it."""

import hashlib
from collections import Counter
from collections.abc import Sequence

import msgspec
import numpy as np

from tonewire.analytics.background import at_once
from tonewire.analytics.review.terms import terms
from tonewire.models.engines.engine import Floats
from tonewire.models.label import Intent, Sentiment
from tonewire.models.labeller import Labeller
from tonewire.models.reader import CUSTOMER
from tonewire.transcripts.turn import Turn

HELD_OUT_ONE_IN = 5
SMALL_TALK: Intent = ("small_talk",)
_READ_CHARACTERS, _ENCODED_CHARACTERS = 300, 80
"""Of each turn, which bounds a page's work. A request is in its first sentences."""
_WORDS_WEIGHT = 0.75


class Candidate(msgspec.Struct, frozen=True, kw_only=True):
    """The fields are named as in the `turns` view and in what `tonewire label` prints."""

    conversation_id: str
    turn_id: str = ""
    text: str
    language: str | None = None
    sentiment: Sentiment | None = None
    p_negative: float | None = None
    score: float | None = None
    intent: Intent = ()
    intent_confidence: float | None = None


def is_held_out(conversation_id: str) -> bool:
    """Whether the conversation is kept for measuring. Nothing of it may be trained on.

    It takes the id as stored, and never changes: a conversation that moved would be measured after it was learnt.
    """
    return int.from_bytes(hashlib.sha256(conversation_id.encode()).digest()[:8]) % HELD_OUT_ONE_IN == 0


def unmatched(turns: Sequence[Candidate]) -> list[int]:
    """The places of the turns that may be a new kind of request. Each conversation's turns must be in order.

    Those are the turns with a subject but no intent, up to a conversation's first that has an intent or says more than
    one thing. Later ones mostly answer the agent.
    """
    settled: set[str] = set()
    places = []
    for place, turn in enumerate(turns):
        if turn.conversation_id in settled or turn.sentiment is None:
            continue
        if turn.intent not in ((), SMALL_TALK):
            settled.add(turn.conversation_id)
        elif subjects := terms(turn.text):
            places.append(place)
            if len(subjects) > 1:
                settled.add(turn.conversation_id)
    return places


def likeness(turns: Sequence[Candidate], labeller: Labeller) -> Floats:
    """For each pair, up to 1 for the same text.

    The encoder knows paraphrases, but has learnt to put all that has no intent in one place. Words tell those apart.
    """
    meanings = _unit(_meanings([turn.text[:_ENCODED_CHARACTERS] for turn in turns], labeller))
    words = _unit(_weighted_words([turn.text[:_READ_CHARACTERS] for turn in turns]))
    return np.float32(1 - _WORDS_WEIGHT) * (meanings @ meanings.T) + np.float32(_WORDS_WEIGHT) * (words @ words.T)


def _meanings(texts: Sequence[str], labeller: Labeller) -> Floats:
    readings = {text: found for text in set(texts) if (found := labeller.reader.read(Turn(None, "customer", text)))}
    order = sorted(readings, key=lambda text: (len(readings[text].pieces[0]), text))
    wanted = "intent_features" if labeller.description.intent else "vector"

    def encode(some: list[str]) -> Floats:
        pieces = [readings[text].pieces[0] for text in some]
        features: Floats = getattr(labeller.runtime.encode(pieces, np.full(len(some), CUSTOMER), [wanted]), wanted)
        return features

    half = len(order) * 3 // 5  # The shorter texts, with about half of the tokens.
    features = np.concatenate(at_once(lambda: encode(order[:half]), lambda: encode(order[half:])))
    rows = dict(zip(order, features - features.sum(axis=0) / (len(order) + 1), strict=True))
    return np.array([rows.get(text, np.zeros(features.shape[1])) for text in texts], np.float32)


def _weighted_words(texts: Sequence[str]) -> Floats:
    stems = [list(terms(text)) for text in texts]
    counts = Counter(stem for found in stems for stem in found)
    columns = {stem: column for column, stem in enumerate(counts)}
    weights = np.zeros((len(texts), len(columns)), np.float32)
    for row, found in enumerate(stems):
        weights[row, [columns[stem] for stem in found]] = [1 + np.log(len(texts) / counts[stem]) for stem in found]
    return weights


def _unit(vectors: Floats) -> Floats:
    unit: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)
    return unit
