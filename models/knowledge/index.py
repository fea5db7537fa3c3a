"""Finding the passages that may answer a question.

BM25 and static vectors pick candidates from all passages. The encoder, which is far slower, reads only those, and only
when the question is not in the documents' own words.
"""

import logging
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import chain

import bm25s
import numpy as np
from numpy.typing import NDArray

from tonewire.models.engines.engine import Floats
from tonewire.models.knowledge.cutting import MAX_PASSAGE_BYTES, tidy
from tonewire.models.knowledge.meaning import starter_meaning, unit
from tonewire.models.knowledge.passage import Passage
from tonewire.models.knowledge.terms import respelled, subject_of, terms_of, without_courtesy, words_of
from tonewire.models.languages import is_korean
from tonewire.models.words import is_hangul
from tonewire.transcripts.redaction import MASK

logging.getLogger("bm25s").setLevel(logging.WARNING)  # It sets itself to DEBUG.

_CANDIDATES, _CANDIDATES_WHEN_LARGE, _LARGE = 24, 10, 1_500
"""The encoder remembers every sentence of a small folder, but must read most of a large one's again."""
_LEXICAL, _STATIC, _ENCODER = 0.7, 0.5, 0.8
"""Weights of the three scores, each in standard deviations among the candidates."""
_OWN_WORDS = 0.6
"""A passage that holds this share of a question's tokens, weighed by rarity, shows it to be in the documents' words."""
_MAX_QUESTION_CHARACTERS = 2_000
_MAX_ENCODED_CHARACTERS = 2 * MAX_PASSAGE_BYTES
_MIN_SCRIPT_SHARE = 0.15
_K1 = 1.2


class Index:
    """`wordings` holds the questions of FAQ entries, which stand in for their headings."""

    def __init__(self, passages: Iterable[Passage], wordings: Mapping[Passage, Sequence[str]] | None = None) -> None:
        self.passages, self._wordings = list(passages), wordings or {}
        if self.passages:
            self._meaning = starter_meaning()
            self._build()

    def search(self, question: str, count: int) -> list[Passage]:
        """Best first, with those in the question's script before any other. Nothing for a question with no words."""
        question = _asked(question)
        if not self.passages or not (words := subject_of(question)):
            return []
        if typos := {word for word in words if terms_of(word)[0] not in self._bm25.vocab_dict}:
            words = subject_of(question := respelled(question, typos, self._words))
        ids = np.array(self._meaning.spell(" ".join(words)), np.int32)
        lexical = self._bm25.get_scores(list(dict.fromkeys(chain.from_iterable(map(terms_of, words)))))
        static = self._vectors @ self._meaning.static(ids, self._rarity[ids])
        foreign = self._foreign[is_korean(" ".join(words_of(question)))]
        rows = np.lexsort((-_standard(lexical) - _standard(static), foreign))

        most = _CANDIDATES if len(rows) <= _LARGE else _CANDIDATES_WHEN_LARGE
        best = rows[: min(most, np.count_nonzero(~foreign) or most)]
        scores = _LEXICAL * _standard(lexical[best]) + _STATIC * _standard(static[best])
        if max(self._share_held(ids, row) for row in best) < _OWN_WORDS:
            texts = [self._text(self.passages[row])[:_MAX_ENCODED_CHARACTERS] for row in best]
            scores += _ENCODER * _standard(self._meaning.nearness(question, set(ids.tolist()), texts))
        rows[: len(best)] = best[np.argsort(-scores, kind="stable")]
        return [self.passages[row] for row in rows[:count]]

    def _build(self) -> None:
        vocabulary: dict[str, int] = defaultdict(lambda: len(vocabulary))
        known: set[str] = set()
        spell = cache(self._meaning.spell)

        @cache
        def analysed(written: str) -> tuple[tuple[int, ...], bytes, bool | None]:
            """Terms, tokens and whether it is Korean, once for each distinct word."""
            known.update(words := words_of(written))
            terms = tuple(vocabulary[term] for word in words for term in terms_of(word))
            ids = np.array([token for word in words for token in spell(word)], np.int32)
            return terms, ids.tobytes(), any(map(is_hangul, words)) if any(map(str.isalpha, words)) else None

        terms, bags, korean = [], [], np.zeros(len(self.passages))
        for row, passage in enumerate(self.passages):
            its_terms, ids, scripts = zip(*map(analysed, self._text(passage).split() or [""]), strict=True)
            terms.append([*chain.from_iterable(its_terms)] or [vocabulary[""]])
            bags.append(np.unique(np.frombuffer(b"".join(ids), np.int32), return_counts=True))
            korean[row] = scripts.count(True) / (len(scripts) - scripts.count(None) or 1)
        self._foreign = {True: korean < _MIN_SCRIPT_SHARE, False: korean > 1 - _MIN_SCRIPT_SHARE}
        self._words = sorted(known)
        self._bm25 = bm25s.BM25(k1=_K1)
        self._bm25.index((terms, dict(vocabulary)), show_progress=False)

        self._tokens = [ids for ids, _ in bags]
        holders = np.bincount(np.concatenate(self._tokens), minlength=self._meaning.tokens)
        self._rarity = np.log1p((len(bags) - holders + 0.5) / (holders + 0.5)).astype(np.float32)
        weighted = ((ids, self._rarity[ids] * (counts / (counts + _K1)).astype(np.float32)) for ids, counts in bags)
        vectors = np.stack([self._meaning.static(ids, weights) for ids, weights in weighted])
        self._vectors = unit(vectors - vectors.mean(axis=0))

    def _share_held(self, ids: NDArray[np.int32], row: int) -> float:
        return float(self._rarity[ids] @ np.isin(ids, self._tokens[row]) / (self._rarity[ids].sum() or 1))

    def _text(self, passage: Passage) -> str:
        return "\n".join([*self._wordings.get(passage, [passage.heading]), passage.text])


def _asked(question: str) -> str:
    """Without masks and greetings. Of a long letter, its start and its end."""
    if len(question) > _MAX_QUESTION_CHARACTERS:
        question = f"{question[: _MAX_QUESTION_CHARACTERS // 2]} {question[-_MAX_QUESTION_CHARACTERS // 2 :]}"
    question = tidy(MASK.sub(" ", question))
    return asked if words_of(asked := without_courtesy(question)) else question


def _standard(scores: Floats) -> Floats:
    """Rounded, or the last bit of a sum would order passages that are the same."""
    standard: Floats = np.round((scores - scores.mean()) / (scores.std() + np.float32(1e-3)), 3)
    return standard
