"""How near texts are in meaning, by the starter bundle's embeddings and encoder, which every install has."""

import re
from collections.abc import Collection, Sequence
from functools import cache, lru_cache

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from tonewire.models.bundle import ENCODER, TOKENIZER, load_bundle
from tonewire.models.engines.engine import Floats, read_embeddings
from tonewire.models.engines.graph import Graph

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_REMEMBERED_SENTENCES = 8_192
"""About 7 kB each."""
_ASKING_WEIGHT = 0.3


def unit(vectors: Floats) -> Floats:
    scaled: Floats = vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + np.float32(1e-9))
    return scaled


class Meaning:
    def __init__(self) -> None:
        bundle = load_bundle()
        self._tokenizer = Tokenizer.from_str(bundle.content[TOKENIZER].decode())
        self._tokenizer.encode_special_tokens = True  # A document's "</s>" is text.
        self._opening, self._closing = self._tokenizer.encode("").ids
        self._room = bundle.description.piece_tokens - 2
        self._embeddings = read_embeddings(bundle.content)
        self._mean: Floats = self._embeddings.mean(axis=0, dtype=np.float32)
        self._encoder = Graph(bundle.content[ENCODER])
        self._remembered = lru_cache(_REMEMBERED_SENTENCES)(self._read_sentence)
        self.tokens, self.width = self._embeddings.shape

    def spell(self, text: str) -> list[int]:
        ids: list[int] = self._tokenizer.encode(text, add_special_tokens=False).ids
        return ids

    def static(self, ids: NDArray[np.int32], weights: Floats) -> Floats:
        """The direction of a weighted sum of embeddings, which is cheap enough for every passage."""
        return unit(weights @ self._embeddings[ids].astype(np.float32) - weights.sum() * self._mean)

    def nearness(self, question: str, subject: Collection[int], texts: Sequence[str]) -> Floats:
        """Late interaction, as in ColBERT (Khattab and Zaharia, 2020): each token of the question finds its nearest.

        The encoder learnt from single turns, so it reads a text sentence by sentence.
        """
        ids, asked = self._read(question)
        weights = np.array([1 if token in subject else _ASKING_WEIGHT for token in ids], np.float32)
        scores = np.zeros(len(texts), np.float32)
        for row, text in enumerate(texts):
            said = np.concatenate([self._remembered(sentence) for sentence in _SENTENCE_END.split(text)])
            scores[row] = (said.astype(np.float32) @ asked.T).max(axis=0) @ weights
        return scores

    def _read_sentence(self, sentence: str) -> NDArray[np.int8]:
        return np.rint(self._read(sentence)[1] * 127).astype(np.int8)

    def _read(self, text: str) -> tuple[list[int], Floats]:
        """Token ids, and their states [tokens, width]. A piece runs alone, so that no neighbour changes its sums."""
        ids = self.spell(text)
        starts = range(0, len(ids) or 1, self._room)
        pieces = [[self._opening, *ids[start : start + self._room], self._closing] for start in starts]
        states = []
        for piece in pieces:
            mask = np.ones((1, len(piece)), np.int64)
            states.append(self._encoder.run({"tokens": self._embeddings[None, piece], "mask": mask})["states"][0])
        return [token for piece in pieces for token in piece], unit(np.concatenate(states))


@cache
def starter_meaning() -> Meaning:
    """One for the process, so that an index built again does not read the same sentences again."""
    return Meaning()
