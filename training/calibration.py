"""Temperature scaling (Guo et al., 2017), so that a probability of 0.8 is right about four times in five."""

from collections.abc import Sequence

import torch
from torch import nn

from tonewire.training.batches import Stretch
from tonewire.training.fit import Task, predict
from tonewire.training.network import Network

_MIN_TURNS = 50
"""On fewer validation turns, the fitted temperature is mostly noise."""


@torch.no_grad()
def calibrate(network: Network, validation: Sequence[Stretch]) -> None:
    """Folds each task's temperature into its last layer."""
    layers: list[nn.Module] = [network.sentiment.classifier, network.customer.intent]
    for layer, task in zip(layers, predict(network, validation), strict=True):
        logits, truth = task.labelled()
        if len(truth) >= _MIN_TURNS:
            candidates = torch.logspace(-1, 2, 61, base=2).tolist()
            temperature = min(candidates, key=lambda t: float(Task(logits / t, truth).loss()))
            for parameter in layer.parameters():
                parameter.div_(temperature)
