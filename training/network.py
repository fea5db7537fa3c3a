"""The networks that learn together, run over whole conversations at once."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding

from tonewire.models.batching import pad
from tonewire.models.bundle import SentimentShape
from tonewire.models.networks.encoder import AgentEncoder, CustomerVector, masked_mean
from tonewire.models.networks.intents import Intents
from tonewire.models.networks.sentiment import Judgement, TopicAwareSentiment
from tonewire.models.reader import AGENT, CUSTOMER
from tonewire.models.runtime import Pieces
from tonewire.training.batches import Batch, Stretch, to_batch
from tonewire.training.encoding import Encoding, Learning, token_places
from tonewire.training.recipe import Recipe

_TOKEN_BUDGET = 768
_STRETCHES_AT_ONCE = 64
_TOPIC_RATE = 3e-4


class Outputs(NamedTuple):
    """A row for each customer's step. A task that the network lacks has no columns."""

    sentiments: Tensor
    cosines: Tensor


class Readings(NamedTuple):
    """What the networks make of customers' pieces, each on its own."""

    states: Tensor
    """A row for each token. The rest have one for each piece."""
    means: Tensor
    vectors: Tensor
    cosines: Tensor
    features: Tensor
    """What the last level of intents classifies."""


class Sentiment(nn.Module):
    """The sentiment task's networks, each of which is exported as a graph."""

    def __init__(self, shape: SentimentShape, encoding: Encoding, words: int, dropout: float) -> None:
        super().__init__()
        self.words = words
        self.customer = CustomerVector(encoding.width, shape.vector_size, dropout)
        self.agent = AgentEncoder(encoding.scale.clone(), shape.vector_size, dropout) if shape.context_size else None
        self.context = TopicAwareSentiment(shape, words, dropout)

    def forward(self, encoding: Encoding, batch: Batch, spoken: Tensor) -> Judgement:
        """Judges the customers' steps, whose vectors are `spoken`."""
        if self.agent is None or (context := self.context.context) is None:
            return self.context.judge(spoken, batch.bags)
        vectors = spoken.new_zeros(len(batch.pieces), spoken.shape[1]).index_copy(0, batch.customers, spoken)
        if agents := [row for row, side in enumerate(batch.sides.tolist()) if side == AGENT]:
            vectors[agents] = self.agents(encoding, [batch.pieces[row] for row in agents])
        memory = spoken.new_zeros(len(batch.waves[0]), context.memory_size)
        rows = torch.tensor(list(chain.from_iterable(batch.waves)), device=spoken.device)
        sizes, found = list(map(len, batch.waves)), []
        waves = (column[rows].split(sizes) for column in (vectors, batch.sides, batch.owners))
        for vector, side, owners in zip(*waves, strict=True):
            heard, moved = context(vector, side, memory.index_select(0, owners))
            found.append(heard)
            memory = memory.index_copy(0, owners, moved.float())
        contexts = torch.cat(found).float()[rows.argsort()]
        return self.context.judge(torch.cat([spoken, contexts[batch.customers]], dim=1), batch.bags)

    def agents(self, encoding: Encoding, pieces: Pieces) -> Tensor:
        assert self.agent
        vectors = encoding.scale.new_zeros(len(pieces), self.context.shape.vector_size)
        for run, ids, mask in by_length(pieces, vectors.device):
            vectors[run] = self.agent(encoding.tokens(ids), mask).float()
        return vectors

    def out_of_context(self, vectors: Tensor) -> Tensor:
        """The logits of customers' turns that each open a conversation, and have no known word."""
        rows = len(vectors)
        side, bags = vectors.new_full((rows,), CUSTOMER).long(), vectors.new_zeros(rows, 2, self.words)
        logits: Tensor = self.context(vectors, side, bags, vectors.new_zeros(rows, self.context.memory_size))[0]
        return logits


