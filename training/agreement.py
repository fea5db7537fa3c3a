"""Checking the exported graphs against the torch networks that they came from."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from tonewire.models.bundle import load_bundle
from tonewire.models.reader import CUSTOMER
from tonewire.models.runtime import Runtime
from tonewire.training.batches import Stretch, to_batch
from tonewire.training.fit import predict
from tonewire.training.network import Network
from tonewire.transcripts.errors import TonewireError

_MAX_STRETCHES = 1000
_MAX_DISTANCE = 0.1
"""Mean total variation between the two sets of probabilities. Rounding costs about 0.02, a wrong graph far more."""


def check_agreement(network: Network, bundle: Path, stretches: Sequence[Stretch]) -> float:
    """The share of customers' sentiments and intents on which both choose alike. Raises if they are far apart."""
    stretches = stretches[:: -(-len(stretches) // _MAX_STRETCHES)]
    runtime = Runtime(load_bundle(bundle), "cpu", threads=1)
    batch = to_batch(stretches, runtime.bag_size, torch.device("cpu"))
    sides, owners, bags = batch.sides.numpy(), batch.owners.numpy(), batch.bags.numpy()
    vectors, intents = runtime.encode(batch.pieces, sides)
    expected = predict(network, stretches)
    sentiments = np.zeros_like(expected[0].logits.numpy())
    memory = np.zeros((len(stretches), runtime.memory_size), np.float32)
    for wave in batch.waves:
        sentiments[wave], _, memory[owners[wave]] = runtime.step(
            vectors[wave], sides[wave], bags[wave], memory[owners[wave]]
        )
    same = []
    for logits, task in zip((sentiments, intents), expected, strict=True):
        served, trained = (x[batch.sides == CUSTOMER].softmax(1) for x in (torch.from_numpy(logits), task.logits))
        if not (distance := float((served - trained).abs().sum(1).mean()) / 2) <= _MAX_DISTANCE:
            raise TonewireError(
                f"the int8 graph's probabilities are {distance:.2f} from torch's on average; try another encoder"
            )
        same.append(served.argmax(1) == trained.argmax(1))
    return float(torch.cat(same).float().mean())
