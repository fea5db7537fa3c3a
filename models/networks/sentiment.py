"""Topic-aware sentiment (TML: Wang et al., AAAI 2020), one turn at a time."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from tonewire.models.label import SENTIMENTS
from tonewire.models.networks.context import Context
from tonewire.models.networks.topics import Posterior, TopicModel
from tonewire.models.reader import AGENT, CUSTOMER


class Judgement(NamedTuple):
    logits: Tensor
    posteriors: list[Posterior]


def three_bags(bags: Tensor) -> list[Tensor]:
    """The overall, customer and agent bags, from counts [conversations, 2, words]."""
    customer, agent = bags[:, CUSTOMER].float(), bags[:, AGENT].float()
    return [customer + agent, customer, agent]


class TopicAwareSentiment(nn.Module):
    def __init__(self, context: Context, topic_models: list[TopicModel], vector_size: int, dropout: float) -> None:
        super().__init__()
        self.context = context
        self.topic_models = topic_models
        self.registered_topic_models = nn.ModuleList(topic_models)
        self.turn = nn.Sequential(
            nn.Dropout(dropout), nn.Linear(vector_size + 2 * context.size, vector_size), nn.Tanh()
        )
        topic_size = sum(model.topic_embeddings.shape[1] for model in topic_models)
        self.topic = nn.Sequential(nn.Linear(topic_size, vector_size), nn.Tanh())
        self.gate = nn.Linear(2 * vector_size, vector_size)
        nn.init.constant_(self.gate.bias, 2.0)  # It starts by trusting the turn, and learns how much topics add.
        self.classifier = nn.Linear(vector_size, len(SENTIMENTS))

    def judge(self, vector: Tensor, context: Tensor, bags: Tensor) -> Judgement:
        """Needs no order between its rows, so training runs it on all turns at once."""
        posteriors = [model(bag) for model, bag in zip(self.topic_models, three_bags(bags), strict=True)]
        topics = [model.vector(posterior.theta) for model, posterior in zip(self.topic_models, posteriors, strict=True)]
        turn, topic = self.turn(torch.cat([vector, context], dim=1)), self.topic(torch.cat(topics, dim=1))
        gate = self.gate(torch.cat([turn, topic], dim=1)).sigmoid()
        return Judgement(self.classifier(gate * turn + (1 - gate) * topic), posteriors)

    def forward(self, vector: Tensor, side: Tensor, bags: Tensor, memory: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The serving step: sentiment logits, the overall topic mixture and the next memory."""
        context, memory = self.context(vector, side, memory)
        logits, posteriors = self.judge(vector, context, bags)
        return logits, posteriors[0].theta, memory
