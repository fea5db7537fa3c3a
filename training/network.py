"""All the networks of a bundle, run over whole conversations at once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from tonewire.models.batching import pad
from tonewire.models.networks.context import Context
from tonewire.models.networks.encoder import AgentEncoder, CustomerEncoder
from tonewire.models.networks.sentiment import TopicAwareSentiment
from tonewire.models.networks.topics import Posterior, TopicModel
from tonewire.models.reader import AGENT, CUSTOMER
from tonewire.training.backbone import Backbone
from tonewire.training.batches import Batch
from tonewire.training.recipe import Recipe

_TOKEN_BUDGET = 320
_TOPIC_SIZE = 64


class Outputs(NamedTuple):
    sentiments: Tensor
    intents: Tensor
    posteriors: list[Posterior]


class Network(nn.Module):
    def __init__(self, backbone: Backbone, recipe: Recipe, words: int, intents: int) -> None:
        super().__init__()
        size, dropout = recipe.vector_size, recipe.dropout
        self.sizes = size, intents
        self.words = words
        self.embeddings = nn.Buffer(backbone.embeddings, persistent=False)
        self.customer = CustomerEncoder(backbone.network, backbone.scale, backbone.width, size, intents, dropout)
        self.agent = AgentEncoder(backbone.scale, size, dropout)
        topic_models = [TopicModel(words, recipe.topics, max(_TOPIC_SIZE, recipe.topics)) for _ in range(3)]
        context = Context(size, recipe.context_size, recipe.window)
        self.sentiment = TopicAwareSentiment(context, topic_models, size, dropout)

    def forward(self, batch: Batch) -> Outputs:
        device = self.embeddings.device
        vectors, intents = (torch.zeros(len(batch.pieces), size, device=device) for size in self.sizes)
        for rows, tokens, mask in self._sorted(batch, CUSTOMER):
            vectors[rows], intents[rows] = self.customer(tokens, mask)
        for rows, tokens, mask in self._sorted(batch, AGENT):
            vectors[rows] = self.agent(tokens, mask)

        context = self.sentiment.context
        contexts = torch.zeros(len(vectors), 2 * context.size, device=device)
        memory = torch.zeros(len(batch.waves[0]), context.memory_size, device=device)
        for wave in batch.waves:
            owners = batch.owners[wave]
            contexts[wave], moved = context(vectors[wave], batch.sides[wave], memory[owners])
            memory = memory.index_copy(0, owners, moved)
        logits, posteriors = self.sentiment.judge(vectors, contexts, batch.bags)
        return Outputs(logits, intents, posteriors)

    def inputs(self, pieces: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
        """What either encoder takes."""
        ids, mask = (torch.from_numpy(x).to(self.embeddings.device) for x in pad(pieces, max(map(len, pieces))))
        return self.embeddings[ids], mask

    def _sorted(self, batch: Batch, side: int) -> Iterator[tuple[list[int], Tensor, Tensor]]:
        """One side's pieces, longest first, in runs of similar length."""
        rows = sorted((batch.sides == side).nonzero().flatten().tolist(), key=lambda row: -len(batch.pieces[row]))
        while rows:
            count = max(1, _TOKEN_BUDGET // len(batch.pieces[rows[0]]))
            run, rows = rows[:count], rows[count:]
            yield run, *self.inputs([batch.pieces[row] for row in run])
