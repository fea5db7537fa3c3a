"""The two ways to a bundle: from a pretrained encoder, or on top of another bundle."""

import copy
import logging
from collections.abc import Callable, Sequence

import torch
from msgspec.structs import replace

from tonewire.models import bundle as layout
from tonewire.models.bundle import Bundle, Description, SentimentShape, Topics
from tonewire.models.networks.intents import Intents
from tonewire.models.networks.transformer import Transformer
from tonewire.models.runtime import Pieces
from tonewire.training.backbone import Backbone, load_backbones
from tonewire.training.batches import Stretch, customer_steps, teaches
from tonewire.training.corpus import Corpus
from tonewire.training.drafts import Draft, Material, read_material, with_faq, with_joint
from tonewire.training.encoding import Encoding, Frozen, Learning
from tonewire.training.examples import every
from tonewire.training.export import export_encoder, export_topics
from tonewire.training.fit import Run, fit
from tonewire.training.imitation import Imitation
from tonewire.training.inheritance import carry_over, inherit_intents, inherit_sentiment
from tonewire.training.joint import Joint
from tonewire.training.lexicon import choose_words
from tonewire.training.network import Network, Sentiment
from tonewire.training.pruning import prune
from tonewire.training.recipe import Recipe
from tonewire.training.topic_start import note_usual_shares, start_topics, top_words
from tonewire.training.variation import Variation
from tonewire.transcripts.errors import TonewireError

log = logging.getLogger(__name__)

_NO_TOPICS = Topics([], [], [])


def from_encoder(corpus: Corpus, run: Run, keep_full: Callable[[Draft], object] | None) -> Draft:
    """Trains a whole encoder as a teacher, then a cut-down one to imitate it. `keep_full` gets the teacher."""
    recipe = run.recipe
    words = choose_words(corpus.training, recipe.words)
    names = [recipe.encoder, *([recipe.teacher] if recipe.teacher and recipe.teacher_epochs else [])]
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
        return _on_frozen(draft, Frozen(draft.content), material, run)

    draft, sentiment = _with_topics(draft, small, material, recipe)
    student = Network(small, sentiment if corpus.has_sentiment else None, _intents(small, corpus, recipe))
    variation, imitation = Variation(material.reader, len(backbone.embeddings)), None

    def finish(network: Network, encoding: Learning, stage: str) -> Draft:
        log.info("%s: exporting", stage)
        begun = draft._replace(content={**draft.content, **export_encoder(encoding, pieces)})
        served = Frozen(begun.content)
        joint = with_joint(_with_settled_topics(begun, network, material), network, served, material)
        return with_faq(joint, served, material, f"{stage} FAQ", run)

    if distils:
        full = _learning(larger, larger.layers, lessons, recipe)
        teacher = Network(full, _like(student.sentiment, full, recipe), _intents(full, corpus, recipe))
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


def from_bundle(base: Bundle, corpus: Corpus, run: Run) -> Draft:
    """The encoder stays as it is, and with it every label of the tasks that the files do not carry."""
    about = base.description
    if unread := [language for language in corpus.languages if language not in about.languages]:
        log.warning("bundle %s does not read %s, so those turns teach nothing", base.id, ", ".join(unread))
    credits = dict.fromkeys(filter(None, [run.recipe.credit.strip(), about.credit]))
    draft, served = Draft(replace(about, credit="\n\n".join(credits)), base.content), Frozen(base.content)
    if run.recipe.keep_intents and corpus.intents and about.intent:
        corpus = corpus._replace(intents=sorted({*about.intent.paths, *corpus.intents}))
    material = read_material(corpus, draft)
    if run.recipe.new_topics:
        draft, material = _with_new_topics(draft, served, material, run.recipe)
    return _on_frozen(draft, served, material, run)


def _on_frozen(draft: Draft, served: Frozen, material: Material, run: Run) -> Draft:
    corpus, recipe = material.corpus, run.recipe
    sentiment = inherit_sentiment(draft, served, recipe) if corpus.has_sentiment else None
    intents = inherit_intents(draft, served, material, recipe) if corpus.intents and recipe.keep_intents else None
    inherited = [network for network in (sentiment, intents) if network]
    if not sentiment and (corpus.has_sentiment or layout.CONTEXT not in draft.content):
        draft, sentiment = _with_topics(draft, served, material, recipe)
    network = Network(served, sentiment if corpus.has_sentiment else None, intents or _intents(served, corpus, recipe))
    if network.sentiment or network.intents:
        fit("model", Joint(network, material.lessons, material.checks, None, recipe, inherited), recipe.epochs, run)
        draft = draft if sentiment in inherited else _with_settled_topics(draft, network, material)
        draft = with_joint(draft, network, served, material)
    return with_faq(draft, served, material, "FAQ", run)


def _with_new_topics(old: Draft, served: Frozen, before: Material, recipe: Recipe) -> tuple[Draft, Material]:
    """The files' own words and topics, under the bundle's sentiment."""
    draft = old._replace(about=replace(old.about, words=choose_words(before.corpus.training, recipe.words)))
    material, task = read_material(before.corpus, draft), old.about.sentiment
    shape = replace(task.shape, topics=recipe.topics) if task else None
    draft, sentiment = _with_topics(draft, served, material, recipe, shape)
    if task and shape and (earlier := inherit_sentiment(old, served, recipe)):
        carry_over(earlier.context, sentiment.context, before.lessons)
        draft = draft._replace(about=replace(draft.about, sentiment=replace(task, shape=shape)))
    return draft._replace(content={**draft.content, **export_topics(sentiment)}), material


def _with_topics(
    draft: Draft, encoding: Encoding, material: Material, recipe: Recipe, shape: SentimentShape | None = None
) -> tuple[Draft, Sentiment]:
    """New sentiment networks with readable topics. With no sentiment to serve, they are exported at once."""
    torch.manual_seed(recipe.seed)
    scored, shape = bool(shape or material.corpus.has_sentiment), shape or recipe.sentiment_shape()
    shape = shape if scored else replace(shape, vector_size=1, context_size=0, fused=())
    sentiment = Sentiment(shape, encoding, len(draft.about.words), recipe.dropout)
    started = start_topics(sentiment.context.topic_models, material.lessons, recipe.seed)
    note_usual_shares(sentiment.context, material.lessons)
    about = replace(draft.about, topics=Topics(*(top_words(m, draft.about.words) if m else [] for m in started)))
    return Draft(about, {**draft.content, **({} if scored else export_topics(sentiment))}), sentiment


def _with_settled_topics(draft: Draft, network: Network, material: Material) -> Draft:
    """As joint training left them. A side that never spoke has none."""
    if not network.sentiment:
        return draft
    about, context = draft.about, network.sentiment.context
    note_usual_shares(context, material.lessons)
    pairs = zip(context.topic_models, (about.topics.overall, about.topics.customer, about.topics.agent), strict=True)
    topics = Topics(*(top_words(model, about.words) if words else [] for model, words in pairs))
    return draft._replace(about=replace(about, topics=topics))


def _intents(encoding: Encoding, corpus: Corpus, recipe: Recipe) -> Intents | None:
    torch.manual_seed(recipe.seed)
    if not corpus.intents:
        return None
    embedding_width = len(encoding.scale) if isinstance(encoding, Frozen) else 0
    return Intents(corpus.intents, encoding.width, recipe.expert_width, recipe.dropout, embedding_width)
