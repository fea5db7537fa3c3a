"""What a run learns from: the tasks that the files carry, and the conversations on each side of the split."""

import hashlib
import logging
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from tonewire.models.label import Intent
from tonewire.models.words import split_words
from tonewire.training.examples import Dialogue, Example, every
from tonewire.training.lexicon import choose_languages
from tonewire.training.recipe import Recipe
from tonewire.transcripts.errors import TonewireError
from tonewire.transcripts.labelled import NO_ENTRY
from tonewire.transcripts.turn import Turn

log = logging.getLogger(__name__)

_FILLERS = Path(__file__).with_name("fillers.txt")
_TASKS = ("sentiment", "intent", "faq")
_MAX_WARNINGS = 5
_ENOUGH_WITHOUT_INTENT = 50


class Corpus(NamedTuple):
    training: list[Dialogue]
    validation: list[Dialogue]
    languages: list[str]
    has_sentiment: bool
    intents: list[Intent]
    """Empty, or the empty path and then each that the files name."""
    answers: dict[str, str]
    """By FAQ entry."""

    def tasks(self) -> str:
        levels = max(map(len, self.intents), default=0)
        intents = f"{len(self.intents) - 1} intents on {levels} level{'s' * (levels > 1)}"
        named = [
            ("sentiment", self.has_sentiment),
            (intents, levels),
            (f"{len(self.answers)} FAQ entries", self.answers),
        ]
        return " and ".join(name for name, learnt in named if learnt)


def prepare(dialogues: Sequence[Dialogue], validation: Sequence[Dialogue], recipe: Recipe) -> Corpus:
    """Without `validation`, a share of `dialogues` is held out."""
    examples = list(every(dialogues))
    has_sentiment = any(example.sentiment for example in examples)
    paths = sorted({example.intent for example in examples if example.intent})
    answers = {example.faq: "" for example in examples if example.faq}
    answers |= {example.faq: example.answer for example in reversed(examples) if example.faq and example.answer}
    if not (has_sentiment or paths or answers):
        raise TonewireError("nothing to learn: no customer's turn has a `sentiment`, an `intent` or a `faq`")
    _check_sides(examples)
    _warn_of_doubtful_labels(dialogues)
    languages = choose_languages([d for d in dialogues if not d[0].borrowed or any(e.labelled() for e in d)])
    if validation:
        training, held = list(dialogues), _unseen(validation, dialogues)
    else:
        training, held = split(dialogues, recipe.validation_share, recipe.seed)
    fillers = _fillers(examples, bool(paths), bool(answers), korean="ko" in languages)
    intents: list[Intent] = [(), *paths] if paths else []
    return Corpus([*training, *fillers], held, languages, has_sentiment, intents, answers)


