"""Making an encoder cheaper by keeping the attention heads and inner units that add most to each layer's output."""

import torch
from msgspec.structs import replace
from torch import Tensor, nn

from tonewire.models.networks.transformer import Transformer
from tonewire.models.runtime import Pieces
from tonewire.training.encoding import Learning, linear_inputs
from tonewire.training.recipe import Recipe
from tonewire.transcripts.errors import TonewireError

_SAMPLE_PIECES = 1024
_RIDGE = 0.05


@torch.no_grad()
def prune(encoding: Learning, pieces: Pieces, recipe: Recipe) -> None:
    if not (recipe.heads or recipe.inner_width):
        return
    if not isinstance(whole := encoding.encoder, Transformer):
        raise TonewireError("only an encoder of BERT's kind can be pruned; leave out `heads` and `inner_width`")
    before = whole.shape
    heads, inner = recipe.heads or before.heads, recipe.inner_width or before.inner_width
    shape = replace(before, heads=min(heads, before.heads), inner_width=min(inner, before.inner_width))
    inputs, weights = linear_inputs(encoding, pieces, _SAMPLE_PIECES, ("merge", "down")), whole.state_dict()
    blocks = (
        (("query", "key", "value"), "merge", shape.heads, shape.head_width),
        (("up",), "down", shape.inner_width, 1),
    )
    for layer in (f"layers.{number}" for number in range(shape.layers)):
        for sources, sink, count, size in blocks:
            linear, given = whole.get_submodule(name := f"{layer}.{sink}"), inputs[name]
            assert isinstance(linear, nn.Linear)
            worth = (given.var(0) * linear.weight.square().sum(0)).view(-1, size).sum(1)
            kept = (worth.topk(count).indices.sort().values[:, None] * size + torch.arange(size)).flatten()
            weights[f"{name}.weight"], weights[f"{name}.bias"] = _refit(linear, given, kept)
            for key in (f"{layer}.{source}.{part}" for source in sources for part in ("weight", "bias")):
                weights[key] = weights[key][kept]
    encoding.encoder = Transformer(shape)
    encoding.encoder.load_state_dict(weights)


def _refit(linear: nn.Linear, given: Tensor, kept: Tensor) -> tuple[Tensor, Tensor]:
    """The weights and bias with which the kept inputs make up best for the others."""
    wanted, left, weight = linear(given), given[:, kept], linear.weight[:, kept]
    centred = left - left.mean(0)
    spread = centred.T @ centred
    ridge = _RIDGE * spread.diagonal().mean() * torch.eye(len(kept))
    weight = weight + torch.linalg.solve(spread + ridge, centred.T @ (wanted - left @ weight.T)).T
    return weight, (wanted - left @ weight.T).mean(0)
