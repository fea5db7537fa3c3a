"""Choosing a bundle's languages, and the words that its topics are made of."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

import kiwipiepy

from tonewire.models.languages import declared_language, detected_language
from tonewire.models.words import is_hangul, split_words
from tonewire.training.examples import Dialogue
from tonewire.training.stop_list import stop_words
from tonewire.transcripts.errors import TonewireError

_MIN_LANGUAGE_SHARE = 0.005
_MIN_TOPIC_LANGUAGE_SHARE = 0.1
"""A smaller language would get one topic of all its words, whatever they were about."""
_MIN_CONVERSATIONS = 3
_MAX_CONVERSATION_SHARE = 0.2
_KOREAN_NOUNS = ("NNG", "NNP")


def language_of(dialogue: Dialogue) -> str | None:
    declared = next(filter(None, (declared_language(example.turn.language) for example in dialogue)), None)
    return declared or detected_language([word for example in dialogue for word in split_words(example.turn.text)])


def choose_languages(dialogues: Sequence[Dialogue]) -> list[str]:
    """Those with more turns than the detector's mistakes could account for, commonest first."""
    turns: Counter[str] = Counter()
    for dialogue in dialogues:
        if language := language_of(dialogue):
            turns[language] += len(dialogue)
    if not turns:
        raise TonewireError('cannot tell what language these turns are in; add a field such as "language": "en"')
    return [language for language, count in turns.most_common() if count >= _MIN_LANGUAGE_SHARE * turns.total()]


def choose_words(dialogues: Sequence[Dialogue], limit: int) -> list[str]:
    """The words that most conversations use, short of those that say nothing about the subject.

    A word must occur in several conversations, which also keeps one customer's name or street out of the bundle.
    """
    dialogues = [dialogue for dialogue in dialogues if not dialogue[0].borrowed]
    by_language: defaultdict[str | None, list[Dialogue]] = defaultdict(list)
    for dialogue in dialogues:
        by_language[language_of(dialogue)].append(dialogue)
    counts: Counter[str] = Counter()
    empty: set[str] = set()
    for language, group in by_language.items():
        found = Counter(word for dialogue in group for word in set(_content_words(dialogue)))
        ceiling = max(_MIN_CONVERSATIONS * 3, _MAX_CONVERSATION_SHARE * len(group))
        empty |= {word for word, count in found.items() if count > ceiling}
        empty |= stop_words(language)
        if len(group) >= _MIN_TOPIC_LANGUAGE_SHARE * len(dialogues):
            counts += found
    ranked = sorted(counts, key=lambda word: (-counts[word], word))
    if not (words := [word for word in ranked if counts[word] >= _MIN_CONVERSATIONS and word not in empty]):
        raise TonewireError("no word occurs in three conversations, so there are no topics to learn; add more data")
    return words[:limit]


def _content_words(dialogue: Dialogue) -> Iterator[str]:
    for example in dialogue:
        words = split_words(example.turn.text)
        yield from (word for word in words if len(word) > 2 and word.isalpha() and not is_hangul(word))
        if any(map(is_hangul, words)):
            # Serving finds a noun at the start of a word without an analyser, so only such nouns are of use.
            for token in _korean_analyser().tokenize(" ".join(words)):
                noun = token.form
                if token.tag in _KOREAN_NOUNS and len(noun) > 1 and any(word.startswith(noun) for word in words):
                    yield noun


@cache
def _korean_analyser() -> kiwipiepy.Kiwi:
    return kiwipiepy.Kiwi(num_workers=1)
