"""Labelled conversations, read from users' files."""

import hashlib
import re
from collections.abc import Sequence
from pathlib import Path

import msgspec

from tonewire.models.label import SENTIMENTS, Intent, Sentiment
from tonewire.transcripts.errors import TonewireError
from tonewire.transcripts.files import Row, read_rows
from tonewire.transcripts.settings import DEFAULT_READING, ReadSettings
from tonewire.transcripts.turn import Turn

_SENTIMENT_WORDS: dict[str, Sentiment] = {sentiment: sentiment for sentiment in SENTIMENTS}


class Example(msgspec.Struct, frozen=True):
    turn: Turn
    """Redacted, as the models see it when serving."""
    sentiment: Sentiment | None
    intent: Intent | None
    """None where it is not known. The empty path is known to have no intent."""
    borrowed: bool
    """Text from another field, such as reviews. It teaches the labels, but neither shapes topics nor validates."""


Dialogue = list[Example]


def read_dialogues(paths: Sequence[Path], reading: ReadSettings = DEFAULT_READING) -> list[Dialogue]:
    """Stops at the first bad line: a model trained on part of a file would look as good as one trained on all of it."""
    dialogues: dict[object, Dialogue] = {}
    redacted = reading.redactor()
    for path in paths:
        awaited: dict[object, str] = {}
        for row in read_rows(path, reading):
            name = row.place if row.turn.conversation_id is None else (path, row.turn.conversation_id)
            turn, awaited[name] = redacted(row.turn, awaited.get(name, ""))
            sentiment, intent = _sentiment(row), _intent(row)
            if turn.role != "customer":
                sentiment = intent = None
            dialogues.setdefault(name, []).append(Example(turn, sentiment, intent, row.fields.get("borrowed") is True))
        if not awaited:
            raise TonewireError(f"{path}: no turns; write one JSON object a line")
    return list(dialogues.values())


def split(dialogues: Sequence[Dialogue], share: float, seed: int) -> tuple[list[Dialogue], list[Dialogue]]:
    """Training and validation conversations. It goes by their words, so copies of one land on the same side."""

    def draw(dialogue: Dialogue) -> bytes:
        return hashlib.sha256(msgspec.json.encode([seed, [example.turn.text for example in dialogue]])).digest()

    draws = [draw(dialogue) for dialogue in dialogues]
    labelled = sorted(
        {lot for lot, dialogue in zip(draws, dialogues, strict=True) if any(map(_can_validate, dialogue))}
    )
    if len(labelled) < 2:
        raise TonewireError(
            "training needs two or more conversations with a `sentiment` or `intent` on a customer's turn"
        )
    held = set(labelled[: max(1, round(share * len(labelled)))])
    pairs = list(zip(draws, dialogues, strict=True))
    return [d for lot, d in pairs if lot not in held], [d for lot, d in pairs if lot in held]


def _can_validate(example: Example) -> bool:
    return not example.borrowed and (example.sentiment is not None or example.intent is not None)


def _sentiment(row: Row) -> Sentiment | None:
    given = row.fields.get("sentiment")
    if given is None or given == "":
        return None
    if (word := re.sub(r"[ -]", "_", str(given).strip().lower())) not in _SENTIMENT_WORDS:
        raise TonewireError(f"{row.place}: unknown sentiment {given!r}; use one of {', '.join(SENTIMENTS)}")
    return _SENTIMENT_WORDS[word]


def _intent(row: Row) -> Intent | None:
    given = row.fields.get("intent")
    if given is None or given == "":
        return None
    path = [given] if isinstance(given, str) else given
    if not isinstance(path, list) or not all(isinstance(name, str) and name.strip() for name in path):
        raise TonewireError(f'{row.place}: `intent` must be a path such as ["billing", "invoice"], or [] for none')
    return tuple(name.strip() for name in path)
