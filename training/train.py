"""A training run, from labelled conversations to a checked bundle."""

import hashlib
import logging
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import msgspec

from tonewire.models import bundle as layout
from tonewire.models.bundle import Bundle, load_bundle
from tonewire.models.labeller import Labeller
from tonewire.models.settings import Device
from tonewire.training.card import write_card
from tonewire.training.corpus import Corpus, prepare
from tonewire.training.drafts import Draft
from tonewire.training.examples import Dialogue
from tonewire.training.fit import Run, choose_device
from tonewire.training.judging import judge
from tonewire.training.on_top import from_bundle
from tonewire.training.progress import Progress
from tonewire.training.recipe import Recipe
from tonewire.training.scores import score_by_language
from tonewire.training.stages import from_encoder
from tonewire.training.workspace import open_workspace, require_free, staging, write_files
from tonewire.transcripts.errors import TonewireError

log = logging.getLogger(__name__)


def train(
    dialogues: Sequence[Dialogue],
    out: Path,
    recipe: Recipe,
    progress: Progress,
    *,
    validation: Sequence[Dialogue] = (),
    base: Bundle | None = None,
    full: Path | None = None,
    device: Device = "auto",
) -> str:
    """Writes the bundle to `out`, whole or not at all, and returns its id. `full` gets the one before distillation."""
    for folder in filter(None, (out, full)):
        require_free(folder)
    if full and (full.resolve().is_relative_to(out.resolve()) or out.resolve().is_relative_to(full.resolve())):
        raise TonewireError("--out and --full need separate folders")
    where, corpus = choose_device(device), prepare(dialogues, validation, recipe)
    start = base or _starter_for(corpus, recipe)
    if start and full:
        raise TonewireError("a run on top of a bundle distils nothing; leave out --full")
    log.info(
        "learning %s from %d conversations or single texts, on %s; validating on %d",
        *(corpus.tasks() + (f" on top of bundle {start.id}" if start else ""), len(corpus.training)),
        *(where, len(corpus.validation)),
    )
    with open_workspace(out, _fingerprint(corpus, recipe, start)) as workspace:
        run, larger = Run(recipe, where, workspace, progress), list[Draft]()
        draft = from_bundle(start, corpus, run) if start else from_encoder(corpus, run, larger.append if full else None)
        drafts = {**({full: larger[0]} if full else {}), out: draft}
        with ExitStack() as stack:
            staged = {folder: stack.enter_context(staging(folder)) for folder in drafts}
            ids = [_write(drafts[folder], place, corpus, recipe, start) for folder, place in staged.items()]
            for folder, place in staged.items():
                place.rename(folder)
        return ids[-1]


def _starter_for(corpus: Corpus, recipe: Recipe) -> Bundle | None:
    """A FAQ alone trains no encoder, and the starter's is a better one than a pretrained model's first layers."""
    if corpus.has_sentiment or corpus.intents or recipe.encoder != Recipe().encoder:
        return None
    starter = load_bundle()
    return starter if corpus.languages[0] in starter.description.languages else None


def _fingerprint(corpus: Corpus, recipe: Recipe, base: Bundle | None) -> str:
    parts = corpus.training, corpus.validation
    turns = [[[(e.turn.role, e.turn.text, e.turn.language, e.labels()) for e in d] for d in part] for part in parts]
    return hashlib.sha256(msgspec.msgpack.encode([layout.FORMAT, recipe, base and base.id, turns])).hexdigest()[:16]


def _write(draft: Draft, folder: Path, corpus: Corpus, recipe: Recipe, base: Bundle | None) -> str:
    manifest = write_files(folder, draft.files())
    scores = score_by_language(judge(Labeller(folder, device="cpu"), corpus.validation))
    card = write_card(manifest.id, draft, recipe, corpus, scores, base.id if base else None)
    (folder / layout.CARD).write_text(card, encoding="utf-8")
    return manifest.id
