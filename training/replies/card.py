"""The page that travels with a reader and says what it is."""

from collections.abc import Mapping
from pathlib import Path

import msgspec

from tonewire.models.replies.stored import About
from tonewire.training.card import table
from tonewire.training.replies.recipe import ReaderRecipe
from tonewire.training.replies.scores import Scores


def write_card(reader: str, about: About, recipe: ReaderRecipe, given: int, scores: Mapping[str, Scores]) -> str:
    choices = msgspec.structs.asdict(recipe) | {"languages": ", ".join(about.replies)}
    choices |= {key: folder.name for key in ("encoder", "chat_encoder") if (folder := Path(choices[key])).is_absolute()}
    encoder = " and ".join(filter(None, (choices["encoder"], choices["chat_encoder"])))
    written = ", and from Tonewire's model-written questions and small talk" if recipe.written_repeats else ""
    figures = [
        [language, *("" if figure is None else figure for figure in msgspec.structs.astuple(each))]
        for language, each in scores.items()
    ]
    replies = [[language, reply] for language, own in about.replies.items() for reply in own.answer + own.small_talk]
    parts = [
        f"# Tonewire reader {reader}",
        f"Written by `tonewire train --replies`. It began as {encoder}, whose licence and that of its training data "
        f"still apply. It learnt from {given:,} utterances in the given files{written}.",
        choices.pop("credit"),
        "## Validation",
        f"The served graphs, on held-out utterances. The threshold is {about.threshold}.",
        table(["language", *Scores.__struct_fields__], figures),
        "## All that it can say",
        table(["language", "reply"], replies),
        "## Recipe",
        table(["choice", "value"], list(choices.items())),
    ]
    return "\n\n".join(filter(None, parts)) + "\n"
