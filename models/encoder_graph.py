"""The encoder's ONNX graph: in int8 as a bundle stores it, and in fp16 for a GPU. Needs the `onnx` package.

It is written node by node, since a traced graph loses the shapes by which ONNX Runtime knows attention.
"""

import re
from collections.abc import Mapping

import msgspec
import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from tonewire.models.bundle import EncoderShape

Weights = Mapping[str, NDArray[np.generic]]
"""By their names in `Transformer`."""
Samples = Mapping[str, NDArray[np.float32]]
"""What each linear layer was given for some real turns, [tokens, its inputs]."""

OPSET = 21
_CONTRIB = "com.microsoft"
_SHAPE = "shape"
_WEIGHT_STEPS = 63
"""Without VNNI, x86 adds pairs of products in 16 bits, which 8-bit weights overflow."""
_WORTH_EVENING = 2.0


def int8_graph(shape: EncoderShape, weights: Weights, samples: Samples) -> bytes:
    """Its scales are fixed. Taken from each batch instead, they would make a label move with its neighbours."""
    return _Int8(weights, samples).encoder(shape)


def float_graph(shape: EncoderShape, weights: Weights, precision: type[np.floating]) -> bytes:
    return _Graph(weights, precision).encoder(shape)


def lookup_graph(embeddings: NDArray[np.int8]) -> bytes:
    """From ids to their rows, so that the table can stay on a GPU."""
    graph = _Graph({}, np.int8)
    graph.node("Gather", graph.constant("table", embeddings), "ids", name="tokens")
    tokens = _port("tokens", TensorProto.INT8, embeddings.shape[1])
    return bytes(graph.model([_port("ids", TensorProto.INT64)], tokens).SerializeToString())


def stored_weights(graph: bytes) -> dict[str, NDArray[np.generic]]:
    return {tensor.name: numpy_helper.to_array(tensor) for tensor in onnx.load_from_string(graph).graph.initializer}


def read_encoder(graph: bytes) -> tuple[EncoderShape, Weights] | None:
    """What `int8_graph` was given, as rounding left it. None for the traced graph of another kind of encoder."""
    if _SHAPE not in (notes := {note.key: note.value for note in onnx.load_from_string(graph).metadata_props}):
        return None
    stored = stored_weights(graph)
    weights = {name: array for name, array in stored.items() if "/" not in name}
    for name in (name.removesuffix("/steps") for name in stored if name.endswith("/steps")):
        first = re.sub("(key|value)$", "query", name)  # The three share their input.
        matrix = np.multiply(stored[f"{name}/steps"], stored[f"{name}/step"]).T
        weights[f"{name}.weight"] = matrix * stored.get(f"{first}/evening", 1)
    return msgspec.json.decode(notes[_SHAPE], type=EncoderShape), weights


