"""The GPU engines, as far as a machine without a GPU can run them. `make bench NAME=gpu` does the rest."""

import numpy as np
import onnx
import pytest

from tonewire.models.batching import pad
from tonewire.models.bundle import ENCODER, load_bundle
from tonewire.models.encoder_graph import float_graph, read_encoder
from tonewire.models.engines import choice
from tonewire.models.engines.cpu import CpuEngine
from tonewire.models.engines.cuda import CudaEngine
from tonewire.models.engines.engine import DeviceUnavailable, OutOfMemory, RunShape, read_embeddings
from tonewire.models.engines.graph import CPU, Graph
from tonewire.models.engines.pytorch import TorchEngine
from tonewire.models.runtime import Runtime

# Each ran on the CUDA provider of ONNX Runtime 1.32, by its profiler. A new operator needs the same check.
CUDA_KERNELS_IN_FP16 = {"Add", "Cast", "Gelu", "LayerNormalization", "MatMul", "Mul", "MultiHeadAttention", "Slice"}
CUDA_KERNELS_FOR_INTEGERS = {"ReduceSum", "Shape"}


@pytest.fixture(scope="module")
def starter():
    return load_bundle()


@pytest.fixture(scope="module")
def spoken(labeller, turns):
    readings = list(filter(None, map(labeller.reader.read, turns[:150:3] + turns[300:400:3])))
    return [reading.pieces[0] for reading in readings], np.array([reading.side for reading in readings])


def distance(found, expected):
    return np.linalg.norm(found - expected) / np.linalg.norm(expected)


def with_small_runs(engine):
    engine.run_shapes = dict.fromkeys(engine.run_shapes, RunShape(192, 16))
    return engine


def test_the_fp16_graph_gives_the_states_of_the_fp32_one(starter, spoken):
    ids, mask = pad(spoken[0][:8], 96)
    given, stored = {"tokens": read_embeddings(starter.content)[ids], "mask": mask}, starter.content[ENCODER]
    half, full = (Graph(float_graph(*read_encoder(stored), kind)).run(given) for kind in (np.float16, np.float32))
    assert distance(half["states"][mask == 1], full["states"][mask == 1]) < 0.003


def test_every_operator_of_the_fp16_graph_has_a_cuda_kernel(starter):
    graph = onnx.load_from_string(float_graph(*read_encoder(starter.content[ENCODER]), np.float16)).graph
    assert {node.op_type for node in graph.node} == CUDA_KERNELS_IN_FP16 | CUDA_KERNELS_FOR_INTEGERS


@pytest.mark.parametrize("open_engine", [lambda b: CudaEngine(b.content, CPU), lambda b: TorchEngine(b, False)])
def test_each_engine_agrees_with_the_cpu_whatever_the_batch(starter, labeller, spoken, open_engine):
    pieces, sides = spoken
    runtime = Runtime(starter, with_small_runs(open_engine(starter)))
    found, expected = runtime.encode(pieces, sides), labeller.runtime.encode(pieces, sides)
    assert distance(found.vector, expected.vector) < 0.03
    assert distance(found.intent, expected.intent) < 0.03
    np.testing.assert_allclose(runtime.encode(pieces[:3], sides[:3]).vector, found.vector[:3], atol=0.01)
    only = runtime.encode(pieces, sides, ["vector", "intent"])
    assert (only.intent == found.intent).all()
    assert (only.intent_features.size, found.intent_features.any()) == (0, True)


class Cramped(CpuEngine):
    fills_runs, room = True, 10**6

    def read(self, side, ids, mask, wanted):
        self.shapes.add(ids.shape)
        if ids.size > self.room:
            raise OutOfMemory("the GPU is out of memory")
        return super().read(side, ids, mask, wanted)


@pytest.fixture
def cramped(starter):
    engine = with_small_runs(Cramped(starter.content, 1))
    engine.shapes = set()
    return engine


def test_warming_up_meets_every_shape_that_serving_will(starter, cramped, spoken):
    runtime = Runtime(starter, cramped)
    warmed, cramped.shapes = cramped.shapes - {(1, 96)}, set()  # Less the trial.
    runtime.encode(*spoken)
    assert cramped.shapes <= warmed == {(192 // width, width) for width in range(16, 97, 16)}


def test_out_of_memory_splits_the_batch_until_one_piece_does_not_fit(starter, cramped, spoken):
    runtime = Runtime(starter, cramped)
    roomy = runtime.encode(*spoken)
    cramped.room = 96
    np.testing.assert_allclose(runtime.encode(*spoken).vector, roomy.vector, atol=1e-4)
    cramped.room = 8
    with pytest.raises(OutOfMemory):
        runtime.encode(*spoken)


@pytest.mark.parametrize("fault", ["the GPU is out of memory", "CUBLAS_STATUS_NOT_INITIALIZED"])
def test_auto_leaves_a_full_or_broken_gpu_for_the_cpu_and_says_why(starter, cramped, fault, monkeypatch, caplog):
    def broken(*_, **__):
        raise RuntimeError("CUBLAS_STATUS_NOT_INITIALIZED\nand a page of advice")

    cramped.room = 16
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(choice, "_has_driver", lambda: True)
    monkeypatch.setattr(choice, "_cuda", (lambda _: cramped) if "memory" in fault else broken)
    monkeypatch.setattr(choice, "_torch", broken)
    assert type(choice.open_runtime(starter, "auto", 1)._engine) is CpuEngine
    assert caplog.messages == [f"CUDA cannot run here: {fault}; using the CPU instead"]
    with pytest.raises(DeviceUnavailable, match=f"{fault}; fix that"):
        choice.open_runtime(starter, "cuda", 1)
