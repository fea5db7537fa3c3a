import gzip
import json
import random
import unicodedata

import pytest
import torch
import transformers
from tokenizers import Tokenizer

from tests.rig.command import json_lines, tonewire, write_lines
from tests.rig.reader import ANSWERS, DOCUMENTS, SMALL_TALK, UNANSWERED, train, write_encoder, write_lessons
from tonewire.models.knowledge.passage import Passage
from tonewire.models.replies.framing import PASSAGE, SPAN_TOKENS
from tonewire.models.replies.reader import Reader
from tonewire.models.replies.reading import SpanReader
from tonewire.models.replies.stored import load_reader
from tonewire.training.replies.builtin import LANGUAGES, written_utterances
from tonewire.training.replies.examples import read_utterances
from tonewire.training.replies.lessons import Planner
from tonewire.training.replies.material import gather
from tonewire.training.replies.network import ReaderNetwork
from tonewire.training.replies.reader_course import reading_losses
from tonewire.training.replies.recipe import ReaderRecipe
from tonewire.training.replies.train import train_reader
from tonewire.transcripts.errors import TonewireError


def test_each_customer_turn_gets_one_of_the_four_outcomes(reader, knowledge, tmp_path):
    (knowledge / "faq.csv").write_text("question,answer\nWhere is your office?,At 1 Example Road.\n")
    (knowledge / "broken.txt").write_bytes(b"\xff\xfe\xfa")
    texts = [*ANSWERS, *UNANSWERED, *SMALL_TALK, "where is your office", "write to hidden@example.com"]
    rows = [{"conversation_id": "c", "role": role, "text": text} for text in texts for role in ("customer", "agent")]
    options = "--knowledge", knowledge, "--data-dir", reader.parents[1]

    result = tonewire("suggest", write_lines(tmp_path / "chat.jsonl", rows), *options)

    assert "broken.txt" in result.stderr
    drafts = {line["text"]: line for line in json_lines(result)}
    assert list(drafts) == [*texts[:-1], "write to [EMAIL]"]
    for question, (file, words) in ANSWERS.items():
        assert (drafts[question]["kind"], drafts[question]["span"]) == ("answer", words)
        assert drafts[question]["source"] == {"file": file, "faq": None} | dict(
            zip(("heading", "passage"), DOCUMENTS[file], strict=True)
        )
    assert [drafts[question]["reply"] for question in ANSWERS] == [
        "That would be within 30 days.",
        "That would be $4.99.",
        "Thanks for asking. It is shut on Sundays.",
        "That would be at five.",
        "문의하신 내용은 3,000원입니다.",
    ]
    assert {(drafts[text]["kind"], drafts[text]["reply"]) for text in UNANSWERED} == {("unanswered", None)}
    assert [(drafts[text]["kind"], drafts[text]["reply"]) for text in SMALL_TALK] == [
        ("small_talk", reply) for reply in SMALL_TALK.values()
    ]
    assert (drafts["where is your office"]["kind"], drafts["where is your office"]["reply"]) == (
        "faq",
        "At 1 Example Road.",
    )


def test_evaluate_scores_a_reader_by_language(reader, tmp_path):
    result = tonewire("evaluate", *write_lessons(tmp_path), "--reader", reader)

    scores = json.loads(result.stdout)
    assert list(scores) == ["all", "en", "ko"]
    right = dict.fromkeys(("exact", "f1", "f1_without_small_talk", "no_answer", "small_talk_recall", "reply_right"), 1)
    assert scores["all"] == right | {"utterances": 36, "taken_for_small_talk": 0}


def test_an_encoder_that_already_answers_keeps_its_skill_and_leaves_small_talk_to_another(tmp_path):
    encoder = write_encoder(tmp_path / "answers", head="ForQuestionAnswering")
    choices = {"chat_encoder": write_encoder(tmp_path / "chats"), "tuning_kept": 0, "min_steps": 30}

    result = train(tmp_path, "--encoder", encoder, "--out", tmp_path / "out", **choices)

    assert result.returncode == 0, result.stderr
    reader, passage = Reader(load_reader(tmp_path / "out"), 1), Passage("a.md", "", DOCUMENTS["hours.md"][1])
    assert [reader.spans.hear(text).is_small_talk() for text in (*SMALL_TALK, *ANSWERS)] == [True] * 3 + [False] * 5
    pair = Tokenizer.from_file(f"{encoder}/tokenizer.json").encode("When?", passage.text)
    stock = transformers.AutoModelForQuestionAnswering.from_pretrained(encoder)
    found = stock(torch.tensor([pair.ids]), token_type_ids=torch.tensor([pair.type_ids]))
    starts, ends = ((edge[0] - edge[0, 0])[pair.type_ids.index(1) : -1] for edge in found.to_tuple())
    assert reader.spans.read("When?", passage, None).score == pytest.approx(best_score(starts, ends), abs=0.02)


def best_score(starts, ends):
    return (starts + ends.flip(0).cummax(0).values.flip(0)).max().item()


def test_the_three_losses_are_the_papers():
    torch.manual_seed(0)
    edges, option = torch.randn(3, 50, 2), torch.randn(3)
    edges[:, 0] = 0
    spans, chats = torch.tensor([[4, 9], [0, 0], [0, 0]]), torch.tensor([False, False, True])

    joint, alone, sigmoid = reading_losses(edges, option, spans, chats)

    every = [(0, 0), *((i, j) for i in range(1, 50) for j in range(i, min(50, i + SPAN_TOKENS)))]
    logits = torch.stack([*(edges[:, i, 0] + edges[:, j, 1] for i, j in every), option], 1).log_softmax(1)
    assert torch.allclose(joint, -logits[[0, 1, 2], [every.index((4, 9)), 0, -1]], atol=1e-4)
    by_edge = edges.log_softmax(1)
    assert torch.allclose(alone[0], -(by_edge[0, 4, 0] + by_edge[0, 9, 1]) / 2) and alone[2] == 0
    assert torch.allclose(sigmoid, -torch.where(chats, option.sigmoid(), 1 - option.sigmoid()).log(), atol=1e-5)


