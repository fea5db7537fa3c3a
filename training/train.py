"""A training run, from labelled conversations to a checked bundle."""

import hashlib
import logging
import tempfile
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import msgspec

from tonewire.models import bundle as layout
from tonewire.models.bundle import Bundle, load_bundle, manifest_of
from tonewire.models.labeller import Labeller
from tonewire.models.settings import Device
from tonewire.training.card import write_card
from tonewire.training.corpus import Corpus, prepare
from tonewire.training.drafts import Draft
from tonewire.training.examples import Dialogue
from tonewire.training.fit import Progress, Run, choose_device
from tonewire.training.judging import judge
from tonewire.training.recipe import Recipe
from tonewire.training.scores import score_by_language
from tonewire.training.stages import from_bundle, from_encoder
from tonewire.training.workspace import open_workspace, require_free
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
    if full and full.resolve() == out.resolve():
        raise TonewireError("--out and --full need a folder each")
    where, corpus = choose_device(device), prepare(dialogues, validation, recipe)
    faq_alone = not (corpus.has_sentiment or corpus.intents) and recipe.encoder == Recipe().encoder
    start = base or (load_bundle() if faq_alone else None)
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
        publish = partial(_publish, corpus=corpus, recipe=recipe, base=start)
        if full:
            publish(larger[0], full)
        return publish(draft, out)


def _fingerprint(corpus: Corpus, recipe: Recipe, base: Bundle | None) -> str:
    lessons = [[(e.turn.role, e.turn.text, e.turn.language, e.labels()) for e in d] for d in corpus.training]
    given = layout.FORMAT, recipe, base and base.id, lessons, len(corpus.validation)
    return hashlib.sha256(msgspec.msgpack.encode(given)).hexdigest()[:16]


def _publish(draft: Draft, out: Path, corpus: Corpus, recipe: Recipe, base: Bundle | None) -> str:
    manifest = manifest_of(files := draft.files())
    out.absolute().parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.absolute().parent, prefix=".tonewire-") as staging:
        (folder := Path(staging) / "bundle").mkdir()
        for name, data in (files | {layout.MANIFEST: msgspec.json.format(msgspec.json.encode(manifest))}).items():
            (folder / name).write_bytes(data)
        scores = score_by_language(judge(Labeller(folder, device="cpu"), corpus.validation))
        card = write_card(manifest.id, draft, recipe, corpus, scores, base.id if base else None)
        (folder / layout.CARD).write_text(card, encoding="utf-8")
        folder.rename(out)
    return manifest.id
