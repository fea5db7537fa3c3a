"""Scoring a reader as it is served, by the measures of SQuAD and KorQuAD."""

import random
import re
import string
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean
from typing import NamedTuple

import msgspec

from tonewire.models.knowledge.passage import Passage
from tonewire.models.replies.reading import SpanReader
from tonewire.models.replies.wording import Wording
from tonewire.training.replies.examples import Utterance

_PUNCTUATION = str.maketrans("", "", string.punctuation)
_KOREAN_MARKS = re.compile("['\"《》<>〈〉()‘’]")
_MIN_OF_EACH = 100


class Judged(NamedTuple):
    utterance: Utterance
    score: float
    small_talk: bool
    exact: bool
    f1: float
    """Of the best span, whether or not it would be given."""
    reply: str | None
    """The generator's, for small talk that has a reply to compare it with."""


class Scores(msgspec.Struct, frozen=True, omit_defaults=True):
    """Shares from 0 to 1. One is left out where the files have nothing to measure it on."""

    utterances: int
    exact: float | None = None
    f1: float | None = None
    """Of the questions that have an answer. Korean's goes by characters, and others' by words."""
    f1_without_small_talk: float | None = None
    """If no question were taken for small talk."""
    no_answer: float | None = None
    """The questions without an answer that get none."""
    taken_for_small_talk: float | None = None
    """Of all the questions."""
    small_talk_recall: float | None = None
    reply_right: float | None = None


def judge(
    reader: SpanReader, wording: Wording | None, utterances: Iterable[Utterance], passages: Sequence[Passage]
) -> Iterator[Judged]:
    """An utterance without a passage of its own meets one of `passages`."""
    chance = random.Random(0)
    for each in utterances:
        passage = each.passage or chance.choice(passages)
        finding = reader.read(each.text, passage, reader.hear(each.text))
        found = _units(passage.text[finding.start : finding.end], each.language)
        truths = [_units(passage.text[start:end], each.language) for start, end in each.answers]
        f1 = max((_f1(found, truth) for truth in truths), default=0)
        comparable = wording and each.small_talk and each.reply and wording.speaks(each.language)
        reply = wording.small_talk(finding, each.language) if wording and comparable else None
        yield Judged(each, finding.score, finding.is_small_talk(), found in truths, f1, reply)


def score(judged: Sequence[Judged], threshold: float) -> Scores:
    chats = [each for each in judged if each.utterance.small_talk]
    questions = [each for each in judged if not each.utterance.small_talk]
    answerable = [(each, each.score >= threshold) for each in questions if each.utterance.answers]
    others = [each for each in questions if each.utterance.passage and not each.utterance.answers]
    return Scores(
        len(judged),
        exact=_mean(each.exact and sure and not each.small_talk for each, sure in answerable),
        f1=_mean(each.f1 * (sure and not each.small_talk) for each, sure in answerable),
        f1_without_small_talk=_mean(each.f1 * sure for each, sure in answerable),
        no_answer=_mean(each.small_talk or each.score < threshold for each in others),
        taken_for_small_talk=_mean(each.small_talk for each in questions),
        small_talk_recall=_mean(each.small_talk for each in chats),
        reply_right=_mean(each.reply == each.utterance.reply for each in chats if each.reply),
    )


def score_by_language(judged: Sequence[Judged], threshold: float) -> dict[str, Scores]:
    languages = sorted({each.utterance.language for each in judged})
    groups = {language: [each for each in judged if each.utterance.language == language] for language in languages}
    return {name: score(group, threshold) for name, group in ({"all": judged} | groups).items()}


def best_threshold(judged: Sequence[Judged]) -> float | None:
    """Where answering well and declining rightly add up to most. None with too few questions to tell."""
    kinds = Counter(bool(each.utterance.answers) for each in judged if each.utterance.passage)
    if min(kinds[True], kinds[False]) < _MIN_OF_EACH:
        return None
    scored = {half / 2: score(judged, half / 2) for half in range(-20, 31)}
    return max(scored, key=lambda threshold: (scored[threshold].f1 or 0) + (scored[threshold].no_answer or 0))


def _units(text: str, language: str) -> list[str]:
    if language == "ko":
        return list("".join(_KOREAN_MARKS.sub(" ", text).lower().translate(_PUNCTUATION).split()))
    return re.sub(r"\b(a|an|the)\b", " ", text.lower().translate(_PUNCTUATION)).split()


def _f1(found: list[str], truth: list[str]) -> float:
    return 2 * (Counter(found) & Counter(truth)).total() / max(1, len(found) + len(truth))


def _mean(values: Iterable[float]) -> float | None:
    return round(fmean(listed), 4) if (listed := list(values)) else None
