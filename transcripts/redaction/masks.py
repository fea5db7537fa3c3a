"""The masks, and a draft of a turn that collects them."""

import re
from typing import Literal

Mask = Literal["CARD", "CODE", "IBAN", "EMAIL", "PHONE", "ID", "SECRET", "DOB", "CUSTOM"]
Span = tuple[int, int, Mask]
MASK = re.compile(r"\[(?:CARD|CODE|IBAN|EMAIL|PHONE|ID|SECRET|DOB|CUSTOM)\]")


class Draft:
    """Rules search `view`, a simpler spelling of the text with every character in its place."""

    def __init__(self, text: str, view: str) -> None:
        self.text = text
        self.view = view

    def mask(self, spans: list[Span]) -> None:
        """Of two spans that overlap, the earlier grows to cover both."""
        if not spans:
            return
        texts, views, done = [], [], 0
        for start, end, mask in sorted(spans):
            if start >= done:
                texts.append(f"{self.text[done:start]}[{mask}]")
                # Blank in the view, so that no later rule takes [CODE] for a word.
                views.append(self.view[done:start] + "\1" * (len(mask) + 2))
            done = max(done, end)
        self.text = "".join(texts) + self.text[done:]
        self.view = "".join(views) + self.view[done:]


def blanked(text: str) -> str:
    return MASK.sub(lambda mask: "\1" * len(mask[0]), text)