class Network(nn.Module):
    def __init__(self, encoding: Encoding, sentiment: Sentiment | None, intents: Intents | None) -> None:
        super().__init__()
        self.encoding, self.sentiment, self.intents = encoding, sentiment, intents

    def batch(self, stretches: Sequence[Stretch]) -> Batch:
        return to_batch(stretches, self.sentiment.words if self.sentiment else 0, self.encoding.scale.device)

    def forward(self, batch: Batch) -> tuple[Outputs, Judgement | None]:
        read = self.read([step.ids for step in batch.steps])
        judgement = self.sentiment(self.encoding, batch, read.vectors) if self.sentiment else None
        return Outputs(judgement.logits.float() if judgement else read.vectors, read.cosines), judgement

    def read(self, pieces: Pieces) -> Readings:
        all_states = self.encoding(pieces)
        reads_tokens = self.intents and self.intents.reads_tokens
        all_tokens = self.encoding.embedded(pieces) if reads_tokens else None
        order, parts = [], []
        for run, places, mask in by_length(token_places(pieces), all_states.device):
            states = embedding(places, all_states)  # [turns, tokens, width]
            nothing = states[:, 0, :0]
            vector = self.sentiment.customer(states, mask) if self.sentiment else nothing
            tokens = None if all_tokens is None else all_tokens[places]
            classified = self.intents.classify(states, mask, tokens) if self.intents else (nothing, nothing)
            parts.append([masked_mean(states, mask), vector, *classified])
            order += run
        back = torch.tensor(order, device=all_states.device).argsort()
        return Readings(all_states, *(torch.cat(column)[back].float() for column in zip(*parts, strict=True)))

    def rates(self, recipe: Recipe, learn_topics: bool = True) -> list[dict[str, Any]]:
        """The optimiser's parameter groups."""
        encoding, sentiment = self.encoding, self.sentiment
        groups: list[dict[str, Any]] = []
        if isinstance(encoding, Learning):
            # Deeper and wider encoders need smaller steps: this gives BERT-base about the usual 6e-5.
            rate = recipe.encoder_rate * min(1, (4 / encoding.layers) ** 0.5 * (384 / encoding.width) ** 1.5)
            groups.append({"params": list(encoding.encoder.parameters()), "lr": rate})
            groups.append({"params": list(encoding.shifts.parameters()), "lr": recipe.embedding_rate})
        if sentiment:
            topics = list(sentiment.context.registered_topic_models.parameters())
            groups.append({"params": topics, "lr": _TOPIC_RATE * learn_topics, "weight_decay": 0.0})
            others = [parameter for parameter in sentiment.parameters() if parameter not in set(topics)]
            groups.append({"params": others, "lr": recipe.head_rate})
        if self.intents:
            groups.append({"params": list(self.intents.parameters()), "lr": recipe.head_rate})
        return groups

    @torch.no_grad()
    def predict(self, stretches: Sequence[Stretch]) -> Iterator[Outputs]:
        """For a few stretches at a time, in order, on the CPU."""
        self.eval()
        for start in range(0, len(stretches), _STRETCHES_AT_ONCE):
            outputs, _ = self(self.batch(stretches[start : start + _STRETCHES_AT_ONCE]))
            yield Outputs(*(column.cpu() for column in outputs))

    def predict_all(self, stretches: Sequence[Stretch]) -> Outputs:
        return Outputs(*map(torch.cat, zip(*self.predict(stretches), strict=True)))


def by_length(pieces: Pieces, device: torch.device) -> Iterator[tuple[list[int], Tensor, Tensor]]:
    """Runs of pieces of similar length: their indices, the pieces padded, and their mask."""
    rows = sorted(range(len(pieces)), key=lambda row: -len(pieces[row]))
    while rows:
        longest = len(pieces[rows[0]])
        count = len(rows) if device.type == "cuda" else max(1, _TOKEN_BUDGET // longest)
        run, rows = rows[:count], rows[count:]
        padded, mask = (torch.from_numpy(x).to(device) for x in pad([pieces[row] for row in run], longest))
        yield run, padded, mask
