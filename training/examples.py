"""Labelled conversations, read from users' files."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import msgspec
from msgspec.structs import replace

from tonewire.models.label import Intent, Sentiment
from tonewire.training import truths
from tonewire.transcripts.errors import TonewireError
from tonewire.transcripts.files import Row, read_rows
from tonewire.transcripts.labelled import answer_of, entry_of, paraphrases_of
from tonewire.transcripts.settings import DEFAULT_READING, ReadSettings
from tonewire.transcripts.turn import Turn


class Example(msgspec.Struct, frozen=True):
    """A label is None where it is not known."""

    turn: Turn
    """Redacted, as the models see it when serving."""
    place: str
    sentiment: Sentiment | None = None
    negative_share: float | None = None
    """The share of labellers who would call it negative, where they would not all agree."""
    intent: Intent | None = None
    """The empty path is known to have no intent."""
    faq: str | None = None
    """The empty name is known to match no entry."""
    answer: str | None = None
    borrowed: bool = False
    """Text from another field, such as reviews. It teaches the labels, but neither shapes topics nor validates."""

    def labels(self) -> tuple[object, ...]:
        return self.sentiment, self.negative_share, self.intent, self.faq, self.borrowed

    def labelled(self) -> bool:
        return not (self.sentiment is None and self.intent is None and self.faq is None)


Dialogue = list[Example]


def read_dialogues(paths: Sequence[Path], reading: ReadSettings = DEFAULT_READING) -> list[Dialogue]:
    """Stops at the first bad line: a model trained on part of a file would look as good as one trained on all of it."""
    dialogues: dict[object, Dialogue] = {}
    entries: dict[str, str] = {}
    redacted = reading.redactor()
    for path in paths:
        awaited: dict[object, str] = {}
        for row in read_rows(path, reading):
            name = len(dialogues) if row.turn.conversation_id is None else (path, row.turn.conversation_id)
            turn, awaited[name] = redacted(row.turn, awaited.get(name, ""))
            example = _example(row, turn, entries)
            dialogues.setdefault(name, []).append(example)
            for text in paraphrases_of(row):
                again = redacted(replace(turn, text=text, conversation_id=None), "")[0]
                dialogues[len(dialogues)] = [replace(example, turn=again)]
        if not awaited:
            raise TonewireError(f"{path}: no turns")
    return list(dialogues.values())


def every(dialogues: Sequence[Dialogue]) -> Iterator[Example]:
    return (example for dialogue in dialogues for example in dialogue)


def _example(row: Row, turn: Turn, entries: dict[str, str]) -> Example:
    sentiment, intent = truths.sentiment_of(row), truths.intent_of(row)
    if turn.role != "customer":
        return Example(turn, row.place, borrowed=truths.is_borrowed(row))
    share, faq = truths.negative_share_of(row), entry_of(row, turn.text, entries)
    return Example(turn, row.place, sentiment, share, intent, faq, answer_of(row), truths.is_borrowed(row))
