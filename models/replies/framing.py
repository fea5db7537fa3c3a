"""An utterance and a stretch of a passage as one input to the encoder, alike in training and serving."""

from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from tonewire.models.engines.engine import Integers

PADDING, FRAME, UTTERANCE, PASSAGE = range(4)
"""The parts of an input. Special tokens and the passage's heading are its frame."""
MARKS = 4
"""The embedding table's last rows. One is added to each token: by its segment, and whether the other has it too."""
UTTERANCE_TOKENS = 64
SPAN_TOKENS = 40
_HEADING_TOKENS = 24
_UTTERANCE_CHARACTERS = 2000
BESIDE_THE_WINDOW = UTTERANCE_TOKENS + _HEADING_TOKENS + 8
"""The most tokens of an input that are not the passage's."""


class Tokens(NamedTuple):
    text: str
    ids: list[int]
    places: list[tuple[int, int]]
    """In `text`."""

    def cut(self, start: int, stop: int) -> "Tokens":
        return Tokens(self.text, self.ids[start:stop], self.places[start:stop])

    def covered(self) -> str:
        return self.text[self.places[0][0] : self.places[-1][1]] if self.ids else ""


class Window(NamedTuple):
    ids: Integers
    marks: Integers
    parts: Integers
    passage: Tokens
    first: int
    """Where the passage's tokens begin."""


class Framer:
    def __init__(self, tokenizer_json: str) -> None:
        self._tokenizer = Tokenizer.from_str(tokenizer_json)
        self._tokenizer.encode_special_tokens = True  # A customer's "</s>" is text.
        pair, runs = self._tokenizer.encode("a", "b"), dict[int, list[int]]()
        segments = 0
        for segment, tokens in groupby(zip(pair.sequence_ids, pair.ids, strict=True), lambda token: token[0]):
            if segment is None:
                runs[segments] = [token for _, token in tokens]
            else:
                segments += 1
        self._opening, self._between, self._closing = (runs.get(place, []) for place in range(3))

    def tokens(self, text: str) -> Tokens:
        encoding = self._tokenizer.encode(text, add_special_tokens=False)
        return Tokens(text, encoding.ids, encoding.offsets)

    def utterance(self, text: str) -> Tokens:
        """Of a long one, what leads up to its last question mark, or else its beginning."""
        text = " ".join(text.split())
        asked = text.rfind("?") + 1
        whole = self.tokens(text[max(0, asked - _UTTERANCE_CHARACTERS) :][: 2 * _UTTERANCE_CHARACTERS])
        end = sum(start <= whole.text.rfind("?") for start, _ in whole.places)
        start = max(0, end - UTTERANCE_TOKENS)
        return whole.cut(start, start + UTTERANCE_TOKENS)

    def heading(self, text: str) -> Tokens:
        return self.tokens(text and f"{text}\n").cut(-_HEADING_TOKENS, 2**31)

    def window(self, utterance: Tokens, heading: Tokens, passage: Tokens) -> Window:
        first_segment = [(self._opening, FRAME), (utterance.ids, UTTERANCE), (self._between, FRAME)]
        runs = [*first_segment, (heading.ids, FRAME), (passage.ids, PASSAGE), (self._closing, FRAME)]
        ids = np.array([token for run, _ in runs for token in run], np.int64)
        parts = np.repeat([part for _, part in runs], [len(run) for run, _ in runs])
        marks = (np.arange(len(ids)) >= sum(len(run) for run, _ in first_segment)).astype(np.int64)
        marks[parts == UTTERANCE] += _shared(utterance, passage)
        marks[parts == PASSAGE] += _shared(passage, utterance)
        return Window(ids, marks, parts, passage, len(ids) - len(self._closing) - len(passage.ids))


def stretches(passage: Tokens, size: int) -> Iterator[Tokens]:
    """As few as will do, evenly spread, and overlapping by the longest span or else by half."""
    spare = max(0, len(passage.ids) - size)
    steps = -(-spare // max(size // 2, size - SPAN_TOKENS))
    for start in np.linspace(0, spare, steps + 1).round().astype(int).tolist():
        yield passage.cut(start, start + size)


def embedded(table: NDArray[np.int8], window: Window) -> NDArray[np.int8]:
    summed = table[window.ids].astype(np.int16) + table[window.marks - MARKS]
    return summed.clip(-127, 127).astype(np.int8)


def _shared(ours: Tokens, theirs: Tokens) -> Integers:
    """The mark for having a token in common (Chen et al., 2017). A small encoder is slow to learn that by itself."""
    ids, text = set(theirs.ids), theirs.covered().lower()
    pieces = (ours.text[start:end].strip().lower() for start, end in ours.places)
    found = [token in ids or (len(piece) > 1 and piece in text) for token, piece in zip(ours.ids, pieces, strict=True)]
    return 2 * np.array(found, np.int64)
