"""Hugging Face encoders as Tonewire's networks."""

import torch
import transformers
from torch import Tensor, nn

from tonewire.models.bundle import EncoderShape
from tonewire.models.networks.transformer import Transformer

_LIKE_BERT = ("bert", "electra", "camembert", "roberta", "xlm-roberta")
"""The kinds that are BERT in all but name."""
_THEIR_NAMES = {
    **{name: f"attention.self.{name}" for name in ("query", "key", "value")},
    **{"merge": "attention.output.dense", "attended": "attention.output.LayerNorm"},
    **{"up": "intermediate.dense", "down": "output.dense", "fed": "output.LayerNorm"},
}
_POSITION_STEP = 16
"""Serving pads a piece to a multiple of at most this."""


class Foreign(nn.Module):
    """Any other kind of encoder. It is served as it was traced, which is slower."""

    def __init__(self, network: transformers.PreTrainedModel, scale: Tensor) -> None:
        super().__init__()
        network.set_input_embeddings(nn.Embedding(1, len(scale)))
        self.network, self.scale = network, nn.Buffer(scale)

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        states: Tensor = self.network(inputs_embeds=tokens.float() * self.scale, attention_mask=mask).last_hidden_state
        return states


def adopt(network: transformers.PreTrainedModel, scale: Tensor, piece_tokens: int) -> Transformer | Foreign:
    """Without its embedding table: it reads rows of the bundle's, whose steps are worth `scale`."""
    config = network.config
    if config.model_type not in _LIKE_BERT or config.hidden_act != "gelu":
        return Foreign(network, scale)
    shape = EncoderShape(
        layers=config.num_hidden_layers,
        width=config.hidden_size,
        heads=config.num_attention_heads,
        head_width=config.hidden_size // config.num_attention_heads,
        inner_width=config.intermediate_size,
        embedding_width=len(scale),
        positions=-(-piece_tokens // _POSITION_STEP) * _POSITION_STEP,
        epsilon=config.layer_norm_eps,
    )
    theirs = network.state_dict()
    first = getattr(network.embeddings, "padding_idx", -1) + 1  # RoBERTa counts on from its padding token's id.
    positions = theirs["embeddings.position_embeddings.weight"][first:]
    positions = positions[torch.arange(shape.positions).clamp(max=len(positions) - 1)]
    weights = {"scale": scale, "positions": positions + theirs["embeddings.token_type_embeddings.weight"][0]}
    modules = {"norm": "embeddings.LayerNorm"} | ({"widen": "embeddings_project"} if len(scale) != shape.width else {})
    for layer in range(shape.layers):
        modules |= {f"layers.{layer}.{ours}": f"encoder.layer.{layer}.{name}" for ours, name in _THEIR_NAMES.items()}
    weights |= {f"{a}.{part}": theirs[f"{b}.{part}"] for a, b in modules.items() for part in ("weight", "bias")}
    adopted = Transformer(shape)
    adopted.load_state_dict(weights)
    return adopted
