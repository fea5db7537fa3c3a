"""Teaching the reader with the paper's three losses."""

import random
import zlib
from collections.abc import Sequence
from itertools import chain
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, pad

from tonewire.models.networks.reading import HIDDEN
from tonewire.models.replies.framing import PADDING, SPAN_TOKENS, UTTERANCE
from tonewire.training.fit import Course
from tonewire.training.replies.examples import Utterance
from tonewire.training.replies.lessons import Lesson, Planner
from tonewire.training.replies.network import ReaderNetwork

Step = list[list[Lesson]]
"""Runs of like length, which need hardly any padding."""

_WITH_PASSAGES, _WITHOUT = (6, 4), (16, 2)
"""The lessons in a run, and the runs in a step."""
_CALIBRATION_WINDOWS = 48
_REPLY_BUCKETS = 512
_REPLY_WEIGHT = 0.5


def reading_losses(edges: Tensor, small_talk: Tensor, spans: Tensor, is_small_talk: Tensor) -> Tensor:
    """[3, rows]: one softmax over small talk, no answer and every span; spans alone; and small talk alone.

    `spans` holds each row's first and last token, both 0 for no answer.
    """
    starts, ends = edges.float().unbind(2)
    following = pad(ends[:, 1:], (0, SPAN_TOKENS - 1), value=HIDDEN).unfold(1, SPAN_TOKENS, 1)
    rivals = pad((starts[:, 1:, None] + following).flatten(1), (1, 0))  # The first, no answer, scores 0.
    right = (starts.gather(1, spans[:, :1]) + ends.gather(1, spans[:, 1:]))[:, 0]
    joint = torch.logaddexp(rivals.logsumexp(1), small_talk) - small_talk.where(is_small_talk, right)
    alone = cross_entropy(edges.float(), spans, reduction="none").mean(1) * ~is_small_talk
    option = binary_cross_entropy_with_logits(small_talk, is_small_talk.float(), reduction="none")
    return torch.stack([joint, alone, option])


class ReaderCourse(Course[Step]):
    def __init__(self, network: ReaderNetwork, utterances: Sequence[Utterance], crop_tokens: int, rate: float) -> None:
        super().__init__()
        self.network, self._utterances, self._rate = network, utterances, rate
        self.planner = Planner(network.framer, utterances, crop_tokens)
        self._run, self._runs = _WITH_PASSAGES if crop_tokens else _WITHOUT
        # Left to the three losses, all small talk would come to look alike, and the generator could not tell it apart.
        self.replies = nn.Linear(network.width, _REPLY_BUCKETS)

    def groups(self, chance: random.Random) -> list[Step]:
        lessons = list(chain.from_iterable(self.planner.plan(each, chance) for each in self._utterances))
        chance.shuffle(lessons)
        lessons.sort(key=self.planner.length)
        runs = [lessons[start : start + self._run] for start in range(0, len(lessons), self._run)]
        chance.shuffle(runs)
        return [runs[start : start + self._runs] for start in range(0, len(runs), self._runs)]

    def loss(self, group: Step, chance: random.Random) -> Tensor:
        return torch.cat([self._losses(run) for run in group]).mean()

    def rates(self) -> list[dict[str, Any]]:
        return [*self.network.rates(self._rate), {"params": list(self.replies.parameters()), "lr": 3 * self._rate}]

    def scores(self) -> dict[str, float]:
        return {}

    def export(self) -> dict[str, bytes]:
        chance = random.Random(0)
        plans = (self.planner.plan(each, chance) for each in chance.choices(self._utterances, k=_CALIBRATION_WINDOWS))
        return self.network.export([self.planner.window(lesson) for plan in plans for lesson in plan])

    def _losses(self, run: Sequence[Lesson]) -> Tensor:
        windows = [self.planner.window(lesson) for lesson in run]
        states, parts = self.network(windows)
        edges, small_talk = self.network.spans(states, (parts != PADDING).long(), parts)
        spans = [
            [token - lesson.start + window.first for token in lesson.span] if lesson.span else [0, 0]
            for lesson, window in zip(run, windows, strict=True)
        ]
        chats = [lesson.utterance.small_talk for lesson in run]
        buckets = [
            zlib.crc32(reply.encode()) % _REPLY_BUCKETS if chat and (reply := lesson.utterance.reply) else -100
            for lesson, chat in zip(run, chats, strict=True)
        ]
        own = (parts == UTTERANCE)[..., None]
        mean = (states * own).sum(1) / own.sum(1).clamp(min=1)
        told_apart = cross_entropy(self.replies(mean).float(), parts.new_tensor(buckets), reduction="none")
        losses = reading_losses(edges, small_talk.float(), parts.new_tensor(spans), parts.new_tensor(chats).bool())
        return losses.sum(0) + _REPLY_WEIGHT * told_apart
