"""Whether a candidate may take the live bundle's place. docs/refresh.md states the rule."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import msgspec
import numpy as np

from tonewire.analytics.renames import Renames
from tonewire.models import bundle as layout
from tonewire.models.bundle import Bundle
from tonewire.models.decisions import Doubles
from tonewire.models.label import Label
from tonewire.models.labeller import Labeller
from tonewire.training.examples import Dialogue, Example
from tonewire.training.judging import Judged, judge
from tonewire.training.lexicon import language_of
from tonewire.training.measures import interval, resampled, share

Outcome = Literal["passed", "worse", "too little evidence"]
Name = tuple[str, ...]
"""A side, a path or an entry. Empty for none."""

_FEWEST_TURNS, _FEWEST_CONVERSATIONS, _FEWEST_IN_A_PART = 100, 20, 10
_FEWEST_FOR_A_HABIT = 30
_NOISE, _MARGIN = 0.01, 0.05
_SHARED = (layout.TOKENIZER, layout.EMBEDDINGS, layout.ENCODER)
_GRAPHS = {
    "sentiment": (layout.CONTEXT, layout.CUSTOMER_VECTOR, layout.AGENT_VECTOR),
    "intent": (layout.INTENT,),
    "faq": (layout.FAQ,),
}


class Comparison(msgspec.Struct, frozen=True):
    """Of F1. `low` and `high` bound the gain with 95%, from paired resamples of whole conversations."""

    task: str
    part: str
    turns: int
    live: float
    candidate: float
    gain: float
    low: float
    high: float

    def __str__(self) -> str:
        name = self.task if self.part == "all" else f"{self.task}, {self.part},"
        return f"{name} {100 * self.gain:+.1f} points ({100 * self.low:+.1f} to {100 * self.high:+.1f})"


class Decision(NamedTuple):
    outcome: Outcome
    reason: str
    comparisons: list[Comparison]


class _Turn(NamedTuple):
    truth: Name
    said: tuple[Name, Name]
    """By the live bundle and by the candidate."""


def decide(live: Bundle, candidate: Bundle, held_out: Sequence[Dialogue], renames: Renames) -> Decision:
    """`held_out` is redacted already, and neither bundle has learnt from it."""
    judged = [judge(as_stored(bundle), held_out) for bundle in (live, candidate)]
    languages = [language_of(dialogue) or "unknown" for dialogue in held_out]
    comparisons, worse, lacking = list[Comparison](), [], []
    for task in (task for task in _GRAPHS if _is_at_stake(task, live, candidate)):
        turns = _turns(task, judged, renames)
        if shortfall := _shortfall(task, turns):
            lacking.append(shortfall)
            continue
        whole, *parts = _compare(task, turns, languages)
        comparisons += [whole, *parts]
        if whole.gain < -_NOISE:
            worse.append(str(whole))
        elif whole.low < -_MARGIN:
            lacking.append(f"{whole} may be a loss of over {100 * _MARGIN:.0f}")
        spoken = {f"in {language}" for language in languages}
        worse += [str(part) for part in parts if part.part not in spoken and part.high < 0 and part.gain < -_MARGIN]
        for part in (part for part in parts if part.part in spoken):
            if part.gain < -_NOISE and (part.high < 0 or part.turns >= _FEWEST_TURNS):
                worse.append(str(part))
            elif part.gain < -_MARGIN:
                lacking.append(f"{part} may be a real loss")
    for name in sorted(_changed_habits(live, candidate) - judgeable(held_out)):
        lacking.append(f"sentiment changes in {name}, which has under {_FEWEST_FOR_A_HABIT} labelled turns")
    if worse or lacking:
        return Decision("worse" if worse else "too little evidence", "; ".join(worse or lacking), comparisons)
    gains = "; ".join(str(each) for each in comparisons if each.part == "all")
    return Decision("passed", gains or "no task of the live bundle changes", comparisons)


def judgeable(held_out: Sequence[Dialogue]) -> set[str]:
    """The languages with enough turns to judge a habit by. Those of other languages say nothing about it."""
    turns = Counter[str | None]()
    for dialogue in held_out:
        turns[language_of(dialogue)] += sum(bool(example.sentiment) for example in dialogue)
    return {language for language, count in turns.items() if language and count >= _FEWEST_FOR_A_HABIT}


def as_stored(bundle: Bundle) -> Labeller:
    """For text that is redacted already: a second pass could mask what serving saw."""
    return Labeller(bundle, device="cpu", redactor=lambda turn, awaiting: (turn, ""))


def _is_at_stake(task: str, live: Bundle, candidate: Bundle) -> bool:
    def essence(bundle: Bundle) -> object:
        about, graphs = bundle.description, [bundle.content.get(name) for name in (*_SHARED, *_GRAPHS[task])]
        return graphs, getattr(about, task), about.languages, about.piece_tokens, task == "sentiment" and about.words

    return bool(getattr(live.description, task)) and essence(live) != essence(candidate)


def _changed_habits(live: Bundle, candidate: Bundle) -> set[str]:
    """The languages for which the candidate brings a new one."""
    old, new = (task.habits if (task := each.description.sentiment) else {} for each in (live, candidate))
    return {language for language, habit in new.items() if habit != old.get(language)}


def _turns(task: str, judged: Sequence[Judged], renames: Renames) -> list[list[_Turn]]:
    def name(source: Example | Label) -> Name:
        if not (value := getattr(source, task)):
            return ()
        return (
            renames.get(value, value)
            if task == "intent"
            else (value.removeprefix("very_") if task == "sentiment" else value,)
        )

    return [
        [
            _Turn(name(old.example), (name(old.label), name(new.label)))
            for old, new in zip(*pair, strict=True)
            if getattr(old.example, task) is not None
        ]
        for pair in zip(*judged, strict=True)
    ]


def _shortfall(task: str, conversations: Sequence[Sequence[_Turn]]) -> str | None:
    truths = [turn.truth for turns in conversations for turn in turns]
    telling = truths.count(("negative",)) if task == "sentiment" else sum(map(bool, truths))
    needs = {
        "labelled turns": (len(truths), _FEWEST_TURNS),
        "conversations": (sum(map(bool, conversations)), _FEWEST_CONVERSATIONS),
        "negative turns" if task == "sentiment" else "turns that have one": (telling, _FEWEST_IN_A_PART),
    }
    short = [f"{found} of {needed} {what}" for what, (found, needed) in needs.items() if found < needed]
    return f"{task} has {', '.join(short)}" if short else None


def _compare(task: str, conversations: Sequence[Sequence[_Turn]], languages: Sequence[str]) -> Iterator[Comparison]:
    """Everything first, then each class and language that has enough turns. An intent's class is its top level."""
    sizes = Counter(turn.truth[0] for turns in conversations for turn in turns if turn.truth)
    classes = sorted(name for name in sizes if task == "sentiment" or sizes[name] >= _FEWEST_IN_A_PART)
    counts = np.array([_count(turns, classes) for turns in conversations if turns])
    spoken = np.array([language for language, turns in zip(languages, conversations, strict=True) if turns])
    measure = _macro_f1 if task == "sentiment" else lambda counts: _f1(counts.sum(axis=1))
    parts = [("all", counts)]
    parts += [(name, counts[:, :, [place]]) for place, name in enumerate(classes)]
    parts += [(f"in {language}", counts[spoken == language]) for language in sorted(set(spoken))]
    for name, part in parts:
        if (turns := int(part[:, 0, :, 1].sum())) >= _FEWEST_IN_A_PART:
            old, new = measure(part.sum(axis=0)).round(4).tolist()
            gains = np.diff(resampled(part, measure))
            yield Comparison(task, name, turns, old, new, round(new - old, 4), *interval(gains))


def _count(turns: Sequence[_Turn], classes: list[str]) -> Doubles:
    """[bundle, class and then all others, right or true or said]"""
    counts, places = np.zeros((2, len(classes) + 1, 3)), {name: place for place, name in enumerate(classes)}
    for turn in turns:
        for own, said in zip(counts, turn.said, strict=True):
            if turn.truth:
                own[places.get(turn.truth[0], -1)] += said == turn.truth, 1, 0
            if said:
                own[places.get(said[0], -1), 2] += 1
    return counts


def _f1(counts: Doubles) -> Doubles:
    return share(2 * counts[..., 0], counts[..., 1] + counts[..., 2])


def _macro_f1(counts: Doubles) -> Doubles:
    occurs = counts[0, :, 1] > 0
    return share(_f1(counts) @ occurs, occurs.sum())
