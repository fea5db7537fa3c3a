"""Every choice that a training run makes."""

from pathlib import Path
from typing import Annotated

import msgspec

from tonewire.transcripts.errors import TonewireError

Count = Annotated[int, msgspec.Meta(ge=1)]
Share = Annotated[float, msgspec.Meta(ge=0, lt=1)]
Rate = Annotated[float, msgspec.Meta(gt=0)]


class Recipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """docs/training.md says what each field does."""

    encoder: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    layers: Count = 4
    tokens: Count = 44_000
    piece_tokens: Annotated[int, msgspec.Meta(ge=8, le=512)] = 96
    words: Count = 2_400
    topics: Annotated[int, msgspec.Meta(ge=2)] = 40
    vector_size: Count = 128
    context_size: Count = 64
    window: Annotated[int, msgspec.Meta(ge=2)] = 8
    epochs: Count = 4
    batch_turns: Count = 48
    encoder_rate: Rate = 3e-4
    head_rate: Rate = 2e-3
    dropout: Share = 0.1
    validation_share: Annotated[float, msgspec.Meta(gt=0, le=0.5)] = 0.08
    seed: int = 13
    credit: str = ""


def read_recipe(path: Path | None) -> Recipe:
    if path is None:
        return Recipe()
    try:
        return msgspec.toml.decode(path.read_text(encoding="utf-8-sig"), type=Recipe)
    except (OSError, UnicodeDecodeError, msgspec.DecodeError) as error:
        raise TonewireError(f"{path}: {error}") from None
