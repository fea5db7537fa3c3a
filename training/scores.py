"""How well a served bundle labels conversations whose labels are known."""

from collections.abc import Sequence

import msgspec
import numpy as np
from msgspec.structs import replace
from sklearn.metrics import average_precision_score

from tonewire.models.label import Label, Sentiment
from tonewire.models.labeller import Labeller
from tonewire.training.examples import Dialogue, Example
from tonewire.training.lexicon import language_of

_NEGATIVE, _NEUTRAL, _POSITIVE = range(3)
_RESAMPLES = 1000

Judged = list[list[tuple[Example, Label]]]


class SentimentScores(msgspec.Struct, frozen=True):
    """On three levels, since the outer two are rare. An unscored turn counts as a miss."""

    turns: int
    unscored: int
    macro_f1: float
    macro_f1_interval: tuple[float, float]
    """95%, by resampling whole conversations."""
    negative_average_precision: float | None
    negative_recall: float
    others_flagged_negative: float


class IntentScores(msgspec.Struct, frozen=True):
    requests: int
    """Turns that have an intent."""
    top_level_right: float
    path_right: float
    others: int
    others_left_without: float


class Scores(msgspec.Struct, frozen=True):
    sentiment: SentimentScores | None
    intent: IntentScores | None


def judge(labeller: Labeller, dialogues: Sequence[Dialogue]) -> Judged:
    """Each example beside the label that it gets in its own conversation."""
    turns = (
        replace(example.turn, conversation_id=str(number), message_id=str(position))
        for number, dialogue in enumerate(dialogues)
        for position, example in enumerate(dialogue)
    )
    labels = (labelled.label for labelled in labeller.stream(turns))
    return [[(example, next(labels)) for example in dialogue] for dialogue in dialogues]


def score_by_language(judged: Judged) -> dict[str, Scores]:
    """Under "all", and under each language."""
    groups: dict[str, Judged] = {"all": judged}
    for dialogue in judged:
        groups.setdefault(language_of([example for example, _ in dialogue]) or "unknown", []).append(dialogue)
    return {name: Scores(_sentiment(group), _intent(group)) for name, group in groups.items()}


def _side(sentiment: Sentiment) -> int:
    return _NEGATIVE if sentiment.endswith("negative") else _NEUTRAL if sentiment == "neutral" else _POSITIVE


def _sentiment(judged: Judged) -> SentimentScores | None:
    confusions = np.zeros((len(judged), 3, 4))  # [conversations, truth, label], the last label being unscored
    negative, p_negative = [], []
    for number, dialogue in enumerate(judged):
        for example, label in dialogue:
            if example.sentiment:
                confusions[number, _side(example.sentiment), _side(label.sentiment) if label.sentiment else 3] += 1
                negative.append(_side(example.sentiment) == _NEGATIVE)
                p_negative.append(label.p_negative or 0.0)
    if not negative:
        return None
    confusions = confusions[confusions.any(axis=(1, 2))]
    random = np.random.default_rng(0)
    draws = (random.integers(len(confusions), size=len(confusions)) for _ in range(_RESAMPLES))
    low, high = np.percentile([_macro_f1(confusions[draw].sum(axis=0)) for draw in draws], [2.5, 97.5])
    total = confusions.sum(axis=0)
    return SentimentScores(
        turns=len(negative),
        unscored=int(total[:, 3].sum()),
        macro_f1=round(_macro_f1(total), 3),
        macro_f1_interval=(round(float(low), 3), round(float(high), 3)),
        negative_average_precision=round(average_precision_score(negative, p_negative), 3) if any(negative) else None,
        negative_recall=_share(total[_NEGATIVE, _NEGATIVE], total[_NEGATIVE].sum()),
        others_flagged_negative=_share(total[_NEUTRAL:, _NEGATIVE].sum(), total[_NEUTRAL:].sum()),
    )


def _macro_f1(confusion: np.typing.NDArray[np.float64]) -> float:
    """Over the levels that occur in the truth."""
    true, said = confusion.sum(axis=1), confusion.sum(axis=0)[:3]
    return float((2 * confusion.diagonal()[true > 0] / (true + said)[true > 0]).mean())


def _intent(judged: Judged) -> IntentScores | None:
    pairs = [(e.intent, label.intent) for dialogue in judged for e, label in dialogue if e.intent is not None]
    if not pairs:
        return None
    requests = [(truth, said) for truth, said in pairs if truth]
    others = [said for truth, said in pairs if not truth]
    return IntentScores(
        requests=len(requests),
        top_level_right=_share(sum(truth[:1] == said[:1] for truth, said in requests), len(requests)),
        path_right=_share(sum(truth == said for truth, said in requests), len(requests)),
        others=len(others),
        others_left_without=_share(others.count(()), len(others)),
    )


def _share(part: float, whole: float) -> float:
    return round(float(part / max(whole, 1)), 3)
