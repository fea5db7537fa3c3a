"""The torch networks, for a machine whose GPU ONNX Runtime cannot use. Needs the `train` extra."""

from collections.abc import Collection

import torch

from tonewire.models import bundle as layout
from tonewire.models.bundle import Bundle
from tonewire.models.engines.engine import (
    GPU_SHAPE,
    HEADS,
    DeviceUnavailable,
    Floats,
    Integers,
    OutOfMemory,
    read_embeddings,
)
from tonewire.models.networks.stored import stored_networks
from tonewire.models.reader import CUSTOMER


class TorchEngine:
    """On CUDA, with the encoder in fp16. Where there is none it runs on the CPU, unless `only_cuda`."""

    def __init__(self, bundle: Bundle, only_cuda: bool) -> None:
        self.fills_runs = cuda = torch.cuda.is_available()
        if only_cuda and not cuda:
            raise DeviceUnavailable("torch finds no usable GPU")
        if not (networks := stored_networks(bundle)):
            raise DeviceUnavailable(f"torch serves only encoders of BERT's kind, which bundle {bundle.id}'s is not")
        self._device = "cuda" if cuda else "cpu"
        self.name, self.run_shapes = f"{self._device}, with torch", dict.fromkeys(HEADS, GPU_SHAPE)
        self._networks = {name: network.to(self._device).eval() for name, network in networks.items()}
        self._encoder = self._networks[layout.ENCODER].to(torch.float16 if cuda else torch.float32)
        self._table = torch.from_numpy(read_embeddings(bundle.content)).to(self._device)

    @torch.inference_mode()
    def read(self, side: int, ids: Integers, mask: Integers, wanted: Collection[str]) -> dict[str, Floats]:
        try:
            tokens, present = (
                self._table[torch.from_numpy(ids).to(self._device)],
                torch.from_numpy(mask).to(self._device),
            )
            if side != CUSTOMER:
                found = {"vector": self._networks[layout.AGENT_VECTOR](tokens, present)}
            else:
                found = self._read_customers(tokens, present, wanted)
            return {name: tensor.cpu().numpy() for name, tensor in found.items() if name in wanted}
        except torch.OutOfMemoryError as error:
            raise OutOfMemory("the GPU is out of memory") from error

    def _read_customers(
        self, tokens: torch.Tensor, mask: torch.Tensor, wanted: Collection[str]
    ) -> dict[str, torch.Tensor]:
        states, found = self._encoder(tokens, mask).float(), {}
        if vector := self._networks.get(layout.CUSTOMER_VECTOR):
            found["vector"] = vector(states, mask)
        if ("intent" in wanted or "intent_features" in wanted) and (intents := self._networks.get(layout.INTENT)):
            found["intent"], found["intent_features"] = intents(states, mask, tokens if intents.reads_tokens else None)
        if "faq" in wanted and (faq := self._networks.get(layout.FAQ)):
            found["faq"] = faq(states, mask, tokens)
        return found
