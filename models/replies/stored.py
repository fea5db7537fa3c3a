"""A reader's folder: the networks that find answers and word replies, and no code."""

import os
from pathlib import Path

import msgspec

from tonewire.models.bundle import DESCRIPTION, EMBEDDINGS, ENCODER, MANIFEST, TOKENIZER, InvalidBundle, checked_files
from tonewire.models.replies.settings import ReplySettings

SPANS = "spans.onnx"
GENERATOR = "generator.onnx"
CHAT = "chat-"
"""Leads the names of the chat encoder's files, in a reader that has one."""
_OF_AN_ENCODER = TOKENIZER, EMBEDDINGS, ENCODER, SPANS
_PREPARE = "`tonewire train --replies` prepares one"


class Replies(msgspec.Struct, frozen=True):
    """All that the generator may say in one language."""

    small_talk: list[str]
    answer: list[str]
    """Each holds a placeholder."""


class About(msgspec.Struct, frozen=True):
    replies: dict[str, Replies]
    """By each language that it reads."""
    window_tokens: int
    """The most tokens of a passage that it reads at once."""
    threshold: float
    """By how much a span's score must beat that of no answer."""


class StoredReader(msgspec.Struct, frozen=True):
    id: str
    about: About
    content: dict[str, bytes]

    def __repr__(self) -> str:
        return f"StoredReader({self.id})"


def usual_place(data_folder: Path) -> Path:
    """Where readers are written and looked for unless told otherwise, each in a folder named for its languages."""
    return data_folder / "readers"


def reader_folders(settings: ReplySettings, data_folder: Path) -> list[Path]:
    if settings.reader:
        return [Path(os.path.expanduser(folder)) for folder in settings.reader]
    if not (found := sorted(path.parent for path in usual_place(data_folder).glob(f"[!.]*/{MANIFEST}"))):
        raise InvalidBundle(f"no reader in {usual_place(data_folder)}; {_PREPARE}, or name its folder with --reader")
    return found


def load_reader(folder: Path) -> StoredReader:
    if not (folder / SPANS).is_file():
        raise InvalidBundle(f"{folder} is not a reader; {_PREPARE}")
    names = [DESCRIPTION, GENERATOR, *_OF_AN_ENCODER], [CHAT + name for name in _OF_AN_ENCODER]
    found = checked_files(
        str(folder), lambda name: (folder / name).read_bytes(), "copy the reader again", About, *names
    )
    return StoredReader(*found)
