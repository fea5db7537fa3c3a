"""What a team would run without Tonewire, each on one thread."""

import logging
import time
import timeit
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch
import transformers
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import quantize_dynamic

from tonewire.models.batching import pad
from tonewire.models.encoder_graph import OPSET, float_graph
from tonewire.models.engines.graph import Graph
from tonewire.training.pretrained import adopt

Peer = Callable[[Sequence[str]], object]

STOCK = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
TUNED = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TOKEN_BUDGET = 256

logging.disable(logging.WARNING)  # The exporters' advice would bury the table.
transformers.logging.disable_progress_bar()


def turns_per_cpu_second(peer: Peer, texts: Sequence[str]) -> float:
    peer(texts[:20])
    start = time.process_time()
    peer(texts)
    return len(texts) / (time.process_time() - start)


def stock_peer() -> Peer:
    """The default sentiment pipeline of `transformers`."""
    torch.set_num_threads(1)
    pipeline = transformers.pipeline("sentiment-analysis", model=STOCK, device="cpu")
    return lambda texts: pipeline(list(texts), truncation=True)


def tuned_peer(folder: Path) -> Peer:
    """The whole MiniLM with fused attention, in dynamic int8, sorted by length under a token budget. It encodes."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(TUNED).backend_tokenizer
    tokenizer.no_padding()
    # ONNX Runtime's optimiser finds no attention to fuse in torch's export, so the peer gets our hand-fused graph.
    model = transformers.AutoModel.from_pretrained(TUNED)
    table = model.get_input_embeddings().weight.detach()
    scale = table.abs().amax(0) / 127
    embeddings, encoder = (table / scale).round().to(torch.int8).numpy(), adopt(model, scale, 512)
    weights = {name: tensor.numpy() for name, tensor in encoder.state_dict().items()}
    (folder / "fused.onnx").write_bytes(float_graph(encoder.shape, weights, np.float32))
    options = {"op_types_to_quantize": ["MatMul"], "extra_options": {"DefaultTensorType": 1}}
    quantize_dynamic(folder / "fused.onnx", folder / "int8.onnx", **options)
    graph = Graph((folder / "int8.onnx").read_bytes())

    def encode(texts: Sequence[str]) -> None:
        pieces = sorted((tokenizer.encode(text).ids for text in texts), key=len)
        while pieces:
            count = max(1, TOKEN_BUDGET // (width := len(pieces[-1])))
            ids, mask = pad(pieces[-count:], width)
            graph.run({"tokens": embeddings[ids], "mask": mask})
            del pieces[-count:]

    return encode


def int8_limit() -> float:
    """Operations a CPU-second in one large int8 product, the most that ONNX Runtime gets from this core."""
    rows, inner, columns = 512, 1024, 1024
    weights = numpy_helper.from_array(np.random.default_rng(0).integers(-63, 64, (inner, columns), np.int8), "b")
    kinds = {"a": TensorProto.UINT8, "c": TensorProto.INT32}
    ports = [[helper.make_tensor_value_info(name, kind, None)] for name, kind in kinds.items()]
    product = helper.make_graph([helper.make_node("MatMulInteger", ["a", "b"], ["c"])], "limit", *ports, [weights])
    model = helper.make_model(product, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=10)
    graph, given = Graph(model.SerializeToString()), np.random.default_rng(1).integers(0, 256, (rows, inner), np.uint8)
    seconds = min(timeit.repeat(lambda: graph.run({"a": given}), timer=time.process_time, number=10))
    return 10 * 2 * rows * inner * columns / seconds
