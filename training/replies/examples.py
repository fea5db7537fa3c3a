"""Questions on passages and small talk, read from users' files."""

import gzip
import unicodedata
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec

from tonewire.models.knowledge.passage import Passage
from tonewire.models.languages import likely_language
from tonewire.models.replies.wording import PLACEHOLDER, REPLY_WORDS
from tonewire.transcripts.errors import TonewireError
from tonewire.transcripts.files import Row, read_rows
from tonewire.transcripts.labelled import given_in, refuse
from tonewire.transcripts.names import bare
from tonewire.transcripts.settings import DEFAULT_READING, ReadSettings
from tonewire.transcripts.turn import Turn

_MAX_BYTES = 1 << 30
_OPENING_BYTES = 1 << 16


class Utterance(NamedTuple):
    text: str
    """Redacted, as the reader sees it when serving."""
    language: str
    small_talk: bool = False
    passage: Passage | None = None
    """What a question asks about. Its `file` is the article."""
    answers: tuple[tuple[int, int], ...] = ()
    """Their places in the passage's text."""
    reply: str | None = None


class _Answer(msgspec.Struct):
    text: str
    answer_start: int | None = None


class _Question(msgspec.Struct):
    question: str
    answers: list[_Answer] | None = None
    is_impossible: bool = False
    reply: str | None = None


class _Paragraph(msgspec.Struct):
    context: str
    qas: list[_Question]
    heading: str | None = None


class _Article(msgspec.Struct):
    paragraphs: list[_Paragraph]


class _Squad(msgspec.Struct):
    data: list[_Article]


def read_utterances(paths: Sequence[Path], reading: ReadSettings = DEFAULT_READING) -> list[Utterance]:
    """Stops at the first fault, as all training does."""
    utterances, redacted = list[Utterance](), reading.redactor()

    def heard(turn: Turn) -> Utterance:
        turn = msgspec.structs.replace(turn, text=_composed(turn.text))
        return Utterance(redacted(turn, "")[0].text, likely_language(turn, ["en"]))

    for path in paths:
        before = len(utterances)
        if _is_squad(path):
            for passage, question in _questions(path, reading.encoding):
                asked = heard(Turn(None, "customer", question.question))
                answers, reply = _places(path, passage, question), _frame(path, question)
                utterances.append(asked._replace(passage=passage, answers=answers, reply=reply))
        else:
            utterances += [_chat(row, heard(row.turn)) for row in read_rows(path, reading)]
        if len(utterances) == before:
            raise TonewireError(f"{path}: no questions and no small talk")
    return utterances


def _composed(text: str) -> str:
    """As documents and turns are when serving. macOS may spell Hangul letter by letter."""
    return unicodedata.normalize("NFC", text)


def _is_squad(path: Path) -> bool:
    return path.name.lower().endswith((".json", ".json.gz")) and b'"paragraphs"' in _content(path, _OPENING_BYTES)


def _content(path: Path, most: int) -> bytes:
    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            return bytes(file.read(most))
    except (OSError, EOFError, zlib.error) as error:
        raise TonewireError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def _questions(path: Path, encoding: str) -> Iterator[tuple[Passage, _Question]]:
    if len(content := _content(path, _MAX_BYTES + 1)) > _MAX_BYTES:
        raise TonewireError(f"{path}: over the limit of 1 GB; split it")
    try:
        squad = msgspec.json.decode(content.decode(encoding).removeprefix("\ufeff"), type=_Squad, strict=False)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise TonewireError(f"{path}: not in SQuAD's format: {error}") from None
    for number, article in enumerate(squad.data):
        for paragraph in article.paragraphs:
            passage = Passage(f"{path.name} {number}", _composed(paragraph.heading or ""), _composed(paragraph.context))
            yield from ((passage, question) for question in paragraph.qas)


def _places(path: Path, passage: Passage, question: _Question) -> tuple[tuple[int, int], ...]:
    """Where the words stand nearest to `answer_start`, which editing a passage tends to leave behind."""
    if question.is_impossible:
        return ()
    if question.answers is None:  # Under a misspelt name, every answer would teach that there is none.
        raise TonewireError(f"{path}: {question.question[:60]!r} has no `answers`; give a list, empty for none")
    places = []
    for answer in question.answers:
        words, stated = _composed(answer.text).strip(), max(0, answer.answer_start or 0)
        near = {passage.text.find(words, stated), passage.text.rfind(words, 0, stated + len(words))} - {-1}
        if not (words and near):
            raise TonewireError(f"{path}: the answer to {question.question[:60]!r} is not in its paragraph")
        start = min((abs(start - stated), start) for start in near)[1]
        places.append((start, start + len(words)))
    return tuple(places)


def _frame(path: Path, question: _Question) -> str | None:
    if question.reply and (not PLACEHOLDER.search(question.reply) or len(question.reply.split()) > REPLY_WORDS):
        needs = f"needs {{span}} or {{sentence}}, and at most {REPLY_WORDS} words"
        raise TonewireError(f"{path}: the reply to {question.question[:60]!r} {needs}")
    return " ".join(_composed(question.reply or "").split()) or None


def _chat(row: Row, heard: Utterance) -> Utterance:
    row = Row(row.turn, {bare(name): value for name, value in row.fields.items()}, row.place)
    reply = " ".join(_composed(str(given_in(row, "reply") or "")).split()) or None
    kind = bare(str(given_in(row, "kind") or (reply and "small_talk")))
    if kind not in ("smalltalk", "question"):
        if "context" in row.fields:
            refuse(row, "a question on a `context` belongs in a .json file in SQuAD's nested format")
        refuse(row, "give small talk a `reply`, or say with `kind` whether it is small_talk or a question")
    if reply and len(reply.split()) > REPLY_WORDS:
        refuse(row, f"a reply may have {REPLY_WORDS} words at most")
    return heard._replace(small_talk=True, reply=reply) if kind == "smalltalk" else heard
