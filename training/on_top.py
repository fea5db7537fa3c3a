"""Training the tasks' own layers above an encoder that stays as it is, such as another bundle's."""

import logging

import torch
from msgspec.structs import replace

from tonewire.models import bundle as layout
from tonewire.models.bundle import Bundle, SentimentShape, Topics
from tonewire.models.networks.intents import Intents
from tonewire.training.corpus import Corpus
from tonewire.training.drafts import Draft, Material, read_material, with_faq, with_joint
from tonewire.training.encoding import Encoding, Frozen
from tonewire.training.export import export_topics
from tonewire.training.fit import Run, fit
from tonewire.training.inheritance import carry_over, inherit_intents, inherit_sentiment
from tonewire.training.joint import Joint
from tonewire.training.lexicon import choose_words
from tonewire.training.network import Network, Sentiment
from tonewire.training.recipe import Recipe
from tonewire.training.topic_start import note_usual_shares, start_topics, top_words

log = logging.getLogger(__name__)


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
        draft, material = with_new_topics(draft, served, material, run.recipe)
    return on_frozen(draft, served, material, run)


def on_frozen(draft: Draft, served: Frozen, material: Material, run: Run) -> Draft:
    corpus, recipe = material.corpus, run.recipe
    sentiment = inherit_sentiment(draft, served, recipe) if corpus.has_sentiment else None
    intents = inherit_intents(draft, served, material, recipe) if corpus.intents and recipe.keep_intents else None
    inherited = [network for network in (sentiment, intents) if network]
    if not sentiment and (corpus.has_sentiment or layout.CONTEXT not in draft.content):
        draft, sentiment = with_topics(draft, served, material, recipe)
    network = Network(
        served, sentiment if corpus.has_sentiment else None, intents or new_intents(served, corpus, recipe)
    )
    if network.sentiment or network.intents:
        fit("model", Joint(network, material.lessons, material.checks, None, recipe, inherited), recipe.epochs, run)
        draft = draft if sentiment in inherited else with_settled_topics(draft, network, material)
        draft = with_joint(draft, network, served, material)
    return with_faq(draft, served, material, "FAQ", run)


def with_new_topics(old: Draft, served: Frozen, before: Material, recipe: Recipe) -> tuple[Draft, Material]:
    """The files' own words and topics, under the bundle's sentiment."""
    draft = old._replace(about=replace(old.about, words=choose_words(before.corpus.training, recipe.words)))
    material, task = read_material(before.corpus, draft), old.about.sentiment
    shape = replace(task.shape, topics=recipe.topics) if task else None
    draft, sentiment = with_topics(draft, served, material, recipe, shape)
    if task and shape and (earlier := inherit_sentiment(old, served, recipe)):
        carry_over(earlier.context, sentiment.context, before.lessons)
        draft = draft._replace(about=replace(draft.about, sentiment=replace(task, shape=shape)))
    return draft._replace(content={**draft.content, **export_topics(sentiment)}), material


def with_topics(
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


def with_settled_topics(draft: Draft, network: Network, material: Material) -> Draft:
    """As joint training left them. A side that never spoke has none."""
    if not network.sentiment:
        return draft
    about, context = draft.about, network.sentiment.context
    note_usual_shares(context, material.lessons)
    pairs = zip(context.topic_models, (about.topics.overall, about.topics.customer, about.topics.agent), strict=True)
    topics = Topics(*(top_words(model, about.words) if words else [] for model, words in pairs))
    return draft._replace(about=replace(about, topics=topics))


def new_intents(encoding: Encoding, corpus: Corpus, recipe: Recipe) -> Intents | None:
    torch.manual_seed(recipe.seed)
    if not corpus.intents:
        return None
    embedding_width = len(encoding.scale) if isinstance(encoding, Frozen) else 0
    return Intents(corpus.intents, encoding.width, recipe.expert_width, recipe.dropout, embedding_width)
