"""What a team would run without Tonewire, each on one thread."""

import logging
import time
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnxruntime
import torch
import transformers
from onnxruntime.quantization import quantize_dynamic
from onnxruntime.transformers.optimizer import optimize_model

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
    """The whole MiniLM in dynamic int8, sorted by length under a token budget. It only encodes.

    ONNX Runtime's optimiser fuses this export's GELU but finds no attention to fuse.
    """
    tokenizer = transformers.AutoTokenizer.from_pretrained(TUNED)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(
        _tuned_graph(folder), options, ["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
    )

    def encode(texts: Sequence[str]) -> None:
        rest = sorted(tokenizer(list(texts), truncation=True)["input_ids"], key=len, reverse=True)
        while rest:
            count = max(1, TOKEN_BUDGET // (width := len(rest[0])))
            batch, rest = rest[:count], rest[count:]
            ids = np.array([row + [0] * (width - len(row)) for row in batch])
            mask = np.array([[1] * len(row) + [0] * (width - len(row)) for row in batch])
            session.run(None, {"input_ids": ids, "attention_mask": mask})

    return encode


def _tuned_graph(folder: Path) -> Path:
    model = transformers.AutoModel.from_pretrained(TUNED, attn_implementation="eager", add_pooling_layer=False).eval()
    example = {name: torch.ones(2, 9, dtype=torch.int64) for name in ("input_ids", "attention_mask")}
    shapes = {name: {0: "rows", 1: "length"} for name in example}
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(model, (), folder / "plain.onnx", kwargs=example, dynamic_shapes=shapes, verbose=False)
    fused = optimize_model(str(folder / "plain.onnx"), "bert", opt_level=0)
    fused.save_model_to_file(str(folder / "fused.onnx"))
    quantize_dynamic(folder / "fused.onnx", folder / "int8.onnx", extra_options={"DefaultTensorType": 1})
    return folder / "int8.onnx"
