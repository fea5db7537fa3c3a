"""What each task is taught to lower."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from tonewire.models.label import SENTIMENTS
from tonewire.models.networks.intents import SCALE, Intents
from tonewire.training.batches import UNLABELLED, Step

_SMOOTHING = 0.05
_NEGATIVE, _NEUTRAL = SENTIMENTS.index("negative"), SENTIMENTS.index("neutral")
_UPPER_LEVEL_WEIGHT = 0.3
_MOMENTUM = 0.99


def sentiment_targets(steps: Sequence[Step]) -> Tensor:
    """[steps, levels], with zeros for a step that has no label."""
    targets = torch.zeros(len(steps), len(SENTIMENTS))
    for row, step in zip(targets.numpy(), steps, strict=True):
        if step.sentiment != UNLABELLED:
            share = float(step.sentiment <= _NEGATIVE) if step.negative_share is None else step.negative_share
            row[min(step.sentiment, _NEGATIVE)], row[max(step.sentiment, _NEUTRAL)] = share, 1 - share
    return targets


def sentiment_loss(logits: Tensor, steps: Sequence[Step]) -> Tensor:
    targets = sentiment_targets(steps).to(logits.device)
    known = targets.any(1)
    return cross_entropy(logits[known], targets[known], label_smoothing=_SMOOTHING, reduction="sum") / len(steps)


class CurricularFace(nn.Module):
    """Huang et al., CVPR 2020: a margin on the true class, and more weight on hard negatives as training goes on."""

    def __init__(self, margin: float) -> None:
        super().__init__()
        self.margin = margin
        self.t = nn.Buffer(torch.zeros(()))

    def forward(self, cosines: Tensor, truth: Tensor) -> Tensor:
        """The loss, summed over the rows."""
        true = cosines.gather(1, truth[:, None]).clamp(-0.9999, 0.9999)
        # Past π, a wider angle would raise the cosine again.
        handicapped = (true.acos() + self.margin).clamp(max=math.pi).cos()
        self.t.lerp_(true.detach().mean(), 1 - _MOMENTUM)
        cosines = torch.where(cosines > handicapped, cosines * (self.t + cosines), cosines)
        return cross_entropy(SCALE * cosines.scatter(1, truth[:, None], handicapped), truth, reduction="sum")


class IntentLoss(nn.Module):
    """The levels' losses, summed with weights. A margin of 0 leaves cross-entropy alone."""

    def __init__(self, levels: int, margin: float) -> None:
        super().__init__()
        self.faces = nn.ModuleList(CurricularFace(margin) for _ in range(levels if margin else 0))

    def forward(self, intents: Intents, cosines: Tensor, steps: Sequence[Step]) -> Tensor:
        paths = torch.tensor([step.intent for step in steps], device=cosines.device)
        if not (known := paths != UNLABELLED).any():
            return cosines[known].sum()
        losses = []
        for depth, (level, part) in enumerate(zip(intents.levels, intents.by_level(cosines[known]), strict=True)):
            truth = level.class_of[paths[known]]
            loss = cross_entropy(SCALE * part, truth, reduction="sum")
            losses.append((loss + self.faces[depth](part, truth)) / 2 if self.faces else loss)
        return (losses[-1] + _UPPER_LEVEL_WEIGHT * sum(losses[:-1])) / len(steps)
