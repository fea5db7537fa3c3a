"""The masks, and a draft of a turn that collects them."""

import re
from collections.abc import Iterable
from typing import Literal, get_args

Mask = Literal["CARD", "CODE", "IBAN", "EMAIL", "PHONE", "ID", "SECRET", "DOB", "CUSTOM"]
Span = tuple[int, int, Mask]
MASK = re.compile(rf"\[(?:{'|'.join(get_args(Mask))})\]")


class Draft:
    """Rules search `view`, a simpler spelling of the text with every character in its place."""

    def __init__(self, view: str) -> None:
        self.view = view
        self.spans: list[Span] = []

    def mask(self, found: Iterable[Span]) -> None:
        """Blanks the spans in the view, so that no later rule reads them."""
        if spans := list(found):
            self.spans += spans
            letters = list(self.view)
            for start, end, _ in spans:
                letters[start:end] = "\1" * (end - start)
            self.view = "".join(letters)


def masked(text: str, spans: list[Span]) -> str:
    """Of two spans that overlap, the earlier grows to cover both."""
    pieces, done = [], 0
    for start, end, mask in sorted(spans):
        if start >= done:
            pieces.append(f"{text[done:start]}[{mask}]")
        done = max(done, end)
    return "".join(pieces) + text[done:]


def blanked(text: str) -> str:
    """So that no rule takes [CODE] for a word."""
    return MASK.sub(lambda mask: "\1" * len(mask[0]), text) if "[" in text else text
