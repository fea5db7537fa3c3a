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

from tonewire.models.bundle import AGENT_ENCODER, CONTEXT, CUSTOMER_ENCODER, EMBEDDINGS
from tonewire.models.reader import CUSTOMER
from tonewire.training.batches import Stretch
from tonewire.training.network import Network

_OPSET = 21
_CALIBRATION_PIECES = 512


def export(network: Network, stretches: Sequence[Stretch]) -> dict[str, bytes]:
    """The bundle's weights, by file name. `stretches` show the quantiser what range the activations have."""
    network = network.cpu().eval()
    rows, length = torch.export.Dim("rows"), torch.export.Dim("length", max=512)
    tokens, mask = network.inputs([[0] * 7, [0] * 5, [0] * 3])
    turn = {"tokens": tokens, "mask": mask}
    turn_shapes = {name: {0: rows, 1: length} for name in turn}
    state = {
        "vector": torch.zeros(3, network.sizes[0]),
        "side": torch.zeros(3, dtype=torch.int64),
        "bags": torch.zeros(3, 2, network.words, dtype=torch.uint8),
        "memory": torch.zeros(3, network.sentiment.context.memory_size),
    }
    state_shapes = {name: {0: rows} for name in state}

    pieces = [step.ids for stretch in stretches for step in stretch if step.side == CUSTOMER]
    samples = [network.inputs([piece]) for piece in pieces[:: -(-len(pieces) // _CALIBRATION_PIECES)]]
    customer = _quantise(_trace(network.customer, turn, turn_shapes, ["vector", "intent"]), samples)
    agent = _trace(network.agent, turn, turn_shapes, ["vector"])
    context = _trace(network.sentiment, state, state_shapes, ["sentiment", "topic", "next_memory"])
    table = io.BytesIO()
    np.save(table, network.embeddings.numpy(), allow_pickle=False)
    graphs = {CUSTOMER_ENCODER: customer, AGENT_ENCODER: agent, CONTEXT: context}
    return {EMBEDDINGS: table.getvalue()} | {name: _serialise(graph) for name, graph in graphs.items()}


def _trace(
    module: nn.Module, example: dict[str, Tensor], shapes: Mapping[str, object], outputs: list[str]
) -> onnx.ModelProto:
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        program = torch.onnx.export(
            module,
            kwargs=example,
            dynamic_shapes=dict(shapes),
            output_names=outputs,
            opset_version=_OPSET,
            verbose=False,
        )
    assert program is not None
    model: onnx.ModelProto = program.model_proto
    return model


class _Samples(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, samples: Sequence[tuple[Tensor, Tensor]]) -> None:
        self._feeds = ({"tokens": tokens.numpy(), "mask": mask.numpy()} for tokens, mask in samples)

    def get_next(self) -> dict[str, NDArray[np.generic]] | None:
        return next(self._feeds, None)


def _quantise(model: onnx.ModelProto, samples: Sequence[tuple[Tensor, Tensor]]) -> onnx.ModelProto:
    """Static int8. Dynamic int8 takes its scale from the whole batch, so a label would move with its neighbours."""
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
            reduce_range=True,  # Without VNNI, x86 adds pairs of products in 16 bits, which 8-bit weights overflow.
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