def test_an_encoder_that_is_not_berts_kind_is_served_as_torch_runs_it(tmp_path):
    encoder = write_encoder(tmp_path, "DistilBert", dim=32, n_layers=1, n_heads=2, hidden_dim=32)
    network = ReaderNetwork(ReaderRecipe(encoder)).eval()
    framer = network.framer
    windows = [
        framer.window(framer.utterance(question), framer.heading(heading), framer.tokens(text))
        for question, (heading, text) in zip(ANSWERS, DOCUMENTS.values(), strict=False)
    ]

    served = SpanReader(network.export(windows), 48, threads=1)

    states, parts = network(windows)
    edges, small_talk = network.spans(states, (parts > 0).long(), parts)
    for row, finding in enumerate(served.look(window, None) for window in windows):
        starts, ends = edges[row, parts[row] == PASSAGE].T
        assert finding.score == pytest.approx(best_score(starts, ends), abs=0.05)
        assert finding.small_talk == pytest.approx(small_talk[row].item(), abs=0.05)


def test_a_cropped_lesson_holds_its_answer_and_one_gone_astray_does_not(tmp_path):
    framer = ReaderNetwork(ReaderRecipe(write_encoder(tmp_path))).framer
    questions = [each for each in written_utterances("en") if each.answers][:200]
    planner, chance = Planner(framer, questions, crop_tokens=32), random.Random(0)

    plans = [planner.plan(question, chance) for question in questions]

    assert sum(len(plan) > 1 for plan in plans) > 20
    for own, *astray in plans:
        answer = own.passage.text[slice(*own.utterance.answers[0])]
        taught = planner.window(own).passage.cut(own.span[0] - own.start, own.span[1] - own.start + 1).covered()
        assert answer in taught or own.span[1] - own.span[0] + 1 == SPAN_TOKENS
        assert not any(lesson.span or answer in planner.window(lesson).passage.covered() for lesson in astray)


def test_held_out_utterances_teach_neither_network():
    material = gather([], [], LANGUAGES, ReaderRecipe())

    held = {(each.text, each.passage) for each in material.validation}
    assert len(held) > 300 and not held & {(e.text, e.passage) for e in material.reader + material.generator}
    assert not {passage for _, passage in held} & set(material.passages())
    assert [(len(own.small_talk), len(own.answer)) for own in material.replies.values()] == [(26, 4), (26, 4)]


def squad(question="When?", answer="nine", **more):
    asked = {"question": question, "answers": [{"text": answer, "answer_start": 20}], **more}
    return json.dumps({"data": [{"paragraphs": [{"context": "nine to five, or nine to one", "qas": [asked]}]}]})


def test_squad_files_are_read_zipped_or_with_a_mark_and_a_stale_offset(tmp_path):
    (tmp_path / "a.JSON").write_text(squad("When? I am me@example.com"), encoding="utf-8-sig")
    (tmp_path / "b.json.gz").write_bytes(gzip.compress(squad("When? I am me@example.com").encode()))

    found = read_utterances([tmp_path / "a.JSON", tmp_path / "b.json.gz"])

    assert [(each.text, each.answers) for each in found] == [("When? I am [EMAIL]", ((17, 21),))] * 2


def test_chat_pairs_are_read_with_capitals_in_the_header_and_hangul_letter_by_letter(tmp_path):
    table = "Text,Reply,Kind\n안녕하세요,반갑습니다.,Small-talk\nMy parcel is late,,Question\n"
    (tmp_path / "a.csv").write_text(unicodedata.normalize("NFD", table), encoding="utf-8")

    found = [(each.text, each.language, each.small_talk, each.reply) for each in read_utterances([tmp_path / "a.csv"])]

    assert found == [("안녕하세요", "ko", True, "반갑습니다."), ("My parcel is late", "en", False, None)]


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", squad().replace('"answers"', '"answer"'), "has no `answers`"),
        ("a.jsonl", '{"question": "When?", "context": "At nine."}', "SQuAD's nested format"),
        ("a.json", squad(answer="ten"), "the answer to 'When.' is not in its paragraph"),
        ("a.json", squad(reply="At nine."), "needs {span} or {sentence}"),
        ("a.json", squad()[:-9], "not in SQuAD's format"),
        ("a.json.gz", "plain", "a.json.gz"),
        ("a.csv", "text,sentiment\nhello,neutral\n", "line 2.*give small talk a `reply`"),
        ("a.csv", f"text,reply\nhello,{'word ' * 49}\n", "48 words at most"),
    ],
)
def test_a_faulty_file_stops_the_run_and_is_named(tmp_path, name, content, cause):
    (tmp_path / name).write_text(content)
    with pytest.raises(TonewireError, match=cause):
        read_utterances([tmp_path / name])


def test_an_encoder_that_cannot_spell_the_language_is_refused_before_training(tmp_path, quietly):
    recipe = ReaderRecipe(write_encoder(tmp_path), languages=("ko",))
    with pytest.raises(TonewireError, match="cannot spell 'ko'; name a multilingual one"):
        train_reader([], None, recipe, quietly, data_folder=tmp_path)


def test_a_language_without_small_talk_is_refused_before_training():
    with pytest.raises(TonewireError, match="nothing to learn 'de' from; give a file of small talk"):
        gather([], [], ["de"], ReaderRecipe())
