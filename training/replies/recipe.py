"""Every choice that a reader's training makes."""

from collections.abc import Collection
from typing import Annotated, Literal

import msgspec

from tonewire.training.recipe import Count, CountOrOff, Recipe, Share

_ENGLISH_CHAT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"


class ReaderRecipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """docs/replies.md says what each field does."""

    encoder: str = "deepset/roberta-base-squad2"
    chat_encoder: str = ""
    languages: tuple[str, ...] = ()
    trained_layers: CountOrOff = 0
    tuning_kept: Annotated[float, msgspec.Meta(ge=0, le=1)] = 0.4
    epochs: Count = 1
    chat_epochs: Count = 2
    small_talk_lean: Annotated[float, msgspec.Meta(ge=-10, le=10)] = 2
    written_repeats: CountOrOff = 2
    crop_tokens: Annotated[int, msgspec.Meta(ge=16, le=256)] = 96
    window_tokens: Annotated[int, msgspec.Meta(ge=16, le=400)] | None = None
    encoder_rate: Share = 0
    head_rate: Annotated[float, msgspec.Meta(gt=0, lt=1)] = 1e-3
    generator_epochs: Count = 12
    min_steps: Count = 100
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    seed: Annotated[int, msgspec.Meta(ge=0, lt=2**32)] = 13
    credit: str = ""

    def for_chat(self, languages: Collection[str]) -> "ReaderRecipe":
        usual = _ENGLISH_CHAT_ENCODER if set(languages) == {"en"} else Recipe().encoder
        return ReaderRecipe(self.chat_encoder or usual, window_tokens=48, crop_tokens=16)

    def for_the_loop(self) -> Recipe:
        return Recipe(min_steps=self.min_steps, precision=self.precision, seed=self.seed, patience=100)
