"""Reading a passage for an utterance: the best span, and whether the utterance is small talk."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from tonewire.models.bundle import ENCODER, TOKENIZER
from tonewire.models.engines.engine import Floats, read_embeddings
from tonewire.models.engines.graph import Graph
from tonewire.models.knowledge.passage import Passage
from tonewire.models.replies.framing import PASSAGE, SPAN_TOKENS, UTTERANCE, Framer, Window, embedded, stretches
from tonewire.models.replies.quoting import whole_words
from tonewire.models.replies.stored import CHAT, SPANS

NO_PASSAGE = Passage("", "", "")


class Finding(NamedTuple):
    """Both scores are logits against that of no answer."""

    score: float
    """The best span's."""
    small_talk: float
    start: int
    end: int
    """The span's place in the passage's text."""
    utterance: Floats
    span: Floats
    """For the generator: each token's state beside its embedding."""

    def is_small_talk(self) -> bool:
        return self.small_talk > max(self.score, 0)


class SpanReader:
    """Each window runs alone and unpadded, so a finding depends on nothing else that is read."""

    def __init__(self, content: Mapping[str, bytes], window_tokens: int, threads: int) -> None:
        self.framer, self._window_tokens = Framer(content[TOKENIZER].decode()), window_tokens
        self._table = read_embeddings(content)
        self._encoder, self._spans = Graph(content[ENCODER], threads), Graph(content[SPANS])
        chat = {name.removeprefix(CHAT): data for name, data in content.items() if name.startswith(CHAT)}
        self._chat = SpanReader(chat, window_tokens, threads=1) if chat else None

    def hear(self, text: str) -> Finding | None:
        """What the chat encoder makes of the utterance alone. None where one encoder does both jobs."""
        return self._chat.read(text, NO_PASSAGE, None) if self._chat else None

    def read(self, text: str, passage: Passage, heard: Finding | None) -> Finding:
        framer = self.framer
        utterance, title, whole = framer.utterance(text), framer.heading(passage.heading), framer.tokens(passage.text)
        windows = (framer.window(utterance, title, each) for each in stretches(whole, self._window_tokens))
        return max((self.look(window, heard) for window in windows), key=lambda finding: finding.score)

    def look(self, window: Window, heard: Finding | None) -> Finding:
        values: dict[str, NDArray[np.generic]] = {"tokens": embedded(self._table, window)[None]}
        values |= {"mask": np.ones_like(window.ids)[None], "parts": window.parts[None]}
        states = self._encoder.run(values)["states"]
        found = self._spans.run(values | {"states": states})
        features = np.concatenate([states[0], self._table[window.ids]], axis=1, dtype=np.float32)
        small_talk = heard.small_talk if heard else float(found["small_talk"][0])
        utterance = heard.utterance if heard else features[window.parts == UTTERANCE]
        if not window.passage.ids:
            return Finding(-np.inf, small_talk, 0, 0, utterance, features[:0])
        starts, ends = found["edges"][0, window.parts == PASSAGE].T
        padded = np.pad(ends, (0, SPAN_TOKENS - 1), constant_values=-np.inf)
        scores = starts[:, None] + sliding_window_view(padded, SPAN_TOKENS)  # [first token, tokens that follow]
        first, more = divmod(int(scores.argmax()), SPAN_TOKENS)
        places, span = window.passage.places, features[window.first + first :][: more + 1]
        start, end = whole_words(window.passage.text, places[first][0], places[first + more][1])
        return Finding(float(scores.max()) if start < end else -np.inf, small_talk, start, end, utterance, span)
