import math

import pytest
import torch
import transformers

from tonewire.models.networks.intents import SCALE, Intents
from tonewire.models.reader import Reader
from tonewire.training.backbone import load_backbones
from tonewire.training.batches import to_stretches
from tonewire.training.encoding import Frozen, Learning
from tonewire.training.examples import read_dialogues
from tonewire.training.export import export_encoder
from tonewire.training.losses import CurricularFace
from tonewire.training.network import Network, Sentiment

PATHS = [(), ("a",), ("a", "x"), ("a", "y", "deep"), ("b", "x")]


def test_training_never_sees_a_later_turn(recipe, traffic):
    dialogue = max(read_dialogues([traffic]), key=len)
    (backbone,) = load_backbones([recipe.encoder], [example.turn.text for example in dialogue], recipe)
    words = sorted({word for example in dialogue for word in example.turn.text.lower().split()})
    encoding = Learning(backbone, 1, ())
    network = Network(encoding, Sentiment(recipe.sentiment_shape(), encoding, len(words), 0.1), None)
    (whole,) = to_stretches([dialogue], Reader(backbone.tokenizer_json, words, ["en", "ko"], 96))
    early = network.predict_all([whole[:5]]).sentiments
    assert len(early) > 1
    torch.testing.assert_close(network.predict_all([whole]).sentiments[: len(early)], early)


@pytest.mark.parametrize(
    ("kind", "sizes"),
    [
        ("bert", {}),
        ("xlm-roberta", {}),
        ("electra", {"embedding_size": 16}),
        ("distilbert", {"hidden_dim": 64}),
    ],
)
def test_each_kind_of_encoder_reads_packed_turns_as_transformers_reads_them_alone(recipe, tmp_path, kind, sizes):
    transformers.AutoTokenizer.from_pretrained(recipe.encoder).save_pretrained(tmp_path)
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64} | sizes
    theirs = transformers.AutoModel.from_config(transformers.AutoConfig.for_model(kind, vocab_size=1500, **sizes))
    theirs.eval().save_pretrained(tmp_path)
    (backbone,) = load_backbones([str(tmp_path)], ["where is my order"], recipe)
    encoding = Learning(backbone, 2, ()).eval()
    pieces = [[0, 9, 2], [0, 7, 8, 9, 10, 2], [0, 5, 5, 2]]
    embedded = (backbone.embeddings[torch.tensor([piece])] * backbone.scale for piece in pieces)
    alone = torch.cat([theirs(inputs_embeds=tokens).last_hidden_state[0] for tokens in embedded])
    torch.testing.assert_close(encoding(pieces), alone, atol=1e-4, rtol=0)
    torch.testing.assert_close(Frozen(export_encoder(encoding, pieces))(pieces), alone, atol=0.1, rtol=0)


def test_every_expert_and_gate_learns_and_padding_changes_nothing():
    network = Intents(PATHS, encoder_width=24, expert_width=16, dropout=0)
    states, mask = torch.randn(2, 6, 24), torch.tensor([[1] * 6, [1, 1, 1, 0, 0, 0]])
    logits, _ = network(states, mask)
    assert [len(level.centres) for level in network.levels] == [3, 5, 5]
    torch.testing.assert_close(logits[1:], network(states[1:, :3], mask[1:, :3])[0], atol=1e-4, rtol=0)
    logits[:, 3].sum().backward()
    assert all(parameter.grad.any() for parameter in network.parameters())


def test_curricular_face_adds_a_margin_and_rescales_only_hard_negatives():
    face = CurricularFace(margin=0.5)
    face.t.fill_(0.8)
    true = math.cos(math.acos(0.8) + 0.5)
    expected = -(SCALE * torch.tensor([true, 0.6 * (0.8 + 0.6), 0.1])).log_softmax(0)[0]
    torch.testing.assert_close(face(torch.tensor([[0.8, 0.6, 0.1]]), torch.tensor([0])), expected)
