"""Scores by class, confusions, calibration and mistakes, for any one task."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import binomtest

from tonewire.training.judging import Judged, Verdict
from tonewire.training.scores import SIDES, side

_BINS = 10
_LISTED = 25


class Call(NamedTuple):
    """One decision, beside the truth."""

    truth: str
    said: str
    certainty: float
    """How sure the model was of what it said."""
    text: str
    place: str


class Share(NamedTuple):
    value: float
    interval: tuple[float, float]
    """Wilson's, 95%."""


class ClassRow(NamedTuple):
    name: str
    turns: int
    precision: Share | None
    recall: Share | None
    f1: float


class Bin(NamedTuple):
    stated: float
    found: float
    turns: int


def sentiment_calls(judged: Judged, levels: int) -> list[Call]:
    def call(verdict: Verdict) -> tuple[str, str, float] | None:
        if not (truth := verdict.example.sentiment):
            return None
        said, p = verdict.label.sentiment, verdict.label.p_negative or 0.0
        names = (SIDES[side(truth)], SIDES[side(said)]) if levels == 3 else (truth, said or SIDES[-1])
        return *names, p if names[1].endswith("negative") else max(1 - p, verdict.label.score or 0) * bool(said)

    return _calls(judged, call)


def intent_calls(judged: Judged, level: int | None = None) -> list[Call]:
    def call(verdict: Verdict) -> tuple[str, str, float] | None:
        if (truth := verdict.example.intent) is None:
            return None
        true, said = (" › ".join(path[:level]) or "(none)" for path in (truth, verdict.label.intent))
        return true, said, verdict.label.intent_confidence or 0.0

    return _calls(judged, call)


def faq_calls(judged: Judged) -> list[Call]:
    def call(verdict: Verdict) -> tuple[str, str, float] | None:
        if (truth := verdict.example.faq) is None:
            return None
        said = verdict.label.faq
        return truth or "(none)", said or "(none)", verdict.match.probability if said and verdict.match else 0.0

    return _calls(judged, call)


def by_class(calls: Sequence[Call]) -> list[ClassRow]:
    """The worst first."""
    true, said = Counter(call.truth for call in calls), Counter(call.said for call in calls)
    right = Counter(call.truth for call in calls if call.truth == call.said)
    rows = (
        ClassRow(name, turns, _share(right[name], said[name]), _share(right[name], turns), 2 * right[name] / total)
        for name, turns in true.items()
        if (total := turns + said[name])
    )
    return sorted(rows, key=lambda row: (row.f1, row.name))


def confusions(calls: Sequence[Call]) -> Counter[tuple[str, str]]:
    return Counter((call.truth, call.said) for call in calls)


def commonest_confusions(calls: Sequence[Call]) -> list[tuple[tuple[str, str], int]]:
    return confusions([call for call in calls if call.truth != call.said]).most_common(_LISTED)


def worst_mistakes(calls: Sequence[Call]) -> list[Call]:
    return sorted((call for call in calls if call.truth != call.said), key=lambda call: -call.certainty)[:_LISTED]


def reliability(outcomes: Sequence[tuple[float, bool]]) -> list[Bin]:
    """Stated probabilities, in bins of equal width, beside how often the thing was so."""
    stated, happened = np.array(outcomes, np.float64).reshape(-1, 2).T
    bins = np.minimum(stated * _BINS, _BINS - 1).astype(int)
    members = (bins == number for number in np.unique(bins))
    return [Bin(float(stated[m].mean()), float(happened[m].mean()), int(m.sum())) for m in members]


def _calls(judged: Judged, call: Callable[[Verdict], tuple[str, str, float] | None]) -> list[Call]:
    verdicts = (verdict for dialogue in judged for verdict in dialogue)
    return [Call(*found, v.example.turn.text, v.example.place) for v in verdicts if (found := call(v))]


def _share(part: int, whole: int) -> Share | None:
    if not whole:
        return None
    low, high = binomtest(part, whole).proportion_ci(method="wilson")
    return Share(part / whole, (float(low), float(high)))