def split(dialogues: Sequence[Dialogue], share: float, seed: int) -> tuple[list[Dialogue], list[Dialogue]]:
    """Training and validation conversations.

    It goes by their words, so copies of one land on the same side. Every class keeps half of its examples or more.
    """
    lots: dict[bytes, list[Dialogue]] = {}
    for dialogue in dialogues:
        lots.setdefault(_lot(dialogue, seed), []).append(dialogue)
    eligible = sorted(lot for lot, copies in lots.items() if any(e.labelled() and not e.borrowed for e in copies[0]))
    spare = Counter({name: count // 2 for name, count in _classes(dialogues).items()})
    held: set[bytes] = set()
    for lot in eligible:
        if len(held) < max(1, round(share * len(eligible))) and (taken := _classes(lots[lot])) <= spare:
            spare.subtract(taken)
            held.add(lot)
    training, validation = ([d for lot in lots if (lot in held) == side for d in lots[lot]] for side in (False, True))
    return training, validation


def _lot(dialogue: Dialogue, seed: int = 0) -> bytes:
    words = [example.turn.text.lower().split() for example in dialogue]
    return hashlib.sha256(msgspec.json.encode([seed, words])).digest()


def _unseen(validation: Sequence[Dialogue], training: Sequence[Dialogue]) -> list[Dialogue]:
    learnt, known = set(map(_lot, training)), _classes(training)
    unseen = [dialogue for dialogue in validation if _lot(dialogue) not in learnt]
    if not any(example.labelled() for example in every(unseen)):
        raise TonewireError("the validation files have no labelled conversation that the training files lack")
    if copies := len(validation) - len(unseen):
        log.warning("left out %d validation conversations that are also in the training files", copies)
    strangers = [
        f"{example.place}: no training turn has the {task} {_name(label)}"
        for example in every(unseen)
        for task in _TASKS
        if (label := getattr(example, task)) and not known[task, label]
    ]
    _warn(strangers, lambda more: f"{more:,} more validation turns have a class that is not learnt")
    return unseen


def _check_sides(examples: Sequence[Example]) -> None:
    found = {example.sentiment.removeprefix("very_") for example in examples if example.sentiment}
    if len(found) == 1:
        raise TonewireError(
            f"every `sentiment` is {found.pop()}, which would teach a model to say nothing else; "
            "add other turns, or ignore the field with --map sentiment="
        )
    if len(found) == 2:
        log.warning(
            "no turn is %s, so the model will learn never to say it", *{"negative", "neutral", "positive"} - found
        )


def _classes(dialogues: Sequence[Dialogue]) -> Counter[tuple[str, object]]:
    return Counter(
        (task, label) for e in every(dialogues) for task in _TASKS if (label := getattr(e, task)) is not None
    )


def _fillers(examples: Sequence[Example], intent: bool, faq: bool, korean: bool) -> list[Dialogue]:
    """Lists of requests never hold "yes" or "thanks", and a model that has not met them would give each a label."""
    intent = intent and sum(example.intent == () for example in examples) < _ENOUGH_WITHOUT_INTENT
    if not (intent or faq):
        return []
    taken = {tuple(split_words(example.turn.text)) for example in examples if example.intent or example.faq}
    texts = _FILLERS.read_text(encoding="utf-8").replace("\n", "|").split("|")
    path, entry = () if intent else None, NO_ENTRY if faq else None
    return [
        [Example(Turn(None, "customer", text), _FILLERS.name, intent=path, faq=entry, borrowed=True)]
        for text in texts
        if text and (korean or text.isascii()) and tuple(split_words(text)) not in taken
    ]


def _warn_of_doubtful_labels(dialogues: Sequence[Dialogue]) -> None:
    counts = _classes(dialogues)
    _warn(
        [
            f"{example.place}: the only example of the {task} {_name(label)}"
            for example in every(dialogues)
            for task in _TASKS
            if (label := getattr(example, task)) and counts[task, label] == 1
        ],
        lambda more: f"{more:,} more classes have a single example",
    )
    first: dict[tuple[str, str], Example] = {}
    conflicts = []
    for dialogue in dialogues:
        for example in dialogue:
            # In a conversation, context can rightly give the same words another sentiment.
            for task in _TASKS if len(dialogue) == 1 else _TASKS[1:]:
                if (label := getattr(example, task)) is not None:
                    other = first.setdefault((task, " ".join(example.turn.text.lower().split())), example)
                    if (earlier := getattr(other, task)) != label:
                        conflicts.append(
                            f"{example.place}: {task} {_name(label)}, but the same words have {_name(earlier)} "
                            f"in {other.place}"
                        )
    _warn(conflicts, lambda more: f"{more:,} more turns contradict an earlier one")


def _name(label: str | Intent) -> str:
    return (label if isinstance(label, str) else "/".join(label)) or "none"


def _warn(messages: Sequence[str], summary: Callable[[int], str]) -> None:
    for message in messages[:_MAX_WARNINGS]:
        log.warning("%s", message)
    if len(messages) > _MAX_WARNINGS:
        log.warning("%s", summary(len(messages) - _MAX_WARNINGS))
