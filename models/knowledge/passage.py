"""A piece of a document, short enough to be read at once."""

import msgspec


class Passage(msgspec.Struct, frozen=True):
    file: str
    """Its path inside the knowledge folder, with forward slashes."""
    heading: str
    """The titles above it, outermost first, joined by " > ". For a FAQ entry, its first question."""
    text: str
    """As a person would see it, without markup. A paragraph, list item or table row is a line."""
    faq: str | None = None
    """The name of the FAQ entry whose whole answer this is."""
