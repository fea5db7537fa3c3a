"""Networks that go on from a bundle's weights."""

from collections.abc import Sequence

import torch
from torch.nn.functional import normalize

from tonewire.models import bundle as layout
from tonewire.models.networks.intents import Intents
from tonewire.models.networks.sentiment import TopicAwareSentiment
from tonewire.models.networks.stored import intents_like, restore
from tonewire.training.batches import Stretch, customer_steps
from tonewire.training.drafts import Draft, Material
from tonewire.training.encoding import Frozen
from tonewire.training.network import Network, Sentiment
from tonewire.training.recipe import Recipe
from tonewire.training.topic_start import final_bags

_EXAMPLES_FOR_A_CENTRE = 64


def inherit_sentiment(draft: Draft, served: Frozen, recipe: Recipe) -> Sentiment | None:
    if not (task := draft.about.sentiment):
        return None
    sentiment = Sentiment(task.shape, served, len(draft.about.words), recipe.dropout)
    parts = {layout.CONTEXT: sentiment.context, layout.CUSTOMER_VECTOR: sentiment.customer}
    for name, network in (parts | {layout.AGENT_VECTOR: sentiment.agent}).items():
        if network:
            restore(network, draft.content[name])
    return sentiment


@torch.no_grad()
def carry_over(old: TopicAwareSentiment, new: TopicAwareSentiment, lessons: Sequence[Stretch]) -> None:
    """Everything but the topics. Until labels teach otherwise, the gate hears what the old ones said on average."""
    kept = {name: tensor for name, tensor in old.state_dict().items() if "topic" not in name and name != "usual"}
    new.load_state_dict(kept, strict=False)
    if old.fused:
        models, bags = old.eval().topic_models, final_bags(old.topic_models[0], lessons)
        heard = torch.cat([models[bag].vector(models[bag](bags[bag]).theta) for bag in old.fused], dim=1)
        new.get_parameter("topic.0.weight").zero_()
        new.get_parameter("topic.0.bias").copy_(old.topic(heard).mean(0).clamp(-0.999, 0.999).atanh())


@torch.no_grad()
def inherit_intents(draft: Draft, served: Frozen, material: Material, recipe: Recipe) -> Intents | None:
    """For the corpus's tree, which holds the bundle's. A new class starts at the middle of its examples."""
    if not (task := draft.about.intent):
        return None
    graph, paths = draft.content[layout.INTENT], material.corpus.intents
    old, new = (intents_like(graph, tree, served.width, recipe.dropout) for tree in (task.paths, paths))
    if len(old.levels) != len(new.levels):
        return None
    restore(old, graph)
    shared = {name: t for name, t in old.state_dict().items() if not name.endswith(("centres", "class_of"))}
    new.load_state_dict(shared, strict=False)
    network, steps = Network(served, None, new).eval(), customer_steps(material.lessons)
    for before, level in zip(old.levels, new.levels, strict=True):
        for place, node in enumerate(level.nodes):
            if node in before.nodes:
                level.centres[place] = before.centres[before.nodes.index(node)]
            elif pieces := [s.ids for s in steps if s.intent >= 0 and level.class_of[s.intent] == place]:
                features = network.read(pieces[:_EXAMPLES_FOR_A_CENTRE]).features
                level.centres[place] = normalize(features.mean(0), dim=0) * before.centres.norm(dim=1).mean()
    return new
