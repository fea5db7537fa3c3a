"""The page that travels with a bundle and says what it is."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import msgspec

from tonewire.models.bundle import FORMAT
from tonewire.training.corpus import Corpus
from tonewire.training.drafts import Draft
from tonewire.training.examples import every
from tonewire.training.recipe import Recipe
from tonewire.training.scores import Scores

_OF_THE_ENCODER = (
    *("encoder", "teacher", "layers", "heads", "inner_width", "tokens", "piece_tokens"),
    *("teacher_epochs", "imitation_epochs", "imitation_turns", "encoder_rate", "embedding_rate"),
)


def write_card(
    bundle: str, draft: Draft, recipe: Recipe, corpus: Corpus, scores: Mapping[str, Scores], base: str | None
) -> str:
    about, examples = draft.about, list(every(corpus.training))
    tree: defaultdict[str, list[str]] = defaultdict(list)
    for path in filter(None, about.intent.paths if about.intent else []):
        tree[path[0]] += ["/".join(path[1:])] if path[1:] else []
    choices = msgspec.structs.asdict(recipe) | {"fused_topics": ", ".join(recipe.fused_topics)}
    choices |= {key: folder.name for key in ("encoder", "teacher") if (folder := Path(choices[key])).is_absolute()}
    unused = {"credit", *(_OF_THE_ENCODER if base else ("new_topics", "keep_intents"))}
    unused |= {"words", "topics"} if base and not recipe.new_topics else set()
    agreement = ", ".join(f"{share:.1%} of turns for {task}" for task, share in draft.agreement.items())
    sections = {
        "Data": [
            f"It learnt {corpus.tasks()} from {len(examples):,} turns in {len(corpus.training):,} conversations or "
            f"single texts, {sum(example.labelled() for example in examples):,} of them labelled."
            + (f" The encoder and any other task are those of bundle {base}." if base else ""),
            about.credit,
        ],
        "Validation": [
            "The served graphs, on conversations that it did not learn from. These also chose the epoch and the "
            "calibration, so expect less on other conversations.",
            table(
                ["language", "conversations", "sentiment macro-F1", "top intent right", "whole path right", "FAQ F1"],
                [_row(language, figures) for language, figures in scores.items()],
            ),
            f"The graphs give the same likeliest class as torch in {agreement}.",
        ],
        "Intents": [table(["intent", "children"], [[top, ", ".join(under)] for top, under in tree.items()])],
        "FAQ": [table(["entry", "answer"], list(about.faq.answers.items()) if about.faq else [])],
        "Topics": ["\n".join(f"- {', '.join(words)}" for words in about.topics.overall)],
        "Recipe": [table(["choice", "value"], [pair for pair in choices.items() if pair[0] not in unused])],
    }
    lines = [
        f"# Tonewire bundle {bundle}",
        f"Format {FORMAT}, written by `tonewire train`. It reads customers' turns in {', '.join(about.languages)}, "
        "and leaves other languages unscored.",
        *(line for title, parts in sections.items() if any(parts) for line in (f"## {title}", *parts) if line),
    ]
    return "\n\n".join(lines) + "\n"


def _row(language: str, scores: Scores) -> list[object]:
    mood, intent, faq = scores.sentiment, scores.intent, scores.faq
    paths = (intent.right_to_level[0], intent.path_right) if intent and intent.requests else (None, None)
    figures = mood and mood.macro_f1, *paths, faq and faq.f1
    return [language, scores.conversations, *(f"{figure.value:.3f}" if figure else "" for figure in figures)]


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Empty without rows."""
    escapes = str.maketrans({"|": "\\|", "<": "\\<", "[": "\\[", "\n": " ", "\r": " "})
    cells = [[str(cell).translate(escapes) for cell in row] for row in (header, ["---"] * len(header), *rows)]
    return "\n".join(f"| {' | '.join(row)} |" for row in cells) if rows else ""
