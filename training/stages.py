"""The stages from a pretrained encoder to a bundle."""

import copy
import logging
from collections.abc import Callable, Sequence

import torch

from tonewire.models import bundle as layout
from tonewire.models.bundle import Description, Topics
from tonewire.models.networks.transformer import Transformer
from tonewire.models.runtime import Pieces
from tonewire.training.backbone import Backbone, load_backbones
from tonewire.training.batches import Stretch, customer_steps, teaches
from tonewire.training.corpus import Corpus
from tonewire.training.drafts import Draft, read_material, with_faq, with_joint
from tonewire.training.encoding import Encoding, Frozen, Learning
from tonewire.training.examples import every
from tonewire.training.export import export_encoder
from tonewire.training.fit import Run, fit
from tonewire.training.imitation import Imitation
from tonewire.training.joint import Joint
from tonewire.training.lexicon import choose_words
from tonewire.training.network import Network, Sentiment
from tonewire.training.on_top import new_intents, on_frozen, with_settled_topics, with_topics
from tonewire.training.pruning import prune
from tonewire.training.recipe import Recipe
from tonewire.training.variation import Variation
from tonewire.transcripts.errors import TonewireError

log = logging.getLogger(__name__)

_NO_TOPICS = Topics([], [], [])


def from_encoder(corpus: Corpus, run: Run, keep_full: Callable[[Draft], object] | None) -> Draft:
    """Trains a whole encoder as a teacher, then a cut-down one to imitate it. `keep_full` gets the teacher."""
    recipe = run.recipe
    words = choose_words(corpus.training, recipe.words)
    names = [recipe.encoder, *([recipe.teacher] if recipe.teacher else [])]
    backbones = load_backbones(names, [example.turn.text for example in every(corpus.training)], recipe)
    backbone, larger = backbones[0], backbones[-1]
    about = Description(corpus.languages, recipe.piece_tokens, words, _NO_TOPICS, recipe.credit.strip())
    draft = Draft(about, {layout.TOKENIZER: backbone.tokenizer_json.encode()})
    material = read_material(corpus, draft)
    lessons = list(filter(teaches, material.lessons)) or material.lessons
    pieces = [step.ids for step in customer_steps(lessons)]
    learns = bool(recipe.encoder_rate and (corpus.has_sentiment or corpus.intents))
    smaller = recipe.teacher or recipe.heads or recipe.inner_width or recipe.layers < backbone.layers
    distils = learns and recipe.teacher_epochs and smaller
    if keep_full and not distils:
        raise TonewireError("this run trains no larger model to distil from; leave out --full")
    small = _learning(backbone, recipe.layers, material.lessons if distils else lessons, recipe, pieces)
    if not learns:
        draft = draft._replace(content={**draft.content, **export_encoder(small, pieces)})
        return on_frozen(draft, Frozen(draft.content), material, run)

    draft, sentiment = with_topics(draft, small, material, recipe)
    student = Network(small, sentiment if corpus.has_sentiment else None, new_intents(small, corpus, recipe))
    variation, imitation = Variation(material.reader, len(backbone.embeddings)), None

    def finish(network: Network, encoding: Learning, stage: str) -> Draft:
        log.info("%s: exporting", stage)
        begun = draft._replace(content={**draft.content, **export_encoder(encoding, pieces)})
        served = Frozen(begun.content)
        joint = with_joint(with_settled_topics(begun, network, material), network, served, material)
        return with_faq(joint, served, material, f"{stage} FAQ", run)

    if distils:
        full = _learning(larger, larger.layers, lessons, recipe)
        teacher = Network(full, _like(student.sentiment, full, recipe), new_intents(full, corpus, recipe))
        fit("teacher", Joint(teacher, lessons, material.checks, variation, recipe), recipe.teacher_epochs, run)
        if student.sentiment and teacher.sentiment:
            student.sentiment.context.load_state_dict(teacher.sentiment.context.state_dict())
        if keep_full:  # A copy, since calibration changes the weights.
            keep_full(finish(copy.deepcopy(teacher), full, "teacher"))
        imitation = Imitation(student, teacher, material.lessons, material.reader, run)
        fit("imitation", imitation, 1, run)
    fit("model", Joint(student, lessons, material.checks, variation, recipe, imitation=imitation), recipe.epochs, run)
    return finish(student, small, "model")


def _learning(
    backbone: Backbone, layers: int, lessons: Sequence[Stretch], recipe: Recipe, prune_on: Pieces = ()
) -> Learning:
    used = {token for stretch in lessons for step in stretch for token in step.ids} if recipe.embedding_rate else ()
    encoding = Learning(backbone, min(layers, backbone.layers), used)
    if prune_on:
        prune(encoding, prune_on, recipe)
    if isinstance(encoding.encoder, Transformer):
        encoding.encoder.dropout = recipe.dropout
    return encoding


def _like(sentiment: Sentiment | None, encoding: Encoding, recipe: Recipe) -> Sentiment | None:
    """With the same topics, above another encoder."""
    if not sentiment:
        return None
    torch.manual_seed(recipe.seed)
    other = Sentiment(sentiment.context.shape, encoding, sentiment.words, recipe.dropout)
    other.context = copy.deepcopy(sentiment.context)
    return other
