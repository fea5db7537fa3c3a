"""A bundle in the making. Each task adds or replaces its own graphs, and leaves every other file as it was."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import msgspec
import numpy as np
import torch
from msgspec.structs import replace

from tonewire.models import bundle as layout
from tonewire.models.bundle import Bundle, Description, FaqTask
from tonewire.models.engines.cpu import CpuEngine
from tonewire.models.reader import CUSTOMER, Reader
from tonewire.models.runtime import Runtime
from tonewire.training import agreement
from tonewire.training.batches import Stretch, customer_steps, to_stretches
from tonewire.training.calibration import calibrate_intents, calibrate_sentiment
from tonewire.training.corpus import Corpus
from tonewire.training.encoding import Frozen
from tonewire.training.export import export_head, export_sentiment
from tonewire.training.faq import FaqCourse
from tonewire.training.fit import Run, fit
from tonewire.training.network import Network
from tonewire.transcripts.errors import TonewireError


class Draft(NamedTuple):
    about: Description
    content: Mapping[str, bytes]
    agreement: Mapping[str, float] = {}
    """For each task trained, how often its graphs choose as torch does."""

    def files(self) -> dict[str, bytes]:
        return {**self.content, layout.DESCRIPTION: msgspec.json.encode(self.about)}

    def runtime(self) -> Runtime:
        return Runtime(Bundle("draft", self.about, self.files()), CpuEngine(self.content, threads=1))


class Material(NamedTuple):
    """The corpus as a draft's tokenizer and words read it."""

    corpus: Corpus
    reader: Reader
    lessons: list[Stretch]
    checks: list[Stretch]


def read_material(corpus: Corpus, draft: Draft) -> Material:
    about = draft.about
    reader = Reader(draft.content[layout.TOKENIZER].decode(), about.words, about.languages, about.piece_tokens)
    parts = corpus.training, corpus.validation
    lessons, checks = (_spoken(to_stretches(part, reader, corpus.intents, corpus.answers)) for part in parts)
    steps = customer_steps(lessons)
    # Turns that are known to have no intent or entry do not count, since the fillers are always among them.
    learnable = {
        "a sentiment": not corpus.has_sentiment or any(step.sentiment >= 0 for step in steps),
        "an intent": not corpus.intents or any(step.intent > 0 for step in steps),
        "a FAQ entry": not corpus.answers or any(0 <= step.faq < len(corpus.answers) for step in steps),
    }
    for label in (label for label, found in learnable.items() if not found):
        raise TonewireError(f"no turn with {label} has words in a language that is read: {', '.join(about.languages)}")
    return Material(corpus, reader, lessons, checks)


def with_joint(draft: Draft, network: Network, served: Frozen, material: Material) -> Draft:
    """Calibrates on the states that the served encoder gives, and exports."""
    about, content = draft.about, dict(draft.content)
    steps, sample = customer_steps(material.checks), agreement.sample(material.checks or material.lessons)
    outputs = Network(served, network.sentiment, network.intents).predict_all(material.checks or sample)
    if network.sentiment:
        task = calibrate_sentiment(network.sentiment.context, outputs.sentiments[: len(steps)], steps, about.sentiment)
        about, content = replace(about, sentiment=task), content | export_sentiment(network.sentiment, served)
    if network.intents:
        tree = calibrate_intents(network.intents, material.corpus.intents, outputs.cosines[: len(steps)], steps)
        about = replace(about, intent=tree)
        names = ["intent", "intent_features"]
        content[layout.INTENT] = export_head(network.intents, served, names, network.intents.reads_tokens)
    draft = Draft(about, content)
    return draft._replace(agreement=agreement.check_joint(network, draft.runtime(), sample))


def with_faq(draft: Draft, served: Frozen, material: Material, stage: str, run: Run) -> Draft:
    if not (answers := material.corpus.answers):
        return draft
    torch.manual_seed(run.recipe.seed)
    lessons, checks = customer_steps(material.lessons), customer_steps(material.checks)
    course = FaqCourse(served, len(answers), lessons, checks, run.recipe)
    fit(stage, course, run.recipe.faq_epochs, run)
    content = {**draft.content, layout.FAQ: export_head(course.network, served, ["faq"], reads_tokens=True)}
    draft = draft._replace(about=replace(draft.about, faq=FaqTask(answers, course.threshold())), content=content)
    sample = agreement.sample(lessons)
    logits = draft.runtime().encode([step.ids for step in sample], np.full(len(sample), CUSTOMER)).faq
    alike = agreement.compare("FAQ", torch.from_numpy(logits), course.logits(sample))
    return draft._replace(agreement={**draft.agreement, "FAQ": alike})


def _spoken(stretches: Sequence[Stretch]) -> list[Stretch]:
    return [stretch for stretch in stretches if any(step.side == CUSTOMER for step in stretch)]
