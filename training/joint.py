"""Sentiment, its topic models and intents, learning together with whatever lies beneath them."""

import random
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from tonewire.models.networks.sentiment import three_bags
from tonewire.models.reader import CUSTOMER
from tonewire.training.batches import UNLABELLED, Stretch, customer_steps, group
from tonewire.training.calibration import fit_thresholds
from tonewire.training.encoding import Learning
from tonewire.training.fit import Course, Run
from tonewire.training.losses import IntentLoss, distillation_loss, sentiment_loss
from tonewire.training.network import Network
from tonewire.training.recipe import Recipe
from tonewire.training.variation import Variation

_TOPIC_WEIGHT = 0.02
"""A bag's loss is a sum over its words, some fifty times a turn's."""
_TOPIC_RATE = 3e-4
_INHERITED_SLOWDOWN = 0.25


class Joint(Course[list[Stretch]]):
    """With `inherited`, the sentiment networks come from a bundle: they move slowly, and their topics stay."""

    def __init__(
        self,
        network: Network,
        lessons: Sequence[Stretch],
        checks: Sequence[Stretch],
        variation: Variation | None,
        recipe: Recipe,
        inherited: bool = False,
    ) -> None:
        super().__init__()
        self.network = network
        self.intent_loss = IntentLoss(len(network.intents.levels), recipe.margin) if network.intents else None
        self._lessons = [stretch for stretch in lessons if _teaches(stretch)]
        self._checks, self._variation, self._recipe, self._inherited = checks, variation, recipe, inherited

    def groups(self, chance: random.Random) -> list[list[Stretch]]:
        return list(group(self._lessons, self._recipe.batch_turns, chance))

    def loss(self, group: list[Stretch], chance: random.Random) -> Tensor:
        network = self.network
        if network.sentiment and self._inherited:
            network.sentiment.context.registered_topic_models.eval()
        if self._variation:
            group = [self._variation(stretch, chance) for stretch in group]
        batch = network.batch(group)
        outputs, judgement = network(batch)
        losses = [distillation_loss(outputs, network.intents, batch.steps)]
        if self.intent_loss:
            losses.append(self.intent_loss(network.intents, outputs.cosines, batch.steps))
        if network.sentiment:
            losses.append(sentiment_loss(outputs.sentiments, batch.steps))
        if network.sentiment and not self._inherited:
            own = torch.tensor([not step.borrowed for step in batch.steps], device=batch.bags.device)
            models, bags = network.sentiment.context.topic_models, three_bags(batch.bags)
            for bag, posterior in judgement.posteriors.items():
                losses.append(_TOPIC_WEIGHT * (models[bag].loss(bags[bag], posterior) * own).mean())
        return torch.stack(losses).sum()

    def rates(self) -> list[dict[str, Any]]:
        recipe, encoding, sentiment = self._recipe, self.network.encoding, self.network.sentiment
        groups: list[dict[str, Any]] = []
        if isinstance(encoding, Learning):
            # Deeper and wider encoders need smaller steps: this gives BERT-base about the usual 6e-5.
            rate = recipe.encoder_rate * min(1, (4 / encoding.layers) ** 0.5 * (384 / encoding.width) ** 1.5)
            groups.append({"params": list(encoding.encoder.parameters()), "lr": rate})
            groups.append({"params": list(encoding.shifts.parameters()), "lr": recipe.embedding_rate})
        if sentiment:
            topics = list(sentiment.context.registered_topic_models.parameters())
            groups.append({"params": topics, "lr": 0.0 if self._inherited else _TOPIC_RATE, "weight_decay": 0.0})
            others = [parameter for parameter in sentiment.parameters() if parameter not in set(topics)]
            groups.append({"params": others, "lr": recipe.head_rate * (_INHERITED_SLOWDOWN if self._inherited else 1)})
        if self.network.intents:
            groups.append({"params": list(self.network.intents.parameters()), "lr": recipe.head_rate})
        return groups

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


def taught_by(teacher: Network, stretches: Sequence[Stretch], run: Run) -> list[Stretch]:
    """The stretches with the teacher's outputs on every customer's step, labelled or not."""
    if not (saved := run.workspace.load("lessons")):
        parts, done, total = [], 0, len(customer_steps(stretches))
        with run.progress("asking the teacher") as report:
            for outputs in teacher.to(run.device).predict(stretches):
                parts.append(torch.cat(outputs, dim=1).half())
                report(done := done + len(parts[-1]), total)
        teacher.cpu()
        run.workspace.save("lessons", saved := {"rows": torch.cat(parts)})
    rows = iter(saved["rows"])
    return [[s._replace(taught=next(rows)) if s.side == CUSTOMER else s for s in stretch] for stretch in stretches]


def _teaches(stretch: Stretch) -> bool:
    return any(s.sentiment != UNLABELLED or s.intent != UNLABELLED or s.taught is not None for s in stretch)
