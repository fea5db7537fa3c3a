"""Finding the passages that may answer a question."""

import logging
from collections.abc import Iterable, Mapping, Sequence

import bm25s
import numpy as np

from tonewire.models.knowledge.passage import Passage
from tonewire.models.knowledge.terms import terms_of, words_of

logging.getLogger("bm25s").setLevel(logging.WARNING)  # It sets itself to DEBUG.


class Index:
    def __init__(self, passages: Iterable[Passage], wordings: Mapping[Passage, Sequence[str]] | None = None) -> None:
        self.passages = list(passages)
        texts = ["\n".join([*(wordings or {}).get(p, [p.heading]), p.text]) for p in self.passages]
        self._bm25 = bm25s.BM25()
        if texts:
            self._bm25.index([_terms(text) or [""] for text in texts], show_progress=False)

    def search(self, question: str, count: int) -> list[Passage]:
        if not self.passages or not (terms := _terms(question)):
            return []
        scores = self._bm25.get_scores(terms)
        return [self.passages[row] for row in np.argsort(-scores, kind="stable")[:count]]


def _terms(text: str) -> list[str]:
    return [term for word in words_of(text) for term in terms_of(word)]
