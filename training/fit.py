"""Joint training of sentiment, intents and the three topic models."""

import copy
import logging
import random
from collections.abc import Callable, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from tonewire.models.networks.sentiment import three_bags
from tonewire.training.batches import UNLABELLED, Batch, Stretch, group, to_batch
from tonewire.training.network import Network, Outputs
from tonewire.training.recipe import Recipe

log = logging.getLogger(__name__)

Progress = Callable[[int, int], None]
"""Hears the steps done and their total."""

_TOPIC_WEIGHT = 0.02
"""A bag's loss is a sum over its words, some fifty times a turn's."""
_TOPIC_RATE = 3e-4
_SMOOTHING = 0.05
_WARM_UP_SHARE = 0.06
_MIN_STEPS = 200
"""A small file gets more epochs, or its heads would hardly have moved from their random start."""


class Task(NamedTuple):
    logits: Tensor
    truth: Tensor

    def labelled(self) -> "Task":
        known = self.truth != UNLABELLED
        return Task(self.logits[known], self.truth[known])

    def loss(self, smoothing: float = 0.0) -> Tensor:
        logits, truth = self.labelled()
        return cross_entropy(logits, truth, label_smoothing=smoothing) if len(truth) else logits.sum()

    def accuracy(self) -> float:
        logits, truth = self.labelled()
        return float((logits.argmax(1) == truth).sum()) / len(truth)


def fit(
    network: Network,
    training: Sequence[Stretch],
    validation: Sequence[Stretch],
    vary: Callable[[Stretch, random.Random], Stretch],
    recipe: Recipe,
    progress: Progress,
) -> None:
    """Leaves the network as it was after the epoch that did best on the validation turns."""
    order = random.Random(recipe.seed)
    epochs: list[list[list[Stretch]]] = []
    while len(epochs) < recipe.epochs or sum(map(len, epochs)) < _MIN_STEPS:
        epochs.append(list(group(training, recipe.batch_turns, order)))
    total = sum(map(len, epochs))
    optimiser = _optimiser(network, recipe)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (_WARM_UP_SHARE * total), (total - step) / total)
    )
    best, best_weights = -1.0, network.state_dict()
    for number, groups in enumerate(epochs, start=1):
        network.train()
        for stretches in groups:
            batch = _batch(network, [vary(stretch, order) for stretch in stretches])
            _loss(network, batch, network(batch)).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 2.0)
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
            progress(schedule.last_epoch, total)
        tasks = zip(("sentiment", "intent"), predict(network, validation), strict=True)
        right = {name: task.accuracy() for name, task in tasks if len(task.labelled().truth)}
        if number % -(-len(epochs) // recipe.epochs) == 0:
            shares = ", ".join(f"{name} {share:.1%} right" for name, share in right.items())
            log.info("epoch %d of %d: %s", number, len(epochs), shares)
        if sum(right.values()) >= best:
            best, best_weights = sum(right.values()), copy.deepcopy(network.state_dict())
    network.load_state_dict(best_weights)


@torch.no_grad()
def predict(network: Network, stretches: Sequence[Stretch]) -> tuple[Task, Task]:
    """Sentiment and intent, a row for each step, in order."""
    network.eval()
    rows = []
    for start in range(0, len(stretches), 64):
        batch = _batch(network, stretches[start : start + 64])
        outputs = network(batch)
        rows.append((outputs.sentiments, batch.sentiments, outputs.intents, batch.intents))
    columns = [torch.cat(column).cpu() for column in zip(*rows, strict=True)]
    return Task(*columns[:2]), Task(*columns[2:])


def _batch(network: Network, stretches: Sequence[Stretch]) -> Batch:
    return to_batch(stretches, network.words, network.embeddings.device)


def _loss(network: Network, batch: Batch, outputs: Outputs) -> Tensor:
    tasks = Task(outputs.sentiments, batch.sentiments), Task(outputs.intents, batch.intents)
    models = zip(network.sentiment.topic_models, three_bags(batch.bags), outputs.posteriors, strict=True)
    topics = (
        torch.stack([model.loss(bag, posterior) * ~batch.borrowed for model, bag, posterior in models]).sum(0).mean()
    )
    return tasks[0].loss(_SMOOTHING) + tasks[1].loss(_SMOOTHING) + _TOPIC_WEIGHT * topics


def _optimiser(network: Network, recipe: Recipe) -> torch.optim.Optimizer:
    pretrained = list(network.customer.backbone.parameters())
    topics = [parameter for model in network.sentiment.topic_models for parameter in model.parameters()]
    started = {*pretrained, *topics}
    groups = [
        {"params": pretrained, "lr": recipe.encoder_rate},
        {"params": topics, "lr": _TOPIC_RATE, "weight_decay": 0.0},
        {"params": [p for p in network.parameters() if p not in started], "lr": recipe.head_rate},
    ]
    return torch.optim.AdamW(groups, fused=True)
