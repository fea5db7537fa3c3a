"""What is suggested to an agent for a customer's turn."""

from typing import Literal

import msgspec

Kind = Literal["faq", "answer", "small_talk", "unanswered"]


class Source(msgspec.Struct, frozen=True):
    file: str | None = None
    """Inside the knowledge folder. None for an entry of the bundle's FAQ."""
    heading: str | None = None
    passage: str | None = None
    faq: str | None = None
    """The entry's name."""


class Draft(msgspec.Struct, frozen=True):
    """It holds none of the customer's words."""

    kind: Kind
    reply: str | None = None
    """None where the documents have no answer."""
    span: str | None = None
    """For an answer, the words of the passage that give it."""
    source: Source | None = None
