"""How well a served bundle labels conversations whose labels are known. docs/evaluation.md defines each figure."""

from collections import Counter
from collections.abc import Callable
from functools import partial

import msgspec
import numpy as np
from sklearn.metrics import average_precision_score

from tonewire.models.decisions import NEGATIVE, NEUTRAL, Doubles
from tonewire.models.label import SENTIMENTS, Sentiment
from tonewire.training.judging import Judged, Verdict
from tonewire.training.lexicon import language_of
from tonewire.training.measures import SIDE_OF_LEVEL, Figure, macro_f1, measured, share

SIDES = ("negative", "neutral", "positive", "unscored")
FAQ_THRESHOLDS = (0.1, 0.3, 0.5, 0.7, 0.9)
_FINE_THRESHOLDS = np.arange(0.01, 1, 0.01).round(2).tolist()


class SentimentScores(msgspec.Struct, frozen=True):
    """On three levels, since the outer two are rare. An unscored turn counts as a miss."""

    turns: int
    unscored: int
    macro_f1: Figure
    negative_average_precision: float | None
    negative_recall: Figure
    others_flagged_negative: Figure


class IntentScores(msgspec.Struct, frozen=True):
    requests: int
    """Turns that have an intent."""
    right_to_level: list[Figure]
    path_right: Figure
    others: int
    others_left_without: Figure


class FaqRow(msgspec.Struct, frozen=True):
    threshold: float
    precision: float
    recall: float
    f1: float
    others_left_without: float


class FaqScores(msgspec.Struct, frozen=True):
    questions: int
    """Turns that have an entry."""
    others: int
    f1: Figure
    best: FaqRow
    by_threshold: list[FaqRow]


class Scores(msgspec.Struct, frozen=True):
    conversations: int
    unknown_token_share: float
    leading_topic_share: float
    sentiment: SentimentScores | None
    intent: IntentScores | None
    faq: FaqScores | None


def score_by_language(judged: Judged) -> dict[str, Scores]:
    """Under "all", and under each language."""
    groups: dict[str, Judged] = {}
    for dialogue in judged:
        groups.setdefault(language_of([verdict.example for verdict in dialogue]) or "unknown", []).append(dialogue)
    return {name: score(group) for name, group in ({"all": judged} | dict(sorted(groups.items()))).items()}


def score(judged: Judged) -> Scores:
    verdicts = [verdict for dialogue in judged for verdict in dialogue]
    unknown = share(sum(v.unknown_tokens for v in verdicts), sum(v.tokens for v in verdicts))
    topics = Counter(filter(None, (dialogue[-1].label.topic for dialogue in judged)))
    leading = share(max(topics.values(), default=0), topics.total())
    tasks = _sentiment(judged), _intent(judged), _faq(judged)
    return Scores(len(judged), round(float(unknown), 5), round(float(leading), 3), *tasks)


def side(sentiment: Sentiment | None) -> int:
    """Its place in `SIDES`."""
    return int(SIDE_OF_LEVEL[SENTIMENTS.index(sentiment)]) if sentiment else len(SIDES) - 1


def tally(judged: Judged, count: Callable[[Verdict], Doubles | None]) -> Doubles:
    """Counts summed by conversation, for those that have a turn to count."""
    counted = ([counts for verdict in dialogue if (counts := count(verdict)) is not None] for dialogue in judged)
    return np.array([sum(counts) for counts in counted if counts], np.float64)


def count_sentiment(verdict: Verdict) -> Doubles | None:
    """[truth, label]"""
    if not verdict.example.sentiment:
        return None
    confusion = np.zeros((len(SIDES) - 1, len(SIDES)))
    confusion[side(verdict.example.sentiment), side(verdict.label.sentiment)] = 1
    return confusion


def count_intent(verdict: Verdict, level: int | None = None) -> Doubles | None:
    """Of requests: right down to the level, or in the whole path; and asked."""
    truth = verdict.example.intent
    return np.array([truth[:level] == verdict.label.intent[:level], 1.0]) if truth else None


def count_faq(verdict: Verdict, threshold: float | None = None) -> Doubles | None:
    """Matched rightly, matched, having an entry, having none, and rightly left without."""
    if (truth := verdict.example.faq) is None:
        return None
    said, match = verdict.label.faq, verdict.match
    if threshold is not None:
        said = match.entry if match and match.probability >= threshold else None
    return np.array([said == truth, bool(said), bool(truth), not truth, not (truth or said)], np.float64)


def ratio(counts: Doubles) -> Doubles:
    return share(counts[0], counts[1])


def faq_f1(counts: Doubles) -> Doubles:
    return share(2 * counts[0], counts[1] + counts[2])


def _sentiment(judged: Judged) -> SentimentScores | None:
    if not len(confusions := tally(judged, count_sentiment)):
        return None
    scored = [verdict for dialogue in judged for verdict in dialogue if verdict.example.sentiment]
    negative = [side(verdict.example.sentiment) == NEGATIVE for verdict in scored]
    p_negative = [verdict.label.p_negative or 0.0 for verdict in scored]
    return SentimentScores(
        turns=len(scored),
        unscored=int(confusions[:, :, -1].sum()),
        macro_f1=measured(confusions, macro_f1),
        negative_average_precision=round(average_precision_score(negative, p_negative), 3) if any(negative) else None,
        negative_recall=measured(confusions, lambda c: share(c[NEGATIVE, NEGATIVE], c[NEGATIVE].sum())),
        others_flagged_negative=measured(confusions, lambda c: share(c[NEUTRAL:, NEGATIVE].sum(), c[NEUTRAL:].sum())),
    )


def _intent(judged: Judged) -> IntentScores | None:
    truths = [v.example.intent for dialogue in judged for v in dialogue if v.example.intent is not None]
    if not truths:
        return None
    levels = range(1, max(map(len, truths)) + 1)
    others = tally(judged, lambda v: np.array([not v.label.intent, 1.0]) if v.example.intent == () else None)
    return IntentScores(
        requests=len(truths) - truths.count(()),
        right_to_level=[measured(tally(judged, partial(count_intent, level=level)), ratio) for level in levels],
        path_right=measured(tally(judged, count_intent), ratio),
        others=truths.count(()),
        others_left_without=measured(others, ratio),
    )


def _faq(judged: Judged) -> FaqScores | None:
    if not len(served := tally(judged, count_faq)):
        return None
    asked = [[verdict for dialogue in judged for verdict in dialogue if verdict.example.faq is not None]]

    def row(threshold: float) -> FaqRow:
        right, matched, listed, others, left = counts = tally(asked, partial(count_faq, threshold=threshold))[0]
        figures = share(right, matched), share(right, listed), faq_f1(counts), share(left, others)
        return FaqRow(threshold, *(round(float(figure), 3) for figure in figures))

    questions, others = served.sum(axis=0)[2:4].astype(int).tolist()
    best = max(map(row, _FINE_THRESHOLDS), key=lambda row: row.f1)
    return FaqScores(questions, others, measured(served, faq_f1), best, list(map(row, FAQ_THRESHOLDS)))