class _Graph:
    def __init__(self, weights: Weights, precision: type[np.generic]) -> None:
        self._weights, self._precision = weights, precision
        self._nodes: list[onnx.NodeProto] = []
        self._constants: dict[str, TensorProto] = {}

    def encoder(self, shape: EncoderShape) -> bytes:
        """As `Transformer.forward`."""
        node, weight = self.node, self._weight
        zero = self.constant("/zero", np.array([0]))
        positions = node("Slice", weight("positions"), zero, node("Shape", "mask", start=1), zero)
        present = node("Cast", "mask", to=TensorProto.INT32)
        lengths = node("ReduceSum", present, self.constant("/one", np.array([1])), keepdims=0)
        tokens = node("Cast", "tokens", to=helper.np_dtype_to_tensor_dtype(np.dtype(self._precision)))
        states = self._norm("norm", node("Mul", tokens, weight("scale")), positions, shape)
        if shape.embedding_width != shape.width:
            (states,) = self._linears(states, "widen")
        for layer in (f"layers.{number}" for number in range(shape.layers)):
            parts = self._linears(states, f"{layer}.query", f"{layer}.key", f"{layer}.value")
            heard = node("MultiHeadAttention", *parts, "", lengths, domain=_CONTRIB, num_heads=shape.heads)
            states = self._norm(f"{layer}.attended", self._linears(heard, f"{layer}.merge")[0], states, shape)
            inner = node("Gelu", *self._linears(states, f"{layer}.up"), domain=_CONTRIB)
            states = self._norm(f"{layer}.fed", self._linears(inner, f"{layer}.down")[0], states, shape)
        node("Cast", states, to=TensorProto.FLOAT, name="states")
        inputs = [_port("tokens", TensorProto.INT8, shape.embedding_width), _port("mask", TensorProto.INT64)]
        model = self.model(inputs, _port("states", TensorProto.FLOAT, shape.width))
        helper.set_model_props(model, {_SHAPE: msgspec.json.encode(shape).decode()})
        return bytes(model.SerializeToString())

    def model(self, inputs: list[onnx.ValueInfoProto], output: onnx.ValueInfoProto) -> onnx.ModelProto:
        graph = helper.make_graph(self._nodes, output.name, inputs, [output], list(self._constants.values()))
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(_CONTRIB, 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)

    def node(self, operator: str, *inputs: str, name: str = "", domain: str = "", **attributes: float) -> str:
        name = name or f"{operator}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], name, None, domain, None, **attributes))
        return name

    def constant(self, name: str, array: NDArray[np.generic]) -> str:
        self._constants[name] = numpy_helper.from_array(array, name)
        return name

    def _weight(self, name: str) -> str:
        return self.constant(name, self._weights[name].astype(self._precision))

    def _norm(self, name: str, first: str, second: str, shape: EncoderShape) -> str:
        gain, bias = self._weight(f"{name}.weight"), self._weight(f"{name}.bias")
        return self.node("LayerNormalization", self.node("Add", first, second), gain, bias, epsilon=shape.epsilon)

    def _linears(self, states: str, *names: str) -> tuple[str, ...]:
        outputs = []
        for name in names:
            matrix = self.constant(f"{name}/matrix", self._weights[f"{name}.weight"].T.astype(self._precision))
            outputs.append(self.node("Add", self.node("MatMul", states, matrix), self._weight(f"{name}.bias")))
        return tuple(outputs)


class _Int8(_Graph):
    def __init__(self, weights: Weights, samples: Samples) -> None:
        super().__init__(weights, np.float32)
        self._samples = samples

    def _linears(self, states: str, *names: str) -> tuple[str, ...]:
        """A few inputs are far larger than the rest, and would leave those few steps.

        So they are turned down and their weights up, which halves the error (SmoothQuant: Xiao et al., 2023).
        """
        sample = self._samples[first := names[0]]
        peaks = np.abs(sample).max(axis=0).clip(1e-6)
        excess = np.sqrt(peaks / np.median(peaks)).clip(1)
        if excess.max() > _WORTH_EVENING:
            states = self.node("Mul", states, self.constant(f"{first}/evening", 1 / excess))
        else:
            excess = np.ones_like(excess)
        low, high = min(0, (sample / excess).min()), max(1e-6, (sample / excess).max())
        step = self.constant(f"{first}/input step", np.array((high - low) / 255, np.float32))
        zero = self.constant(f"{first}/input zero", np.array(round(-255 * low / (high - low)), np.uint8))
        rounded, outputs = self.node("QuantizeLinear", states, step, zero), []
        for name in names:
            matrix = (self._weights[f"{name}.weight"].astype(np.float32) * excess).T
            steps = np.abs(matrix).max(axis=0).clip(1e-12) / _WEIGHT_STEPS
            ours = self.constant(f"{name}/steps", (matrix / steps).round().astype(np.int8))
            inputs = rounded, ours, step, self.constant(f"{name}/step", steps), zero, "", self._weight(f"{name}.bias")
            outputs.append(self.node("MatMulIntegerToFloat", *inputs, domain=_CONTRIB))
        return tuple(outputs)


def _port(name: str, kind: int, *more: int) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, kind, ["rows", "length", *more])
