"""Teaching the generator, on what the exported reader finds, so that no gradient reaches the reader."""

import random
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from tonewire.models.networks.generator import Generator, Widths
from tonewire.models.replies.framing import SPAN_TOKENS, UTTERANCE_TOKENS
from tonewire.models.replies.wording import REPLY_WORDS
from tonewire.training.fit import Course
from tonewire.training.tracing import serialise, trace

_BATCH = 32
_RATE = 2e-3
_IGNORED = -100


class Pair(NamedTuple):
    utterance: Tensor
    span: Tensor
    """Each [tokens, features]. Small talk has no span."""
    reply: Tensor


class GeneratorCourse(Course[list[Pair]]):
    def __init__(self, pairs: Sequence[Pair], widths: Sequence[Widths], tokens: int) -> None:
        super().__init__()
        self._pairs, self._widths = pairs, widths
        self.generator = Generator(widths, tokens)

    def groups(self, chance: random.Random) -> list[list[Pair]]:
        pairs = sorted(self._pairs, key=lambda pair: len(pair.utterance) + len(pair.span) + chance.uniform(0, 8))
        groups = [pairs[start : start + _BATCH] for start in range(0, len(pairs), _BATCH)]
        chance.shuffle(groups)
        return groups

    def loss(self, group: list[Pair], chance: random.Random) -> Tensor:
        utterances, spans, replies = zip(*group, strict=True)
        reply = pad_sequence(list(replies), batch_first=True, padding_value=_IGNORED)
        given = *_padded(utterances), *_padded(spans), reply[:, :-1].clamp(min=0)
        logits = self.generator(*(tensor.to(self.generator.positions.device) for tensor in given))
        wanted = reply[:, 1:].flatten().to(logits.device)
        return cross_entropy(logits.flatten(0, 1).float(), wanted, reduction="sum") / len(group)

    def rates(self) -> list[dict[str, Any]]:
        return [{"params": list(self.parameters()), "lr": _RATE}]

    def scores(self) -> dict[str, float]:
        return {}

    def export(self) -> bytes:
        example: dict[str, Tensor] = {}
        for name, length, widths in zip(
            ("utterance", "span"), (UTTERANCE_TOKENS, SPAN_TOKENS), self._widths, strict=True
        ):
            example |= {name: torch.zeros(3, length, sum(widths)), f"{name}_mask": torch.ones(3, length).long()}
        example["written"] = torch.zeros(3, REPLY_WORDS + 1).long()
        return serialise(trace(self.generator, example, ["next"], keep_names=False))


def _padded(rows: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    features = pad_sequence(list(rows), batch_first=True).float()
    return features, (torch.arange(features.shape[1]) < torch.tensor([len(row) for row in rows])[:, None]).long()
