"""A pretrained encoder, cut down to the layers and tokens that a bundle needs."""

import json
import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import torch
import transformers
from tokenizers import Tokenizer, normalizers
from torch import Tensor

from tonewire.models.networks.transformer import Transformer
from tonewire.training.pretrained import Foreign, adopt
from tonewire.training.recipe import Recipe
from tonewire.transcripts.errors import TonewireError

_MIN_SCRIPT_SHARE = 0.002
_MIN_LETTER_COUNT = 3


class Backbone(NamedTuple):
    name: str
    layers: int
    width: int
    tokenizer_json: str
    embeddings: Tensor
    """int8 [tokens, embedding width]"""
    scale: Tensor
    """What a step of each column of `embeddings` is worth."""
    piece_tokens: int

    def encoder(self, layers: int) -> Transformer | Foreign:
        """Its first layers, with their pretrained weights."""
        return adopt(load_network(self.name, layers), self.scale, self.piece_tokens)


def load_network(name: str, layers: int) -> transformers.PreTrainedModel:
    config = transformers.AutoConfig.from_pretrained(name)
    config.num_hidden_layers = layers
    config.attention_probs_dropout_prob = 0.0  # It rules out the fused kernel, and the other dropouts suffice.
    network: transformers.PreTrainedModel = transformers.AutoModel.from_pretrained(
        name, config=config, dtype=torch.float32
    )
    return network


def load_backbones(names: Sequence[str], texts: Sequence[str], recipe: Recipe) -> list[Backbone]:
    """They must share a vocabulary, since all of them read the first one's tokens."""
    (tokenizer, *others), configs, tables = zip(*map(open_encoder, names), strict=True)
    if any(other.get_vocab() != tokenizer.get_vocab() for other in others):
        raise TonewireError(f"{' and '.join(names)} have different vocabularies; choose a teacher of the same family")
    # Capitals break words into rare pieces, and say more about a customer's keyboard than about their mood.
    tokenizer.normalizer = normalizers.Sequence([*filter(None, [tokenizer.normalizer]), normalizers.Lowercase()])
    tokenizer_json, kept = _prune(tokenizer, texts, recipe.tokens)
    backbones = []
    for name, config, table in zip(names, configs, tables, strict=True):
        if 0 < (most := getattr(config, "max_position_embeddings", 0)) < recipe.piece_tokens:
            raise TonewireError(f"{name} reads at most {most} tokens at once; lower `piece_tokens`")
        embeddings, scale = rounded_table(table[kept])
        sizes = config.num_hidden_layers, config.hidden_size
        backbones.append(Backbone(name, *sizes, tokenizer_json, embeddings, scale, recipe.piece_tokens))
    return backbones


def rounded_table(table: Tensor) -> tuple[Tensor, Tensor]:
    """In int8, and what a step of each column is worth."""
    scale = table.abs().amax(dim=0).clamp(min=1e-8) / 127
    return (table / scale).round().to(torch.int8), scale


def open_encoder(name: str) -> tuple[Tokenizer, transformers.PreTrainedConfig, Tensor]:
    """Its tokenizer, configuration and embedding table."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        config = transformers.AutoConfig.from_pretrained(name)
        table = load_network(name, layers=1).get_input_embeddings().get_parameter("weight").detach()
        tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    except (ImportError, OSError, ValueError) as error:
        cause = str(error).strip().partition("\n")[0]
        raise TonewireError(f"cannot load the encoder {name!r}: {cause}") from None
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise TonewireError(f"the tokenizer of {name!r} is Python code, which no bundle holds; choose another encoder")
    tokenizer.backend_tokenizer.no_padding()
    tokenizer.backend_tokenizer.no_truncation()
    return tokenizer.backend_tokenizer, config, table


def _prune(tokenizer: Tokenizer, texts: Sequence[str], budget: int) -> tuple[str, list[int]]:
    """The tokenizer with fewer pieces, and the old id of each.

    Only a unigram model can lose any piece and still spell every word; the other kinds are kept whole.
    """
    spec = json.loads(tokenizer.to_str())
    if spec["model"]["type"] != "Unigram":
        return tokenizer.to_str(), list(range(tokenizer.get_vocab_size()))
    vocabulary = spec["model"]["vocab"]
    used = {token for encoding in tokenizer.encode_batch_fast(list(texts)) for token in encoding.ids}
    letters = Counter({letter: n for letter, n in Counter("".join(texts).lower()).items() if letter.isalpha()})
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
