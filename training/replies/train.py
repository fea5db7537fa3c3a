"""A run, from a pretrained encoder, questions and small talk to a reader's folder."""

import hashlib
import logging
import random
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import msgspec
import torch
from msgspec.structs import replace

from tonewire.models.bundle import CARD, DESCRIPTION
from tonewire.models.networks.generator import Widths
from tonewire.models.replies.reading import SpanReader
from tonewire.models.replies.stored import CHAT, GENERATOR, About, usual_place
from tonewire.models.replies.wording import Vocabulary, Wording
from tonewire.models.settings import Device
from tonewire.training.fit import Run, choose_device, fit
from tonewire.training.progress import Progress, shown
from tonewire.training.replies.builtin import LANGUAGES
from tonewire.training.replies.card import write_card
from tonewire.training.replies.examples import Utterance
from tonewire.training.replies.generator_course import GeneratorCourse, Pair
from tonewire.training.replies.lessons import Planner
from tonewire.training.replies.material import Material, gather
from tonewire.training.replies.network import ReaderNetwork
from tonewire.training.replies.reader_course import ReaderCourse
from tonewire.training.replies.recipe import ReaderRecipe
from tonewire.training.replies.scores import best_threshold, judge, score_by_language
from tonewire.training.workspace import open_workspace, require_free, staging, write_files
from tonewire.transcripts.errors import TonewireError

log = logging.getLogger(__name__)

_USUAL_THRESHOLDS = {"untouched": -1.0, "tuned": 1.0, "new": 3.0}
"""From whole drafts on benchmarks/helpdesk/dev. SQuAD 2.0 makes a reader quick to decline; a new one guesses."""


def train_reader(
    given: Sequence[Utterance],
    out: Path | None,
    recipe: ReaderRecipe,
    progress: Progress,
    *,
    data_folder: Path,
    validation: Sequence[Utterance] = (),
    device: Device = "auto",
) -> Path:
    """Writes the reader whole or not at all, to `out` or else its usual place, and returns where."""
    torch.manual_seed(recipe.seed)
    where, network = choose_device(device), ReaderNetwork(recipe)
    material = gather(given, validation, _languages(network, given, recipe), recipe)
    require_free(out := out or usual_place(data_folder) / "-".join(material.replies))
    log.info("learning to read %s from %d utterances, on %s", ", ".join(material.replies), len(material.reader), where)
    # An encoder that is tuned to answer has lost the sense of an utterance as a whole, and tells small talk badly.
    chat = ReaderNetwork(for_chat := recipe.for_chat(material.replies)) if network.answers else None
    recipe = replace(recipe, chat_encoder=for_chat.encoder if chat else "", window_tokens=network.window_tokens)
    taught = [each for each in material.reader if each.passage or not chat]
    kind = "new" if not network.answers else "tuned" if any(each.passage for each in given) else "untouched"
    fingerprint = hashlib.sha256(msgspec.msgpack.encode([recipe, material.reader, material.generator])).hexdigest()
    with open_workspace(out, fingerprint[:16]) as workspace:
        run = Run(recipe.for_the_loop(), where, workspace, progress)
        course = ReaderCourse(network, taught, recipe.crop_tokens, recipe.head_rate)
        if kind != "untouched":
            fit("reader", course, recipe.epochs, run)
            network.keep(recipe.tuning_kept)
        network.lean(recipe.small_talk_lean)
        files = course.export()
        if chat:
            chatting = ReaderCourse(chat, material.for_chat(), 0, recipe.head_rate)
            fit("chat", chatting, recipe.chat_epochs, run)
            chat.lean(recipe.small_talk_lean)
            files |= {CHAT + name: data for name, data in chatting.export().items()}
        reader = SpanReader(files, network.window_tokens, torch.get_num_threads())
        widths = (chat or network).widths(), network.widths()
        files[GENERATOR] = _generator(reader, course.planner, material, widths, recipe, run)
        wording = Wording(files[GENERATOR], material.replies)
        judged = list(judge(reader, wording, shown("validating", material.validation, progress), material.passages()))
        fitted, usual = best_threshold(judged), _USUAL_THRESHOLDS[kind]
        about = About(material.replies, network.window_tokens, usual if fitted is None else fitted)
        scores = score_by_language(judged, about.threshold)
        with staging(out) as folder:
            manifest = write_files(folder, files | {DESCRIPTION: msgspec.json.format(msgspec.json.encode(about))})
            (folder / CARD).write_text(write_card(manifest.id, about, recipe, len(given), scores), encoding="utf-8")
            folder.rename(out)
    return out


def _languages(network: ReaderNetwork, given: Sequence[Utterance], recipe: ReaderRecipe) -> Sequence[str]:
    spelt = list(filter(network.spells, LANGUAGES))
    main = Counter(each.language for each in given).most_common(1)
    for language in recipe.languages or [language for language, _ in main]:
        if recipe.written_repeats and language in LANGUAGES and language not in spelt:
            raise TonewireError(f"{recipe.encoder} cannot spell {language!r}; name a multilingual one with --encoder")
    return recipe.languages or spelt


def _generator(
    reader: SpanReader, planner: Planner, material: Material, widths: Sequence[Widths], recipe: ReaderRecipe, run: Run
) -> bytes:
    pairs, chance, vocabulary = [], random.Random(recipe.seed), Vocabulary(material.replies)
    for each in shown("reading for the generator", material.generator, run.progress):
        for lesson in planner.plan(each, chance)[:1]:
            heard = reader.hear(each.text)
            finding = heard if heard and each.small_talk else reader.look(planner.window(lesson), heard)
            span = torch.zeros(0, sum(widths[1])) if each.small_talk else torch.from_numpy(finding.span)
            reply = torch.tensor(vocabulary.encode(each.language, each.small_talk, each.reply or ""))
            pairs.append(Pair(torch.from_numpy(finding.utterance).half(), span.half(), reply))
    torch.manual_seed(recipe.seed)
    fit("generator", course := GeneratorCourse(pairs, widths, len(vocabulary.tokens)), recipe.generator_epochs, run)
    return course.export()
