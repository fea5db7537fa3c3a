"""From a redacted turn to the networks' inputs. Training and serving both read through this."""

from collections.abc import Collection, Sequence
from functools import lru_cache

import msgspec
from tokenizers import Tokenizer

from tonewire.models.languages import declared_language, detected_language
from tonewire.models.words import Vocabulary, split_words
from tonewire.transcripts.turn import Turn

CUSTOMER, AGENT = 0, 1
"""The two sides of a conversation. A bot is on the agents' side."""

_UNKNOWN_TOKENS = ("<unk>", "[UNK]")
_MIN_KNOWN_SHARE = 0.5
_REMEMBERED_WORDS, _LONGEST_REMEMBERED = 50_000, 40
_STRAIGHT_QUOTES = str.maketrans("‘’´“”", "'''\"\"")


class Reading(msgspec.Struct, frozen=True, gc=False):
    side: int
    pieces: list[list[int]]
    """Token ids, with the encoder's special tokens around each piece."""
    words: list[int]


class _Spelling(msgspec.Struct, frozen=True, gc=False):
    """Made of tuples, which the garbage collector soon leaves alone. It would go through lists again and again."""

    ids: tuple[int, ...]
    words: tuple[str, ...]
    known: tuple[int, ...]
    """Places in the topics' vocabulary."""


class Reader:
    def __init__(
        self, tokenizer_json: str, words: Sequence[str], languages: Collection[str], piece_tokens: int
    ) -> None:
        self._tokenizer = Tokenizer.from_str(tokenizer_json)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # A customer's "</s>" is text.
        self._unknown = {self._tokenizer.token_to_id(token) for token in _UNKNOWN_TOKENS} - {None}
        probe = self._tokenizer.encode("a")
        inside = [place for place, sequence in enumerate(probe.sequence_ids) if sequence is not None]
        self.opening, self.closing = probe.ids[: inside[0]], probe.ids[inside[-1] + 1 :]
        self.room = piece_tokens - len(self.opening) - len(self.closing)
        self._vocabulary = Vocabulary(words)
        self._languages = {*languages, None}
        self._remembered = lru_cache(_REMEMBERED_WORDS)(self._spell_word)

    def read(self, turn: Turn) -> Reading | None:
        """None for a turn that the models cannot judge. It gets no score and leaves the context as it was."""
        if turn.role == "system" or declared_language(turn.language) not in self._languages:
            return None
        ids, words, known = self._spell(turn.text)
        if not words or detected_language(words) not in self._languages:
            return None
        if not ids or (not self._unknown.isdisjoint(ids) and self._foreign_script(words)):
            return None
        # Pieces of equal size, so that the last is never a few tokens without their sentence.
        size = -(-len(ids) // -(-len(ids) // self.room))
        pieces = [self.opening + ids[start : start + size] + self.closing for start in range(0, len(ids), size)]
        return Reading(CUSTOMER if turn.role == "customer" else AGENT, pieces, known)

    def inside(self, piece: list[int]) -> list[int]:
        """Without the special tokens around it."""
        return piece[len(self.opening) : len(piece) - len(self.closing)]

    def count_tokens(self, text: str) -> tuple[int, int]:
        """All of them, and those that the vocabulary lacks."""
        ids = self._spell(text)[0]
        return len(ids), sum(token in self._unknown for token in ids)

    def _spell(self, text: str) -> tuple[list[int], list[str], list[int]]:
        """Word by word, so that a word that was met before needs no tokenizer."""
        ids: list[int] = []
        words: list[str] = []
        known: list[int] = []
        for word in text.split():
            found = self._remembered(word) if len(word) <= _LONGEST_REMEMBERED else self._spell_word(word)
            ids += found.ids
            words += found.words
            known += found.known
        return ids, words, known

    def _spell_word(self, word: str) -> _Spelling:
        words = split_words(word := word.translate(_STRAIGHT_QUOTES))
        # The space is part of a word's first token for some tokenizers, and nothing to the others.
        ids = self._tokenizer.encode(f" {word}", add_special_tokens=False).ids
        return _Spelling(tuple(ids), tuple(words), tuple(self._vocabulary.find(words)))

    def _foreign_script(self, words: Sequence[str]) -> bool:
        """Catches text too short for the detector: most of its letters are not in the encoder's vocabulary."""
        letters = " ".join(words)
        encoding = self._tokenizer.encode(letters, add_special_tokens=False)
        spans = zip(encoding.ids, encoding.offsets, strict=True)
        unknown = sum(end - start for token, (start, end) in spans if token in self._unknown)
        return unknown > (1 - _MIN_KNOWN_SHARE) * sum(map(len, words))
