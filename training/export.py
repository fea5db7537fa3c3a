"""From trained networks to the ONNX graphs that serve."""

import io
import logging
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnxruntime import quantization
from torch import Tensor, nn

from tonewire.models import bundle as layout
from tonewire.models.batching import pad
from tonewire.models.encoder_graph import OPSET, int8_graph
from tonewire.models.networks.transformer import Transformer
from tonewire.models.runtime import Pieces
from tonewire.training.encoding import Encoding, Learning, linear_inputs
from tonewire.training.network import Sentiment

Feed = Mapping[str, NDArray[np.generic]]

_CALIBRATION_PIECES = 256
_MASK = torch.ones(3, 7, dtype=torch.int64).tril(2)


def export_encoder(encoding: Learning, pieces: Pieces) -> dict[str, bytes]:
    """By file name. `pieces` show the quantiser what range the activations have."""
    table = encoding.learnt_table()
    np.save(saved := io.BytesIO(), table.numpy(), allow_pickle=False)
    if isinstance(encoder := encoding.encoder, Transformer):
        given = linear_inputs(encoding, pieces, _CALIBRATION_PIECES)
        weights = {name: tensor.numpy() for name, tensor in encoder.state_dict().items()}
        graph = int8_graph(encoder.shape, weights, {name: values.numpy() for name, values in given.items()})
    else:
        traced = _trace(encoder, {"tokens": table[_MASK], "mask": _MASK}, ["states"], keep_names=False)
        padded = (pad([piece], len(piece)) for piece in pieces[:: -(-len(pieces) // _CALIBRATION_PIECES)])
        graph = _serialise(_quantise(traced, [{"tokens": table.numpy()[ids], "mask": mask} for ids, mask in padded]))
    return {layout.EMBEDDINGS: saved.getvalue(), layout.ENCODER: graph}


def export_head(head: nn.Module, encoding: Encoding, outputs: list[str], reads_tokens: bool = False) -> bytes:
    """A task's own layers, above the encoder's states."""
    example = {"states": torch.zeros(*_MASK.shape, encoding.width), "mask": _MASK}
    return _serialise(_trace(head, example | ({"tokens": encoding.table[_MASK]} if reads_tokens else {}), outputs))


def export_topics(sentiment: Sentiment) -> dict[str, bytes]:
    """The graph that every bundle has, since it gives the topic as well as the sentiment."""
    state = {
        "vector": torch.zeros(3, sentiment.context.shape.vector_size),
        "side": torch.zeros(3, dtype=torch.int64),
        "bags": torch.zeros(3, 2, sentiment.words, dtype=torch.uint8),
        "memory": torch.zeros(3, sentiment.context.memory_size),
    }
    return {layout.CONTEXT: _serialise(_trace(sentiment.context, state, ["sentiment", "topic", "next_memory"]))}


def export_sentiment(sentiment: Sentiment, encoding: Encoding) -> dict[str, bytes]:
    content = export_topics(sentiment) | {layout.CUSTOMER_VECTOR: export_head(sentiment.customer, encoding, ["vector"])}
    if agent := sentiment.agent:
        tokens = encoding.table[_MASK]
        content[layout.AGENT_VECTOR] = _serialise(_trace(agent, {"tokens": tokens, "mask": _MASK}, ["vector"]))
    return content


def _trace(
    module: nn.Module, example: dict[str, Tensor], outputs: list[str], keep_names: bool = True
) -> onnx.ModelProto:
    """With `keep_names`, weights keep their torch names and shapes, so they can be read back."""
    axes = [torch.export.Dim("rows"), *([torch.export.Dim("length", max=512)] if "mask" in example else [])]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            module.eval(),
            kwargs=example,
            dynamic_shapes={name: dict(enumerate(axes)) for name in example},
            output_names=outputs,
            opset_version=OPSET,
            optimize=not keep_names,
            verbose=False,
        )
        assert program is not None
        if keep_names:
            # The optimiser folds and renames constants, but leaves alone those that are also inputs.
            inputs = program.model.graph.inputs
            inputs.extend(program.model.graph.initializers.values())
            program.optimize()
            del inputs[len(example) :]
    model: onnx.ModelProto = program.model_proto
    return model


class _Samples(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, samples: Sequence[Feed]) -> None:
        self._feeds = iter(samples)

    def get_next(self) -> Feed | None:
        return next(self._feeds, None)


def _quantise(model: onnx.ModelProto, samples: Sequence[Feed]) -> onnx.ModelProto:
    """As `int8_graph` does, for a traced graph."""
    with tempfile.TemporaryDirectory() as folder:
        quantization.quantize_static(
            model,
            Path(folder) / "int8.onnx",
            _Samples(samples),
            op_types_to_quantize=["MatMul"],
            nodes_to_quantize=_weight_products(model),
            per_channel=True,
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
            reduce_range=True,
            extra_options={"OpTypesToExcludeOutputQuantization": ["MatMul"], "DedicatedQDQPair": True},
        )
        return onnx.load(Path(folder) / "int8.onnx")


def _weight_products(model: onnx.ModelProto) -> list[str]:
    weights = {tensor.name for tensor in model.graph.initializer}
    return [node.name for node in model.graph.node if node.op_type == "MatMul" and node.input[1] in weights]


def _serialise(model: onnx.ModelProto) -> bytes:
    """Without the exporter's notes, which hold paths of the machine that trained."""
    graph = model.graph
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer]
    for part in parts:
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    return bytes(model.SerializeToString())
