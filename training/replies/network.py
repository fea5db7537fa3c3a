"""A Hugging Face encoder as a reader that can be trained, and its export."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import torch
import transformers
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from tonewire.models.bundle import TOKENIZER
from tonewire.models.networks.generator import Widths
from tonewire.models.networks.reading import Spans
from tonewire.models.replies.framing import BESIDE_THE_WINDOW, PADDING, Framer, Window, embedded
from tonewire.models.replies.stored import SPANS
from tonewire.training.backbone import load_network, open_encoder, rounded_table
from tonewire.training.encoding import watching
from tonewire.training.export import encoder_files
from tonewire.training.pretrained import adopt
from tonewire.training.replies.recipe import ReaderRecipe
from tonewire.training.tracing import MASK, Feed, serialise, trace
from tonewire.transcripts.errors import TonewireError

_SAMPLES = {"en": "Could you tell me when my order arrives?", "ko": "주문한 상품이 언제 도착하는지 알려주세요"}
_WHOLE_PASSAGE = 320
_TUNED_LAYERS = 3
_TUNING_RATE = 3e-5
_RATE_AT_UNIT_WIDTH = 0.05
_MARK_RATE = 2e-3


class ReaderNetwork(nn.Module):
    """An encoder that already answers questions has its top layers tuned gently. Any other learns in all of them."""

    def __init__(self, recipe: ReaderRecipe) -> None:
        super().__init__()
        self._tokenizer, config, table = open_encoder(recipe.encoder)
        self.framer, self.width = Framer(self._tokenizer.to_str()), config.hidden_size
        self.answers = answers = any(name.endswith("QuestionAnswering") for name in config.architectures or [])
        # One that has only met crops goes astray in anything longer.
        self.window_tokens = recipe.window_tokens or (_WHOLE_PASSAGE if answers else recipe.crop_tokens)
        longest = max(self.window_tokens, recipe.crop_tokens * 3 // 2) + BESIDE_THE_WINDOW
        if 0 < (most := getattr(config, "max_position_embeddings", 0)) < longest:
            raise TonewireError(f"{recipe.encoder} reads at most {most} tokens at once; lower `window_tokens`")
        self.spans = Spans(self.width)
        if answers:
            whole = transformers.AutoModelForQuestionAnswering.from_pretrained(recipe.encoder, dtype=torch.float32)
            network = whole.base_model
            if hasattr(whole, "qa_outputs"):
                self.spans.edges.load_state_dict(whole.qa_outputs.state_dict())
        else:
            network = load_network(recipe.encoder, config.num_hidden_layers)
        rounded, scale = rounded_table(table)
        self.table = nn.Buffer(rounded, persistent=False)
        self.scale = nn.Buffer(scale, persistent=False)
        self.marks = nn.Parameter(self._first_marks(network, table.shape[1]))
        self.encoder = adopt(network, scale, longest)
        self.rate = recipe.encoder_rate or (_TUNING_RATE if answers else _RATE_AT_UNIT_WIDTH / self.width)
        self._freeze_below(recipe.trained_layers or (_TUNED_LAYERS if answers else config.num_hidden_layers))
        self._edge_rate = self.rate if answers else recipe.head_rate
        self._pretrained = {
            n: each.detach().clone() for n, each in self.named_parameters() if answers and each.requires_grad
        }

    def widths(self) -> Widths:
        return Widths(self.width, self.table.shape[1])

    def spells(self, language: str) -> bool:
        """Whether its vocabulary has that language's words, and not just its bytes or letters."""
        ids = self.framer.tokens(sample := _SAMPLES[language]).ids
        unknown = self.framer.tokens("\U00013080").ids
        return len(ids) < len(sample) and not set(ids) & set(unknown[-1:])

    def forward(self, windows: Sequence[Window]) -> tuple[Tensor, Tensor]:
        """Each token's state and part."""
        ids, marks, parts = (
            pad_sequence([torch.from_numpy(row) for row in rows], batch_first=True).to(self.table.device)
            for rows in zip(*((window.ids, window.marks, window.parts) for window in windows), strict=True)
        )
        tokens = (self.table[ids] + nn.functional.embedding(marks, self.marks / self.scale)).clamp(-127, 127)
        return self.encoder(tokens, (parts != PADDING).long()), parts

    def rates(self, head_rate: float) -> list[dict[str, object]]:
        heads = [*self.spans.attend.parameters(), *self.spans.small_talk.parameters()]
        return [
            {"params": list(self.encoder.parameters()), "lr": self.rate},
            {"params": list(self.spans.edges.parameters()), "lr": self._edge_rate},
            {"params": [self.marks], "lr": _MARK_RATE},
            {"params": heads, "lr": head_rate},
        ]

    @torch.no_grad()
    def keep(self, share: float) -> None:
        """Only a share of what tuning changed. That beats both all and none of it (WiSE-FT: Wortsman et al., 2022)."""
        for name, before in self._pretrained.items():
            self.get_parameter(name).lerp_(before, 1 - share)

    @torch.no_grad()
    def lean(self, logits: float) -> None:
        """Towards small talk, which is far more varied than any examples of it."""
        self.spans.get_parameter("small_talk.2.bias").add_(logits)

    @torch.no_grad()
    def export(self, samples: Sequence[Window]) -> dict[str, bytes]:
        """By file name. `samples` show the quantiser what range the activations have."""
        marks = (self.marks / self.scale).round().clamp(-127, 127).to(torch.int8)
        table = torch.cat([self.table, marks])
        feeds: Iterable[Feed] = (
            {"tokens": embedded(table.numpy(), each)[None], "mask": np.ones_like(each.ids)[None]} for each in samples
        )
        files = encoder_files(self.encoder, table, lambda: self._linear_inputs(samples), feeds)
        example = {"states": torch.zeros(*MASK.shape, self.width), "mask": MASK, "parts": MASK.clone()}
        spans = serialise(trace(self.spans, example, ["edges", "small_talk"], keep_names=False))
        return files | {TOKENIZER: self._tokenizer.to_str().encode(), SPANS: spans}

    def _first_marks(self, network: transformers.PreTrainedModel, width: int) -> Tensor:
        """BERT tells its second segment by an embedding of its own, which the marks take over."""
        types: Tensor = network.state_dict().get("embeddings.token_type_embeddings.weight", torch.zeros(1, width))
        second: int = min(max(self._tokenizer.encode("a", "b").type_ids), len(types) - 1)
        return (types[[0, second, 0, second]] - types[0]).clone()

    def _freeze_below(self, trained: int) -> None:
        numbered = {name: re.search(r"\.(\d+)\.", name) for name, _ in self.encoder.named_parameters()}
        depths = {name: int(number[1]) if number else 0 for name, number in numbered.items()}
        lowest = max(depths.values()) + 1 - trained
        for name, weights in self.encoder.named_parameters():
            weights.requires_grad_(depths[name] >= lowest)
        self.marks.requires_grad_(lowest <= 0)

    def _linear_inputs(self, samples: Sequence[Window]) -> dict[str, Tensor]:
        with watching(self.encoder, lambda given: given[0]) as found:
            for window in samples:
                self.eval()([window])
        return {name: torch.cat(given) for name, given in found.items()}
