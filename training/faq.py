"""Teaching the FAQ network, on the served encoder's states."""

import random
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, normalize, one_hot
from torch.nn.utils.rnn import pad_sequence

from tonewire.models.networks.encoder import with_words
from tonewire.models.networks.faq import Faq
from tonewire.training.batches import UNLABELLED, Step
from tonewire.training.encoding import Frozen
from tonewire.training.fit import Course
from tonewire.training.recipe import Recipe

_RIVALS = 3
"""How many of an entry's nearest others count as confused with it."""
_MIN_QUESTIONS = 20
_THRESHOLDS = torch.arange(0.02, 0.98, 0.01)
_RATE_SHARE = 0.15
_SHRINKAGE = 0.5
_AT_ONCE = 64


class FaqCourse(Course[list[Step]]):
    def __init__(
        self, encoding: Frozen, entries: int, lessons: Sequence[Step], checks: Sequence[Step], recipe: Recipe
    ) -> None:
        super().__init__()
        self.encoding, self.network = encoding, Faq(entries, encoding.width + len(encoding.scale), recipe.dropout)
        self._none, self._recipe = entries, recipe
        self._lessons, self._checks = ([step for step in part if step.faq != UNLABELLED] for part in (lessons, checks))
        self._by_entry: defaultdict[int, list[Step]] = defaultdict(list)
        for step in self._lessons:
            if step.faq != self._none:
                self._by_entry[step.faq].append(step)
        self._start_at_the_means()

    def groups(self, chance: random.Random) -> list[list[Step]]:
        order, size = chance.sample(self._lessons, len(self._lessons)), self._recipe.batch_turns
        return [order[start : start + size] for start in range(0, len(order), size)]

    def loss(self, group: list[Step], chance: random.Random) -> Tensor:
        """Half of the questions are read alone, as they will be when serving, and half as the first of a pair."""
        truth = torch.tensor([step.faq for step in group], device=self.network.centres.device)
        paired = len(group) // 2 if self._recipe.coincidence else 0
        partners = [self._partner(step, chance) for step in group[:paired]]
        summary = self.network.summary(*self._inputs(group, partners))
        targets = one_hot(truth, self._none + 1)[:, :-1].float()
        loss = binary_cross_entropy_with_logits(self.network.entries(summary).float(), targets, reduction="sum")
        if paired:
            same = truth[:paired] == truth.new_tensor([partner.faq for partner in partners])
            loss = loss + cross_entropy(
                self.network.coincidence(summary[:paired]).float(), same.long(), reduction="sum"
            )
        return loss / len(group)

    def rates(self) -> list[dict[str, Any]]:
        return [{"params": list(self.network.parameters()), "lr": _RATE_SHARE * self._recipe.head_rate}]

    def scores(self) -> dict[str, float]:
        """A list's few held-out questions cannot tell epochs apart, so they only set the threshold."""
        return {}

    @torch.no_grad()
    def logits(self, steps: Sequence[Step]) -> Tensor:
        self.eval()
        runs = (self._inputs(steps[start : start + _AT_ONCE], []) for start in range(0, len(steps), _AT_ONCE))
        return torch.cat([self.network.entries(self.network.summary(*inputs)) for inputs in runs])

    def threshold(self) -> float:
        """The one with the best F1 on the validation questions.

        Each also stands in for a near question that has no entry, by leaving its own entry out.
        """
        truth = torch.tensor([step.faq for step in self._checks])
        if (listed := truth != self._none).sum() < _MIN_QUESTIONS:
            return 0.5
        probabilities = self.logits(self._checks).sigmoid()
        best, entry = probabilities.max(1)
        orphaned = (probabilities * (1 - one_hot(truth, self._none + 1)[:, :-1]))[listed].amax(1)
        matched = best >= _THRESHOLDS[:, None]
        said = matched.sum(1) + (0 if (~listed).sum() >= _MIN_QUESTIONS else (orphaned >= _THRESHOLDS[:, None]).sum(1))
        f1 = 2 * (matched & (entry == truth)).sum(1) / (said + listed.sum())
        return round(float(np.median(_THRESHOLDS[f1 >= f1.max() - 0.02])), 2)

    @torch.no_grad()
    def _start_at_the_means(self) -> None:
        """Whitening by the spread within entries turns down whatever differs between wordings of one question."""
        network = self.network
        means = {entry: self._means(steps) for entry, steps in self._by_entry.items()}
        network.mean.copy_(self._means(self._lessons).mean(0))
        spread = torch.cat([vectors - vectors.mean(0) for vectors in means.values()])
        covariance = spread.T @ spread / len(spread)
        variances, axes = torch.linalg.eigh(covariance)
        typical = variances.mean().clamp(min=1e-4)
        network.whitening.copy_(axes * (_SHRINKAGE * typical / (variances + _SHRINKAGE * typical)).sqrt())
        for entry, vectors in means.items():
            network.centres[entry] = normalize((vectors - network.mean) @ network.whitening).mean(0)

    def _means(self, steps: Sequence[Step]) -> Tensor:
        runs = (steps[start : start + _AT_ONCE] for start in range(0, len(steps), _AT_ONCE))
        return torch.stack([words.mean(0) for run in runs for words in self._words(run)])

    def _words(self, steps: Sequence[Step]) -> Sequence[Tensor]:
        pieces = [step.ids for step in steps]
        return torch.split(with_words(self.encoding(pieces), self.encoding.embedded(pieces)), list(map(len, pieces)))

    def _partner(self, step: Step, chance: random.Random) -> Step:
        """Half share its entry. Of the rest, half come from the entries that lie nearest to it."""
        entries = list(self._by_entry)
        if step.faq != self._none and (draw := chance.random()) < 0.75:
            centres = normalize(self.network.centres.detach())
            nearest = (centres @ centres[step.faq]).argsort(descending=True).tolist()
            rivals = [entry for entry in nearest[1 : 1 + _RIVALS] if entry in self._by_entry]
            entries = [step.faq] if draw < 0.5 else rivals or entries
        return chance.choice(self._by_entry[chance.choice(entries)])

    def _inputs(self, steps: Sequence[Step], partners: Sequence[Step]) -> tuple[Tensor, Tensor, Tensor]:
        """`[CLS] a [SEP] b [SEP]` for as many steps as there are partners, and `[CLS] a [SEP]` for the rest."""
        found = self._words([*steps, *partners])
        rows = list(found[: len(steps)])
        for row, partner in enumerate(found[len(steps) :]):
            rows[row] = torch.cat([rows[row], partner[1:]])
        states = pad_sequence(rows, batch_first=True)
        places = torch.arange(states.shape[1], device=states.device)
        mask = places < places.new_tensor([len(row) for row in rows])[:, None]
        second = mask & (places >= places.new_tensor([len(step.ids) for step in steps])[:, None])
        return states, mask.long(), second.long()
