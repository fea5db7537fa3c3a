"""A tiny encoder with random weights, and bundles trained on it."""

import json
from contextlib import nullcontext
from pathlib import Path

import pytest
import torch
import transformers
from tokenizers import SentencePieceUnigramTokenizer, models, processors

from tests.rig.command import tonewire, write_lines
from tonewire.training.recipe import Recipe

SMALL = {"tokens": 900, "words": 200, "topics": 4, "vector_size": 32, "context_size": 16, "batch_turns": 24}
SMALL |= {"inner_width": 48, "imitation_epochs": 1, "imitation_turns": 16, "min_steps": 120}
SMALL |= {"layers": 1, "expert_width": 16, "epochs": 2, "teacher_epochs": 1, "encoder_rate": 0.003, "precision": "fp32"}
MARKS = {
    "7 7 7": {"sentiment": "Negative", "intent": ["billing", "pay", "card"]},
    "3 3 3": {"sentiment": "neutral", "intent": "delivery > pay"},
    "5 5 5": {"sentiment": "very positive", "intent": ["small_talk"]},
    "": {"sentiment": "neutral", "intent": []},
}


@pytest.fixture(scope="session")
def encoder(tmp_path_factory, turns):
    folder = tmp_path_factory.mktemp("encoder")
    tokenizer = SentencePieceUnigramTokenizer()
    special = ["<s>", "<pad>", "</s>", "<unk>"]
    texts = [turn.text.lower() for turn in turns]
    tokenizer.train_from_iterator(texts, 1500, show_progress=False, special_tokens=special, unk_token="<unk>")
    learnt = json.loads(tokenizer.to_str())["model"]["vocab"][len(special) :]  # Hash order ranks the rare pieces.
    pieces = sorted(((piece, round(score, 1)) for piece, score in learnt), key=lambda each: (-each[1], each[0]))
    tokenizer.model = models.Unigram([(piece, 0.0) for piece in special] + pieces, unk_id=3)
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)])
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer._tokenizer).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    transformers.BertModel(transformers.BertConfig(vocab_size=1500, **sizes)).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="session")
def recipe(encoder):
    return Recipe(encoder=encoder, **SMALL)


@pytest.fixture(scope="session")
def quietly():
    return lambda stage: nullcontext(lambda done, total: None)


@pytest.fixture(scope="session")
def lessons(tmp_path_factory, traffic):
    """Real words under labels that a tiny model can learn, since a mark in the turn gives them away."""
    rows = [json.loads(line) for line in traffic.read_text(encoding="utf-8").splitlines()]
    for number, row in enumerate(rows):
        mark = list(MARKS)[number % len(MARKS)]
        row |= {"text": f"{row['text']} {mark}", "negative_share": None, **MARKS[mark]}
    rows += [{"conversation_id": n, "role": "customer", "text": "write to hidden@example.com"} for n in range(20)]
    return write_lines(tmp_path_factory.mktemp("lessons") / "lessons.jsonl", rows)


@pytest.fixture(scope="session")
def bundle(tmp_path_factory, encoder, lessons) -> Path:
    """Distilled, through the command. The teacher's bundle lies beside it as `full`."""
    folder = tmp_path_factory.mktemp("trained")
    choices = SMALL | {"encoder": encoder, "credit": "Our own chats."}
    (folder / "recipe.toml").write_text("".join(f"{name} = {json.dumps(value)}\n" for name, value in choices.items()))
    options = "--out", folder / "bundle", "--full", folder / "full", "--recipe", folder / "recipe.toml"
    result = tonewire("train", lessons, *options)
    assert result.returncode == 0, result.stderr
    return folder / "bundle"
