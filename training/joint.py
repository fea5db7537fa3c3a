"""Sentiment, its topic models and intents, learning together with whatever lies beneath them."""

import random
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from tonewire.models.networks.sentiment import three_bags
from tonewire.training.batches import UNLABELLED, Stretch, customer_steps, group, teaches
from tonewire.training.calibration import fit_thresholds
from tonewire.training.fit import Course
from tonewire.training.imitation import Imitation
from tonewire.training.losses import IntentLoss, sentiment_loss
from tonewire.training.network import Network
from tonewire.training.recipe import Recipe
from tonewire.training.variation import Variation

_TOPIC_WEIGHT = 0.02
"""A bag's loss is a sum over its words, some fifty times a turn's."""
_SLOWDOWN = 0.25
"""For networks that have learnt already."""


class Joint(Course[list[Stretch]]):
    """The `inherited` networks come from a bundle. They move slowly, and their topics stay.

    With an `imitation`, every step also takes one of its lessons, so that the labels do not undo what it taught.
    """

    def __init__(
        self,
        network: Network,
        lessons: Sequence[Stretch],
        checks: Sequence[Stretch],
        variation: Variation | None,
        recipe: Recipe,
        inherited: Sequence[nn.Module] = (),
        imitation: Imitation | None = None,
    ) -> None:
        super().__init__()
        self.network, self.imitation = network, imitation
        self.intent_loss = IntentLoss(len(network.intents.levels), recipe.margin) if network.intents else None
        self._lessons = list(filter(teaches, lessons))
        self._checks, self._variation, self._recipe = checks, variation, recipe
        self._learnt = {weights for part in ([network] if imitation else inherited) for weights in part.parameters()}
        self._learns_topics = network.sentiment not in inherited

    def groups(self, chance: random.Random) -> list[list[Stretch]]:
        return list(group(self._lessons, self._recipe.batch_turns, chance))

    def loss(self, group: list[Stretch], chance: random.Random) -> Tensor:
        network = self.network
        if network.sentiment and not self._learns_topics:
            network.sentiment.context.registered_topic_models.eval()
        if self._variation:
            group = [self._variation(stretch, chance) for stretch in group]
        batch = network.batch(group)
        outputs, judgement = network(batch)
        losses = [self.imitation.loss(0, chance)] if self.imitation else []
        if self.intent_loss:
            losses.append(self.intent_loss(network.intents, outputs.cosines, batch.steps))
        if network.sentiment:
            losses.append(sentiment_loss(outputs.sentiments, batch.steps))
        if network.sentiment and self._learns_topics:
            own = torch.tensor([not step.borrowed for step in batch.steps], device=batch.bags.device)
            models, bags = network.sentiment.context.topic_models, three_bags(batch.bags)
            for bag, posterior in judgement.posteriors.items():
                losses.append(_TOPIC_WEIGHT * (models[bag].loss(bags[bag], posterior) * own).mean())
        return torch.stack(losses).sum()

    def rates(self) -> list[dict[str, Any]]:
        groups = self.imitation.rates() if self.imitation else self.network.rates(self._recipe, self._learns_topics)
        return [g | {"lr": g["lr"] * (_SLOWDOWN if g["params"][0] in self._learnt else 1)} for g in groups]

    def scores(self) -> dict[str, float]:
        if not (steps := customer_steps(self._checks)):
            return {}
        outputs, scores = self.network.predict_all(self._checks), {}
        if self.network.sentiment and any(step.sentiment != UNLABELLED for step in steps):
            shape = self.network.sentiment.context.shape
            scores["sentiment macro-F1"] = fit_thresholds(shape, outputs.sentiments, steps)[1]
        paths = torch.tensor([step.intent for step in steps])
        if (intents := self.network.intents) and (known := paths != UNLABELLED).any():
            said = intents.logits(outputs.cosines.to(intents.weights.device)).argmax(1).cpu()
            scores["intent accuracy"] = float((said == paths)[known].float().mean())
        return scores
