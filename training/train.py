"""A training run, from labelled files to a checked bundle."""

import logging
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import msgspec
import torch

from tonewire.models import bundle as layout
from tonewire.models.bundle import Description, Topics, manifest_of
from tonewire.models.label import Intent
from tonewire.models.labeller import Labeller
from tonewire.models.reader import CUSTOMER, Reader
from tonewire.training.agreement import check_agreement
from tonewire.training.backbone import load_backbone
from tonewire.training.batches import to_stretches
from tonewire.training.calibration import calibrate
from tonewire.training.card import write_card
from tonewire.training.examples import Dialogue, split
from tonewire.training.export import export
from tonewire.training.fit import Progress, fit
from tonewire.training.lexicon import choose_languages, choose_words
from tonewire.training.network import Network
from tonewire.training.recipe import Recipe
from tonewire.training.scores import judge, score_by_language
from tonewire.training.topic_start import start_topics, top_words
from tonewire.training.variation import Variation
from tonewire.transcripts.errors import TonewireError

log = logging.getLogger(__name__)


def train(dialogues: Sequence[Dialogue], out: Path, recipe: Recipe, progress: Progress) -> str:
    """Writes the bundle to `out`, whole or not at all, and returns its id."""
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise TonewireError(f"{out} already exists; name a new folder, or remove it")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        staging = tempfile.TemporaryDirectory(dir=out.parent, prefix=".tonewire-")
    except OSError as error:
        raise TonewireError(f"cannot write to {out.parent}: {error.strerror}") from None
    with staging:
        (folder := Path(staging.name) / "bundle").mkdir()
        bundle = _train_into(folder, dialogues, recipe, progress)
        folder.rename(out)
    return bundle


def _train_into(folder: Path, dialogues: Sequence[Dialogue], recipe: Recipe, progress: Progress) -> str:
    torch.manual_seed(recipe.seed)
    training, validation = split(dialogues, recipe.validation_share, recipe.seed)
    languages, intents = choose_languages(dialogues), _intents(dialogues)
    words = choose_words([dialogue for dialogue in training if not dialogue[0].borrowed], recipe.words)
    if not words:
        raise TonewireError("no word occurs in three conversations, so there are no topics to learn; add more data")
    backbone = load_backbone(recipe, [example.turn.text for dialogue in training for example in dialogue])
    reader = Reader(backbone.tokenizer_json, words, languages, recipe.piece_tokens)
    lessons, checks = to_stretches(training, reader, intents), to_stretches(validation, reader, intents)
    if not all(any(step.side == CUSTOMER for stretch in part for step in stretch) for part in (lessons, checks)):
        raise TonewireError("too few customer turns have words that this encoder can read; add more data")
    log.info("training on %d conversations in %s, validating on %d", len(training), languages, len(validation))

    network = Network(backbone, recipe, len(words), len(intents))
    topic_models = network.sentiment.topic_models
    start_topics(topic_models, [stretch for stretch in lessons if not stretch[0].borrowed], recipe.seed)
    fit(network, lessons, checks, Variation(reader, len(backbone.embeddings)), recipe, progress)
    calibrate(network, checks)

    about = Description(
        languages=languages,
        piece_tokens=recipe.piece_tokens,
        words=words,
        topics=Topics(*(top_words(model, words) for model in topic_models)),
        scores_sentiment=any(example.sentiment for dialogue in training for example in dialogue),
        intents=intents,
    )
    log.info("exporting")
    content = export(network, lessons)
    content |= {layout.DESCRIPTION: msgspec.json.encode(about), layout.TOKENIZER: backbone.tokenizer_json.encode()}
    manifest = manifest_of(content)
    for name, data in (content | {layout.MANIFEST: msgspec.json.format(msgspec.json.encode(manifest))}).items():
        (folder / name).write_bytes(data)

    agreement = check_agreement(network, folder, checks)
    scores = score_by_language(judge(Labeller(folder, device="cpu"), validation))
    card = write_card(manifest.id, about, recipe, training, scores, agreement)
    (folder / layout.CARD).write_text(card, encoding="utf-8")
    return manifest.id


def _intents(dialogues: Sequence[Dialogue]) -> list[Intent]:
    counts = Counter(example.intent for dialogue in dialogues for example in dialogue if example.intent)
    for path in (path for path, count in counts.items() if count == 1):
        log.warning("the intent %s has a single example", "/".join(path))
    return [(), *sorted(counts)]
