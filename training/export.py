"""From trained networks to the ONNX graphs that serve."""

import io
from collections.abc import Callable, Iterable, Mapping

import numpy as np
import torch
from torch import Tensor, nn

from tonewire.models import bundle as layout
from tonewire.models.batching import pad
from tonewire.models.encoder_graph import int8_graph
from tonewire.models.networks.transformer import Transformer
from tonewire.models.runtime import Pieces
from tonewire.training.encoding import Encoding, Learning, linear_inputs
from tonewire.training.network import Sentiment
from tonewire.training.tracing import MASK, Feed, quantise, serialise, trace

_CALIBRATION_PIECES = 256


def export_encoder(encoding: Learning, pieces: Pieces) -> dict[str, bytes]:
    """By file name. `pieces` show the quantiser what range the activations have."""
    table = encoding.learnt_table()
    padded = (pad([piece], len(piece)) for piece in pieces[:: -(-len(pieces) // _CALIBRATION_PIECES)])
    feeds: Iterable[Feed] = ({"tokens": table.numpy()[ids], "mask": mask} for ids, mask in padded)
    return encoder_files(encoding.encoder, table, lambda: linear_inputs(encoding, pieces, _CALIBRATION_PIECES), feeds)


def encoder_files(
    encoder: nn.Module, table: Tensor, given: Callable[[], Mapping[str, Tensor]], feeds: Iterable[Feed]
) -> dict[str, bytes]:
    """Our own kind of encoder is quantised by what its linear layers are `given`, and any other by `feeds`."""
    np.save(saved := io.BytesIO(), table.numpy(), allow_pickle=False)
    if isinstance(encoder, Transformer):
        weights = {name: tensor.numpy() for name, tensor in encoder.state_dict().items()}
        graph = int8_graph(encoder.shape, weights, {name: values.numpy() for name, values in given().items()})
    else:
        traced = trace(encoder, {"tokens": table[MASK], "mask": MASK}, ["states"], keep_names=False)
        graph = serialise(quantise(traced, list(feeds)))
    return {layout.EMBEDDINGS: saved.getvalue(), layout.ENCODER: graph}


def export_head(head: nn.Module, encoding: Encoding, outputs: list[str], reads_tokens: bool = False) -> bytes:
    """A task's own layers, above the encoder's states."""
    example = {"states": torch.zeros(*MASK.shape, encoding.width), "mask": MASK}
    return serialise(trace(head, example | ({"tokens": encoding.table[MASK]} if reads_tokens else {}), outputs))


def export_topics(sentiment: Sentiment) -> dict[str, bytes]:
    """The graph that every bundle has, since it gives the topic as well as the sentiment."""
    state = {
        "vector": torch.zeros(3, sentiment.context.shape.vector_size),
        "side": torch.zeros(3, dtype=torch.int64),
        "bags": torch.zeros(3, 2, sentiment.words, dtype=torch.uint8),
        "memory": torch.zeros(3, sentiment.context.memory_size),
    }
    return {layout.CONTEXT: serialise(trace(sentiment.context, state, ["sentiment", "topic", "next_memory"]))}


def export_sentiment(sentiment: Sentiment, encoding: Encoding) -> dict[str, bytes]:
    content = export_topics(sentiment) | {layout.CUSTOMER_VECTOR: export_head(sentiment.customer, encoding, ["vector"])}
    if agent := sentiment.agent:
        tokens = encoding.table[MASK]
        content[layout.AGENT_VECTOR] = serialise(trace(agent, {"tokens": tokens, "mask": MASK}, ["vector"]))
    return content
