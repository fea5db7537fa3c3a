"""A pretrained encoder, cut down to the layers and tokens that a bundle needs."""

import json
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import torch
import transformers
from tokenizers import Tokenizer, normalizers
from torch import Tensor, nn

from tonewire.training.recipe import Recipe
from tonewire.transcripts.errors import TonewireError

_MIN_SCRIPT_SHARE = 0.002
_MIN_LETTER_COUNT = 3


class Backbone(NamedTuple):
    name: str
    kind: str
    layers: int
    width: int
    tokenizer_json: str
    embeddings: Tensor
    """int8 [tokens, embedding width]"""
    scale: Tensor
    """What a step of each column of `embeddings` is worth."""

    def network(self, layers: int) -> nn.Module:
        """Its first layers, with their pretrained weights and without the embedding table."""
        network = _load(self.name, layers)
        network.set_input_embeddings(nn.Embedding(1, len(self.scale)))
        return network


def _load(name: str, layers: int) -> transformers.PreTrainedModel:
    config = transformers.AutoConfig.from_pretrained(name)
    config.num_hidden_layers = layers
    config.attention_probs_dropout_prob = 0.0  # It rules out the fused kernel, and the other dropouts suffice.
    network: transformers.PreTrainedModel = transformers.AutoModel.from_pretrained(
        name, config=config, dtype=torch.float32
    )
    return network


def load_backbone(recipe: Recipe, texts: Sequence[str]) -> Backbone:
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        config = transformers.AutoConfig.from_pretrained(recipe.encoder)
        table = _load(recipe.encoder, layers=1).get_input_embeddings().get_parameter("weight").detach()
        tokenizer = transformers.AutoTokenizer.from_pretrained(recipe.encoder).backend_tokenizer
    except (OSError, ValueError) as error:
        cause = str(error).partition("\n")[0]
        raise TonewireError(f"cannot load the encoder {recipe.encoder!r}: {cause}") from None
    tokenizer.no_padding()
    tokenizer.no_truncation()
    # Capitals break words into rare pieces, and say more about a customer's keyboard than about their mood.
    tokenizer.normalizer = normalizers.Sequence([*filter(None, [tokenizer.normalizer]), normalizers.Lowercase()])
    tokenizer_json, kept = _prune(tokenizer, texts, recipe.tokens)
    scale = table[kept].abs().amax(dim=0).clamp(min=1e-8) / 127
    embeddings = (table[kept] / scale).round().to(torch.int8)
    sizes = config.num_hidden_layers, config.hidden_size
    return Backbone(recipe.encoder, config.model_type, *sizes, tokenizer_json, embeddings, scale)


def _prune(tokenizer: Tokenizer, texts: Sequence[str], budget: int) -> tuple[str, list[int]]:
    """The tokenizer with fewer pieces, and the old id of each.

    Only a unigram model can lose any piece and still spell every word; the other kinds are kept whole.
    """
    spec = json.loads(tokenizer.to_str())
    if spec["model"]["type"] != "Unigram":
        return tokenizer.to_str(), list(range(tokenizer.get_vocab_size()))
    vocabulary = spec["model"]["vocab"]
    used = {token for encoding in tokenizer.encode_batch_fast(list(texts)) for token in encoding.ids}
    letters = Counter(letter for text in texts for letter in text.lower() if letter.isalpha())
    shares: Counter[str] = Counter()
    for letter, count in letters.items():
        shares[_script(letter)] += count
    scripts = {script for script, count in shares.items() if count >= _MIN_SCRIPT_SHARE * letters.total()}

    def rank(token: int) -> int | None:
        """Lower goes first. Within a rank, the pretrained model's commoner pieces have the lower ids."""
        piece = vocabulary[token][0].lstrip("▁")
        spelling = [letter for letter in piece if letter.isalpha()]
        if piece != piece.lower():
            return None
        if any(_script(letter) not in scripts for letter in spelling):
            return None  # Text in other scripts must come out unknown, which is how it gets to be unscored.
        if token in used or len(piece) <= 1:
            return 0
        if any(letters[letter] < _MIN_LETTER_COUNT for letter in spelling):
            return None
        # Latin pieces serve dozens of languages and would crowd out the few thousand that another script has.
        return 2 if piece.isascii() or any(_script(letter) == "LATIN" for letter in spelling) else 1

    # The special tokens that frame a turn come first, and must keep their ids.
    framing = max(spec["model"]["unk_id"], *tokenizer.encode("").ids) + 1
    ranked = sorted((place, token) for token in range(framing, len(vocabulary)) if (place := rank(token)) is not None)
    chosen = [token for count, (place, token) in enumerate(ranked, framing) if place == 0 or count < budget]
    kept = [*range(framing), *sorted(chosen)]
    spec["model"]["vocab"] = [[vocabulary[token][0], round(vocabulary[token][1], 4)] for token in kept]
    spec["added_tokens"] = [token for token in spec["added_tokens"] if token["id"] < framing]
    return json.dumps(spec, ensure_ascii=False, separators=(",", ":")), kept


def _script(letter: str) -> str:
    return unicodedata.name(letter, "").partition(" ")[0]
