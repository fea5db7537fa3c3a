"""The small talk, questions and wordings that come with Tonewire. They are model-written."""

import re
from functools import cache
from pathlib import Path

import msgspec

from tonewire.training.replies.examples import Utterance, read_utterances

LANGUAGES = ("en", "ko")
_FOLDER = Path(__file__).parent / "written"
_BARE = "{sentence}"


class _Chat(msgspec.Struct):
    reply: str
    texts: list[str]


class _Frame(msgspec.Struct):
    reply: str
    question: str = ""
    span: str = ""
    """Patterns that the two must match."""


class _Written(msgspec.Struct):
    frames: list[_Frame]
    requests: list[str]
    chat: list[_Chat]


@cache
def _written(language: str) -> _Written:
    return msgspec.toml.decode((_FOLDER / f"{language}.toml").read_bytes(), type=_Written)


def written_utterances(language: str) -> list[Utterance]:
    if language not in LANGUAGES:
        return []
    written = _written(language)
    return [
        *(Utterance(text, language, True, reply=chat.reply) for chat in written.chat for text in chat.texts),
        *(Utterance(text, language) for text in written.requests),
        *(each._replace(language=language) for each in read_utterances([_FOLDER / f"{language}.json"])),
    ]


def frame_for(question: Utterance) -> str:
    """The reply that the generator is taught for an answered question: its own, or the first template that fits."""
    assert question.passage
    span = question.passage.text[slice(*question.answers[0])]
    frames = _written(question.language).frames if question.language in LANGUAGES else []
    fitting = (f.reply for f in frames if re.search(f.question, question.text, re.I) and re.search(f.span, span))
    return question.reply or next(fitting, _BARE)
