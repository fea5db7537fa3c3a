import copy
import math
from contextlib import nullcontext

import numpy as np
import pytest
import torch
import transformers
from msgspec.structs import replace

from tonewire.models import Labeller
from tonewire.models import bundle as layout
from tonewire.models.bundle import FaqTask, IntentTask, load_bundle
from tonewire.models.engines.cpu import CpuEngine
from tonewire.models.engines.cuda import CudaEngine
from tonewire.models.engines.graph import CPU
from tonewire.models.engines.pytorch import TorchEngine
from tonewire.models.networks.faq import Faq
from tonewire.models.networks.intents import SCALE, Intents
from tonewire.models.reader import Reader
from tonewire.models.runtime import Runtime
from tonewire.training import fit, pruning
from tonewire.training.backbone import load_backbones
from tonewire.training.batches import to_stretches
from tonewire.training.encoding import Frozen, Learning, linear_inputs
from tonewire.training.examples import read_dialogues
from tonewire.training.export import export_encoder, export_head
from tonewire.training.imitation import Imitation
from tonewire.training.losses import CurricularFace
from tonewire.training.network import Network, Sentiment
from tonewire.training.workspace import Workspace
from tonewire.transcripts import TonewireError

PATHS = [(), ("a",), ("a", "x"), ("a", "y", "deep"), ("b", "x")]


@pytest.fixture(scope="module")
def backbone(recipe, turns):
    return load_backbones([recipe.encoder], [turn.text for turn in turns], recipe)[0]


@pytest.fixture(scope="module")
def reader(backbone):
    return Reader(backbone.tokenizer_json, [], ["en", "ko"], 96)


def first_pieces(reader, turns):
    readings = list(filter(None, map(reader.read, turns)))
    return [reading.pieces[0] for reading in readings], np.array([reading.side for reading in readings])


def assert_engines_agree(bundle, pieces, sides):
    engines = CpuEngine(bundle.content, 1), CudaEngine(bundle.content, CPU), TorchEngine(bundle, only_cuda=False)
    for engine in engines:
        engine.fills_runs = False
    expected, *others = (Runtime(bundle, engine).encode(pieces, sides) for engine in engines)
    for found in others:
        for ours, theirs in zip(found, expected, strict=True):
            assert np.linalg.norm(ours - theirs) <= 0.05 * np.linalg.norm(theirs)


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
        ("roberta", {"pad_token_id": 0}),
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


def test_an_encoder_that_cannot_serve_the_recipe_is_refused_with_the_cause(recipe, tmp_path):
    sizes = {"hidden_size": 8, "num_attention_heads": 1, "num_hidden_layers": 1, "max_position_embeddings": 64}
    transformers.BertModel(transformers.BertConfig(vocab_size=400, **sizes)).save_pretrained(tmp_path)
    transformers.AutoTokenizer.from_pretrained(recipe.encoder).save_pretrained(tmp_path)
    with pytest.raises(TonewireError, match="at most 64 tokens"):
        load_backbones([str(tmp_path)], ["hello"], recipe)
    transformers.BertTokenizer().save_pretrained(tmp_path)
    with pytest.raises(TonewireError, match="different vocabularies"):
        load_backbones([recipe.encoder, str(tmp_path)], ["hello"], recipe)
    transformers.ByT5Tokenizer().save_pretrained(tmp_path)
    with pytest.raises(TonewireError, match="Python code"):
        load_backbones([str(tmp_path)], ["hello"], recipe)


def test_pruning_with_refit_stays_nearer_to_the_whole_encoder_than_dropping_the_same_units(
    backbone, reader, recipe, turns, monkeypatch
):
    pieces, _ = first_pieces(reader, turns)
    seen, unseen, whole = pieces[::2], pieces[1::2], Learning(backbone, 2, ()).eval()

    def error():
        pruning.prune(pruned := copy.deepcopy(whole), seen, replace(recipe, heads=1, inner_width=32))
        assert (pruned.encoder.shape.heads, pruned.encoder.shape.inner_width) == (1, 32)
        return (pruned.eval()(unseen) - whole(unseen)).norm().item()

    refitted = error()
    monkeypatch.setattr(pruning, "_refit", lambda linear, given, kept: (linear.weight[:, kept], linear.bias))
    assert refitted < 0.7 * error()


def test_long_pieces_make_the_sample_of_activations_no_larger(backbone):
    encoding = Learning(backbone._replace(piece_tokens=512), 1, ())
    usual, long = (linear_inputs(encoding, [[5] * length] * 256, 64)["layers.0.down"] for length in (32, 512))
    assert usual.shape == long.shape


def test_imitation_ends_alike_wherever_it_was_interrupted(backbone, reader, recipe, traffic, tmp_path, monkeypatch):
    recipe = replace(recipe, min_steps=6)
    monkeypatch.setattr(fit, "_SAVE_SECONDS", -1)
    lessons = to_stretches(read_dialogues([traffic])[:2], reader)
    networks = [Network(Learning(backbone, layers, ()), None, Intents(PATHS, 32, 0, 0.1)) for layers in (1, 2)]

    def learn(stage, stop=None):
        def listen(done, total):
            if done == stop:
                raise KeyboardInterrupt

        run = fit.Run(recipe, torch.device("cpu"), Workspace(tmp_path), lambda _: nullcontext(listen))
        fit.fit(stage, course := Imitation(*copy.deepcopy(networks), lessons, reader, run), 1, run)
        return course.state_dict()

    with pytest.raises(KeyboardInterrupt):
        learn("resumed", stop=3)
    torch.testing.assert_close(learn("resumed"), learn("unbroken"), atol=0, rtol=0)


def test_every_engine_serves_a_trained_bundle_with_experts(bundle, turns):
    on_cpu, with_torch = (Labeller(bundle, device=device) for device in ("cpu", "torch"))
    assert_engines_agree(load_bundle(bundle), *first_pieces(on_cpu.reader, turns[:60]))
    pairs = zip(on_cpu.stream(turns[:100]), with_torch.stream(turns[:100]), strict=True)
    assert np.mean([(a.label.sentiment, a.label.intent) == (b.label.sentiment, b.label.intent) for a, b in pairs]) > 0.9


def test_every_engine_serves_a_faq_and_intents_that_read_tokens_without_sentiment(labeller, turns):
    torch.manual_seed(0)
    starter, vectors = load_bundle(), (layout.CUSTOMER_VECTOR, layout.AGENT_VECTOR)
    served, content = Frozen(starter.content), {n: data for n, data in starter.content.items() if n not in vectors}
    faq, intents = Faq(2, 2 * served.width, 0), Intents(PATHS, served.width, 0, 0, served.width)
    torch.nn.init.normal_(faq.centres)
    content[layout.FAQ] = export_head(faq, served, ["faq"], reads_tokens=True)
    content[layout.INTENT] = export_head(intents, served, ["intent", "intent_features"], reads_tokens=True)
    tasks = {"sentiment": None, "intent": IntentTask(PATHS, 0.5), "faq": FaqTask({"a": "A", "b": "B"}, 0.5)}
    bundle = replace(starter, content=content, description=replace(starter.description, **tasks))
    assert_engines_agree(bundle, *first_pieces(labeller.reader, turns[:10]))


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
