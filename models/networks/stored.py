"""The torch networks again, from the weights in a bundle's graphs."""

from collections.abc import Mapping, Sequence

import torch
from torch import nn

from tonewire.models import bundle as layout
from tonewire.models.bundle import Bundle, InvalidBundle
from tonewire.models.encoder_graph import read_encoder, stored_weights
from tonewire.models.label import Intent
from tonewire.models.networks.encoder import AgentEncoder, CustomerVector
from tonewire.models.networks.faq import Faq
from tonewire.models.networks.intents import Intents
from tonewire.models.networks.transformer import Transformer

_MAY_BE_UNUSED = ("topic_models", "coincidence")


def restore(network: nn.Module, graph: bytes) -> None:
    """A graph lacks the weights that its outputs do not need, and those stay as they are."""
    weights = {name: torch.tensor(array) for name, array in stored_weights(graph).items()}
    missing = network.load_state_dict(weights, strict=False).missing_keys
    if needed := [name for name in missing if not any(part in name for part in _MAY_BE_UNUSED)]:
        raise InvalidBundle(f"a graph of this bundle lacks {needed[0]}; train it again")


def intents_like(graph: bytes, paths: Sequence[Intent], encoder_width: int, dropout: float) -> Intents:
    """A new network of the graph's kind."""
    stored = stored_weights(graph)
    first = stored.get("extraction.narrow.0.weight")
    experts, reads = (0, len(stored["registered_levels.0.reader.query"])) if first is None else first.shape
    return Intents(paths, encoder_width, experts, dropout, reads - encoder_width)


def stored_networks(bundle: Bundle) -> Mapping[str, nn.Module] | None:
    """By the name of their graph's file, all but the context's. None if the encoder is not of BERT's kind."""
    content, about = bundle.content, bundle.description
    if not (found := read_encoder(content[layout.ENCODER])):
        return None
    shape, weights = found
    heads: dict[str, nn.Module] = {}
    if about.sentiment:
        size = about.sentiment.shape.vector_size
        heads[layout.CUSTOMER_VECTOR] = CustomerVector(shape.width, size, 0)
        if layout.AGENT_VECTOR in content:
            heads[layout.AGENT_VECTOR] = AgentEncoder(torch.ones(shape.embedding_width), size, 0)
    if about.intent:
        heads[layout.INTENT] = intents_like(content[layout.INTENT], about.intent.paths, shape.width, 0)
    if about.faq:
        heads[layout.FAQ] = Faq(len(about.faq.answers), shape.width + shape.embedding_width, 0)
    for name, head in heads.items():
        restore(head, content[name])
    encoder = Transformer(shape)
    encoder.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    return {layout.ENCODER: encoder, **heads}
