"""Topic-aware sentiment (TML: Wang et al., AAAI 2020), one turn at a time."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from tonewire.models.bundle import BAGS, SentimentShape
from tonewire.models.label import SENTIMENTS
from tonewire.models.networks.context import Context
from tonewire.models.networks.topics import Posterior, TopicModel
from tonewire.models.reader import AGENT, CUSTOMER

_TOPIC_SIZE = 64


class Judgement(NamedTuple):
    logits: Tensor
    posteriors: dict[int, Posterior]
    """Of the fused topic models, by their place in `BAGS`."""


def three_bags(bags: Tensor) -> list[Tensor]:
    """The overall, customer and agent bags, from counts [conversations, 2, words]."""
    customer, agent = bags[:, CUSTOMER].float(), bags[:, AGENT].float()
    return [customer + agent, customer, agent]


class TopicAwareSentiment(nn.Module):
    def __init__(self, shape: SentimentShape, words: int, dropout: float) -> None:
        super().__init__()
        size, topic_size = shape.vector_size, max(_TOPIC_SIZE, shape.topics)
        self.shape = shape
        self.context = Context(size, shape.context_size, shape.window) if shape.context_size else None
        self.memory_size = self.context.memory_size if self.context else 1
        self.topic_models = [TopicModel(words, shape.topics, topic_size) for _ in BAGS]
        self.registered_topic_models = nn.ModuleList(self.topic_models)
        self.usual = nn.Buffer(torch.ones(shape.topics))
        """Each overall topic's mean share. By share alone, the vaguest topic would lead most conversations."""
        self.fused = [BAGS.index(bag) for bag in shape.fused]
        self.turn = nn.Sequential(nn.Dropout(dropout), nn.Linear(size + 2 * shape.context_size, size), nn.Tanh())
        if self.fused:
            self.topic = nn.Sequential(nn.Linear(len(self.fused) * topic_size, size), nn.Tanh())
            self.gate = nn.Linear(2 * size, size)
            nn.init.constant_(self.gate.bias, 2.0)  # It starts by trusting the turn, and learns how much topics add.
        self.classifier = nn.Linear(size, len(SENTIMENTS))

    def judge(self, turns: Tensor, bags: Tensor) -> Judgement:
        """Turns' vectors, each followed by its context. Needs no order, so training runs it on all turns at once."""
        turn, counts = self.turn(turns), three_bags(bags)
        posteriors = {bag: self.topic_models[bag](counts[bag]) for bag in self.fused}
        if posteriors:
            topics = [self.topic_models[bag].vector(posterior.theta) for bag, posterior in posteriors.items()]
            topic = self.topic(torch.cat(topics, dim=1))
            gate = self.gate(torch.cat([turn, topic], dim=1)).sigmoid()
            turn = gate * turn + (1 - gate) * topic
        return Judgement(self.classifier(turn), posteriors)

    def forward(self, vector: Tensor, side: Tensor, bags: Tensor, memory: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The serving step: sentiment logits, each overall topic against its usual share, and the next memory."""
        if self.context:
            context, memory = self.context(vector, side, memory)
            vector = torch.cat([vector, context], dim=1)
        logits, posteriors = self.judge(vector, bags)
        overall = posteriors.get(0) or self.topic_models[0](three_bags(bags)[0])
        return logits, overall.theta / self.usual, memory.clone()
