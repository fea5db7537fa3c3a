"""The trainer, on a tiny encoder with random weights."""

import json
from pathlib import Path

import pytest
import torch
import transformers
from tokenizers import SentencePieceUnigramTokenizer, processors

from tests.rig.command import json_lines, tonewire, write_lines
from tonewire.models.bundle import CARD, CONTENT, load_bundle
from tonewire.models.reader import Reader
from tonewire.training.backbone import load_backbone
from tonewire.training.batches import to_stretches
from tonewire.training.examples import read_dialogues, split
from tonewire.training.fit import predict
from tonewire.training.network import Network
from tonewire.training.recipe import Recipe
from tonewire.training.train import train

CONVERSATIONS = Path(__file__).parents[2] / "training" / "starter" / "conversations"
SMALL = {"tokens": 900, "words": 200, "topics": 4, "vector_size": 32, "context_size": 16, "batch_turns": 24}


@pytest.fixture(scope="module")
def encoder(tmp_path_factory, turns):
    folder = tmp_path_factory.mktemp("encoder")
    tokenizer = SentencePieceUnigramTokenizer()
    special = ["<s>", "<pad>", "</s>", "<unk>"]
    texts = [turn.text.lower() for turn in turns]
    tokenizer.train_from_iterator(texts, 1500, show_progress=False, special_tokens=special, unk_token="<unk>")
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)])
    transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer._tokenizer).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    transformers.BertModel(transformers.BertConfig(vocab_size=1500, **sizes)).save_pretrained(folder)
    return str(folder)


@pytest.fixture(scope="module")
def lessons(tmp_path_factory, traffic):
    """Real words under labels that a tiny model can learn: every third turn is marked, and called a complaint."""
    rows = [json.loads(line) for line in traffic.read_text(encoding="utf-8").splitlines()]
    for number, row in enumerate(rows):
        marked = {"text": f"{row['text']} 7 7 7", "sentiment": "Negative", "intent": ["billing", "pay"]}
        row |= {"sentiment": "neutral", "intent": []} if number % 3 else marked
    rows += [{"conversation_id": n, "role": "customer", "text": "write to hidden@example.com"} for n in range(20)]
    return write_lines(tmp_path_factory.mktemp("lessons") / "lessons.jsonl", rows)


@pytest.fixture(scope="module")
def bundle(tmp_path_factory, encoder, lessons):
    folder = tmp_path_factory.mktemp("trained")
    choices = SMALL | {"encoder": encoder, "encoder_rate": 0.003, "credit": "Our own chats."}
    (folder / "recipe.toml").write_text("".join(f"{name} = {json.dumps(value)}\n" for name, value in choices.items()))
    result = tonewire("train", lessons, "--out", folder / "bundle", "--recipe", folder / "recipe.toml")
    assert result.returncode == 0, result.stderr
    return folder / "bundle"


def test_a_trained_bundle_serves_what_its_files_taught(bundle, lessons):
    scores = json.loads(tonewire("evaluate", lessons, "--bundle", bundle).stdout)
    assert set(scores) >= {"all", "en", "ko"}
    assert scores["all"]["sentiment"]["macro_f1"] > 0.85
    assert scores["all"]["intent"]["path_right"] > 0.8
    (line,) = json_lines(tonewire("label", "--bundle", bundle, stdin='{"text": "where is my order 7 7 7"}'))
    assert (line["sentiment"], line["intent"], line["bundle"]) == (
        "negative",
        ["billing", "pay"],
        load_bundle(bundle).id,
    )


def test_a_bundle_credits_its_data_and_holds_no_personal_data_and_no_local_path(bundle):
    assert "Our own chats." in (bundle / CARD).read_text(encoding="utf-8")
    assert "hidden" not in load_bundle(bundle).description.words
    assert not any(b"site-packages" in (bundle / name).read_bytes() for name in CONTENT)


def test_korean_topic_words_are_nouns_without_their_particles(bundle):
    words = load_bundle(bundle).description.words
    assert "배송" in words
    assert not {"배송이", "배송은", "주문을"} & set(words)


def test_training_never_sees_a_later_turn(encoder, traffic):
    dialogue = max(read_dialogues([traffic]), key=len)
    recipe = Recipe(encoder=encoder, **SMALL)
    backbone = load_backbone(recipe, [example.turn.text for example in dialogue])
    words = sorted({word for example in dialogue for word in example.turn.text.lower().split()})
    network = Network(backbone, recipe, len(words), intents=2)
    (whole,) = to_stretches([dialogue], Reader(backbone.tokenizer_json, words, ["en", "ko"], 96), [()])
    torch.testing.assert_close(predict(network, [whole])[0].logits[:4], predict(network, [whole[:4]])[0].logits)


def test_an_interrupted_run_leaves_nothing_behind(encoder, lessons, tmp_path):
    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(read_dialogues([lessons]), tmp_path / "bundle", Recipe(encoder=encoder, **SMALL), interrupt)
    assert not list(tmp_path.iterdir())


def test_copies_of_a_conversation_are_never_on_both_sides_of_the_split(traffic):
    training, validation = split(read_dialogues([traffic]) * 2, share=0.2, seed=1)
    assert (len(training), len(validation)) == (160, 40)
    assert not any(dialogue in training for dialogue in validation)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([], "lessons.jsonl: no turns"),
        ([{"text": "a"}, {"text": "b", "sentiment": "grumpy"}], "lessons.jsonl, line 2: unknown sentiment 'grumpy'"),
        ([{"text": "a", "intent": [1]}], "lessons.jsonl, line 1: `intent` must be a path"),
        ([{"text": "a"}, {"text": "b"}], "two or more conversations with a `sentiment` or `intent`"),
    ],
)
def test_bad_files_stop_training_before_it_starts(tmp_path, rows, message):
    result = tonewire("train", write_lines(tmp_path / "lessons.jsonl", rows), "--out", tmp_path / "bundle")
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert message in result.stderr


def test_an_existing_folder_is_not_overwritten(bundle, lessons):
    assert "already exists" in tonewire("train", lessons, "--out", bundle).stderr


def test_the_starters_test_set_shares_no_long_turn_with_its_training_files():
    def long_turns(paths):
        return {
            e.turn.text.lower()
            for dialogue in read_dialogues(paths)
            for e in dialogue
            if e.sentiment and len(e.turn.text) > 45
        }

    assert not long_turns([CONVERSATIONS.parent / "test.jsonl"]) & long_turns(sorted(CONVERSATIONS.iterdir()))
