"""Every choice that a reader's training makes."""

from typing import Annotated, Literal

import msgspec

from tonewire.training.recipe import Count, CountOrOff, Recipe, Share


class ReaderRecipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """docs/replies.md says what each field does."""

    encoder: str = "deepset/tinyroberta-squad2"
    languages: tuple[str, ...] = ()
    trained_layers: CountOrOff = 0
    epochs: Count = 1
    written_repeats: CountOrOff = 2
    crop_tokens: Annotated[int, msgspec.Meta(ge=16, le=256)] = 96
    window_tokens: Annotated[int, msgspec.Meta(ge=48, le=400)] = 320
    encoder_rate: Share = 0
    head_rate: Annotated[float, msgspec.Meta(gt=0, lt=1)] = 1e-3
    generator_epochs: Count = 20
    min_steps: Count = 100
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    seed: Annotated[int, msgspec.Meta(ge=0, lt=2**32)] = 13
    credit: str = ""

    def for_the_loop(self) -> Recipe:
        return Recipe(min_steps=self.min_steps, precision=self.precision, seed=self.seed, patience=100)
