"""Any torch network as an ONNX graph."""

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

from tonewire.models.encoder_graph import OPSET

Feed = Mapping[str, NDArray[np.generic]]

MASK = torch.ones(3, 7, dtype=torch.int64).tril(2)
"""Rows of several lengths, to trace with."""


def trace(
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


def quantise(model: onnx.ModelProto, samples: Sequence[Feed]) -> onnx.ModelProto:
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


def serialise(model: onnx.ModelProto) -> bytes:
    """Without the exporter's notes, which hold paths of the machine that trained."""
    graph = model.graph
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.value_info, *graph.initializer]
    for part in parts:
        part.ClearField("metadata_props")
        part.ClearField("doc_string")
    return bytes(model.SerializeToString())
