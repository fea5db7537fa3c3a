"""What the models say of a turn."""

from typing import Literal, get_args

import msgspec

from tonewire.transcripts.entry import Entry
from tonewire.transcripts.turn import Turn

Sentiment = Literal["very_negative", "negative", "neutral", "positive", "very_positive"]
SENTIMENTS: tuple[Sentiment, ...] = get_args(Sentiment)
Intent = tuple[str, ...]


class Label(msgspec.Struct, frozen=True, kw_only=True):
    sentiment: Sentiment | None = None
    """None where the turn is not scored: not a customer's, without words, or in a language that the bundle lacks."""
    p_negative: float | None = None
    score: float | None = None
    """The expected level, from -1 to 1."""
    intent: Intent = ()
    """The path from the top of the tree, as far as the model is sure."""
    intent_confidence: float | None = None
    faq: str | None = None
    topic: str | None = None
    """The conversation's leading topic so far."""
    bundle: str


class Labelled(msgspec.Struct, frozen=True):
    entry: Entry
    position: int
    """How many of its conversation's turns arrived before it."""
    label: Label

    @property
    def turn(self) -> Turn:
        """The turn, redacted."""
        return self.entry.turn
