"""Every choice that a training run makes."""

from pathlib import Path
from typing import Annotated, Literal, TypeVar

import msgspec

from tonewire.models.bundle import BAGS, Bag, SentimentShape
from tonewire.transcripts.errors import TonewireError

Choices = TypeVar("Choices")
Count = Annotated[int, msgspec.Meta(ge=1)]
CountOrOff = Annotated[int, msgspec.Meta(ge=0)]
Share = Annotated[float, msgspec.Meta(ge=0, lt=1)]


class Recipe(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """docs/training.md says what each field does."""

    encoder: str = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
    teacher: str = ""
    layers: Count = 4
    heads: CountOrOff = 0
    inner_width: CountOrOff = 0
    tokens: Count = 44_000
    piece_tokens: Annotated[int, msgspec.Meta(ge=8, le=512)] = 96

    words: Count = 2_400
    topics: Annotated[int, msgspec.Meta(ge=2)] = 40
    vector_size: Count = 128
    context_size: CountOrOff = 64
    window: Annotated[int, msgspec.Meta(ge=2)] = 8
    fused_topics: tuple[Bag, ...] = BAGS

    new_topics: bool = False
    keep_intents: bool = False

    expert_width: CountOrOff = 0
    margin: Share = 0.3
    coincidence: bool = True

    teacher_epochs: CountOrOff = 4
    imitation_epochs: Count = 4
    epochs: Count = 4
    faq_epochs: Count = 15
    min_steps: Count = 200
    patience: Count = 3
    batch_turns: Count = 48
    imitation_turns: Annotated[int, msgspec.Meta(ge=8)] = 48
    encoder_rate: Share = 3e-4
    embedding_rate: Share = 5e-4
    head_rate: Annotated[float, msgspec.Meta(gt=0, lt=1)] = 2e-3
    dropout: Share = 0.1
    precision: Literal["auto", "fp32", "bf16"] = "auto"
    validation_share: Annotated[float, msgspec.Meta(gt=0, le=0.5)] = 0.08
    seed: Annotated[int, msgspec.Meta(ge=0, lt=2**32)] = 13
    credit: str = ""

    def __post_init__(self) -> None:
        if self.teacher and not self.teacher_epochs:
            raise ValueError("a `teacher` needs `teacher_epochs` of 1 or more")

    def sentiment_shape(self) -> SentimentShape:
        fused = tuple(bag for bag in BAGS if bag in self.fused_topics)
        return SentimentShape(self.vector_size, self.context_size, self.window, self.topics, fused)


def read_recipe(path: Path | None, kind: type[Choices], encoder: str | None = None) -> Choices:
    try:
        choices = msgspec.toml.decode(path.read_text(encoding="utf-8-sig")) if path else {}
        return msgspec.convert(choices | ({"encoder": encoder} if encoder else {}), kind)
    except (OSError, UnicodeDecodeError, msgspec.DecodeError) as error:
        raise TonewireError(f"{path}: {error}") from None
