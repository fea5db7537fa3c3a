"""The networks that learn together, run over whole conversations at once."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import embedding, normalize

from tonewire.models.batching import pad
from tonewire.models.bundle import SentimentShape
from tonewire.models.networks.encoder import AgentEncoder, CustomerVector, masked_mean
from tonewire.models.networks.intents import Intents
from tonewire.models.networks.sentiment import Judgement, TopicAwareSentiment
from tonewire.models.reader import AGENT
from tonewire.models.runtime import Pieces
from tonewire.training.batches import Batch, Stretch, to_batch
from tonewire.training.encoding import Encoding, token_places

_TOKEN_BUDGET = 768
_STRETCHES_AT_ONCE = 32


class Outputs(NamedTuple):
    """A row for each customer's step. A task that the network lacks has no columns."""

    sentiments: Tensor
    cosines: Tensor
    gists: Tensor
    """Unit vectors side by side that sum up the turn, for a student to imitate."""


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
        agents = (batch.sides == AGENT).nonzero().flatten()
        for run, ids, mask in by_length([batch.pieces[row] for row in agents.tolist()], spoken.device):
            vectors[agents[run]] = self.agent(encoding.tokens(ids), mask).float()
        contexts = spoken.new_zeros(len(vectors), 2 * context.size)
        memory = spoken.new_zeros(len(batch.waves[0]), context.memory_size)
        for wave in batch.waves:
            owners = batch.owners[wave]
            found, moved = context(vectors[wave], batch.sides[wave], memory[owners])
            contexts[wave], memory = found.float(), memory.index_copy(0, owners, moved.float())
        return self.context.judge(torch.cat([spoken, contexts[batch.customers]], dim=1), batch.bags)


class Network(nn.Module):
    def __init__(self, encoding: Encoding, sentiment: Sentiment | None, intents: Intents | None) -> None:
        super().__init__()
        self.encoding, self.sentiment, self.intents = encoding, sentiment, intents

    def batch(self, stretches: Sequence[Stretch]) -> Batch:
        return to_batch(stretches, self.sentiment.words if self.sentiment else 0, self.encoding.scale.device)

    def forward(self, batch: Batch) -> tuple[Outputs, Judgement | None]:
        pieces = [batch.pieces[row] for row in batch.customers.tolist()]
        all_states = self.encoding(pieces)
        reads_tokens = self.intents and self.intents.reads_tokens
        all_tokens = self.encoding.embedded(pieces) if reads_tokens else None
        order, parts = [], []
        for run, places, mask in by_length(token_places(pieces), all_states.device):
            states = embedding(places, all_states)  # [turns, tokens, width]
            nothing = states[:, 0, :0]
            vector = self.sentiment.customer(states, mask) if self.sentiment else nothing
            tokens = None if all_tokens is None else all_tokens[places]
            cosines, features = self.intents.classify(states, mask, tokens) if self.intents else (nothing, nothing)
            parts.append([vector, cosines, features, masked_mean(states, mask)])
            order += run
        back = torch.tensor(order, device=all_states.device).argsort()
        vectors, cosines, features, means = (torch.cat(column)[back].float() for column in zip(*parts, strict=True))
        judgement = self.sentiment(self.encoding, batch, vectors) if self.sentiment else None
        gists = torch.cat([normalize(part) for part in (means, vectors, features) if part.shape[1]], dim=1)
        return Outputs(judgement.logits.float() if judgement else vectors, cosines, gists), judgement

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
