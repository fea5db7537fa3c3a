"""Checking the exported graphs against the torch networks that they came from."""

from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from tonewire.models.runtime import Runtime
from tonewire.training.batches import Stretch, to_batch
from tonewire.training.network import Network
from tonewire.transcripts.errors import TonewireError

Item = TypeVar("Item")

_MAX_SAMPLE = 300
_MAX_DISTANCE = 0.1
"""Mean total variation between the two sets of probabilities. Rounding costs about 0.02, a wrong graph far more."""


def sample(items: Sequence[Item]) -> Sequence[Item]:
    return items[:: -(-len(items) // _MAX_SAMPLE)]


def check_joint(network: Network, runtime: Runtime, stretches: Sequence[Stretch]) -> dict[str, float]:
    """For each task, the share of customers' turns on which both choose alike. Raises if they are far apart."""
    batch = to_batch(stretches, runtime.bag_size, torch.device("cpu"))
    sides, owners, customers = batch.sides.numpy(), batch.owners.numpy(), batch.customers.numpy()
    encoded, expected = runtime.encode(batch.pieces, sides), network.predict_all(stretches)
    agreement = {}
    if network.sentiment:
        bags = np.zeros((len(sides), *batch.bags.shape[1:]), np.uint8)
        bags[customers] = batch.bags.numpy()
        sentiments = np.zeros((len(sides), expected.sentiments.shape[1]), np.float32)
        memory = np.zeros((len(stretches), runtime.memory_size), np.float32)
        for wave in batch.waves:
            sentiments[wave], _, memory[owners[wave]] = runtime.step(
                encoded.vector[wave], sides[wave], bags[wave], memory[owners[wave]]
            )
        agreement["sentiment"] = compare("sentiment", torch.from_numpy(sentiments[customers]), expected.sentiments)
    if network.intents:
        served = torch.from_numpy(encoded.intent[customers])
        agreement["intent"] = compare("intent", served, network.intents.logits(expected.cosines))
    return agreement


def compare(task: str, served: Tensor, trained: Tensor) -> float:
    if not (distance := float((served.softmax(1) - trained.softmax(1)).abs().sum(1).mean()) / 2) <= _MAX_DISTANCE:
        raise TonewireError(
            f"the exported graphs' {task} probabilities are {distance:.2f} from torch's on average; try another encoder"
        )
    return float((served.argmax(1) == trained.argmax(1)).float().mean())
