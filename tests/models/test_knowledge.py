import logging
import os
import shutil
from itertools import count
from pathlib import Path
from unittest.mock import Mock

import openpyxl
import pytest

from tonewire.models.knowledge import documents, folder
from tonewire.models.knowledge.folder import Knowledge
from tonewire.models.knowledge.index import Index
from tonewire.models.knowledge.passage import Passage
from tonewire.transcripts.errors import TonewireError

SAMPLE = Path(__file__).parents[2] / "docs" / "sample-knowledge"


def write(root, files):
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def knowledge(root, files):
    """Ten seconds pass between any two calls."""
    write(root, files)
    return Knowledge(root, clock=count(0, 10).__next__)


def quoted(known, question):
    return [passage.text for passage in known.search(question, 50)]


def warnings(caplog):
    return [record.getMessage() for record in caplog.records if record.levelno == logging.WARNING]


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("Hi! How long is the warranty on kettles?", "two-year"),
        ("how do i descael it", "vinegar"),
        ("how do I quit my subscription", "End membership"),
        ("is postage expensive", "$4.90"),
        ("I can't log in to my account", "Forgot password"),
        ("제주도는 배송비가 얼마예요?", "4,000원"),
        ("환불은언제되나요", "5~7일"),
    ],
)
def test_a_question_finds_its_passage(question, words):
    assert words in Knowledge(SAMPLE).search(question, 1)[0].text


def test_passages_in_the_questions_language_come_first():
    english, korean = Passage("a", "eSIM", "An eSIM is free."), Passage("b", "개통", "이심 발급 비용은 2,750원입니다.")
    assert Index([english, korean]).search("eSIM 얼마예요?", 2) == [korean, english]


def test_an_index_needs_no_files_and_breaks_ties_by_order():
    same = [Passage(f"{number}.md", "Fees", "A label costs $4.") for number in range(60)]
    assert Index(same).search("label", 3) == same[:3]
    assert Index(same).search("?! 😀", 3) == Index([]).search("label", 3) == []
    assert Index([Passage("a", "", "…")]).search("label", 3) in ([], [Passage("a", "", "…")])


FAQ = [
    ["Question", "Paraphrases", "Answer", "FAQ"],
    ["How do I lock my card?", "Freeze my card\nIs it safe?", "Tap <b>Lock</b>.", ""],
    ["Can I stop my card?", "", "Tap <b>Lock</b>.", ""],
    ["Is 1.5 GB enough?", "Is it safe?", "For mail, yes.", "data"],
    ["데이터가 부족해요", "", "", "data"],
    ["Any good films?", "", "", "none"],
    ["Do you sell cases?", "", "", ""],
]


@pytest.mark.parametrize("name", ["faq.csv", "FAQ.XLSX"])
def test_a_faq_entry_is_given_only_for_its_own_wordings(tmp_path, caplog, name):
    if name == "faq.csv":
        (tmp_path / name).write_text("\n".join(";".join(f'"{cell}"' for cell in row) for row in FAQ))
    else:
        book = openpyxl.Workbook()
        for row in FAQ:
            book.active.append(row)
        book.save(tmp_path / name)
    known = Knowledge(tmp_path)
    lock = Passage(name, "How do I lock my card?", "Tap Lock.", "How do I lock my card?")
    data = Passage(name, "Is 1.5 GB enough?", "For mail, yes.", "data")
    assert known.passages == [lock, data]
    assert known.entry("Hi, FREEZE  my card please!") == known.entry("can i stop my card") == lock
    assert known.entry("안녕하세요 데이터가부족해요ㅠㅠ") == data
    for other in "How do I unlock my card?", "Is 15 GB enough?", "Is it safe?", "Any good films?", "hi", "?":
        assert known.entry(other) is None
    assert [warning.endswith("the `answer` is empty") for warning in warnings(caplog)] == [True]


def test_what_cannot_be_read_is_named_once_and_the_rest_is_served(tmp_path, caplog, monkeypatch):
    monkeypatch.setattr(documents, "MAX_FILE_BYTES", 20_000)
    monkeypatch.setattr(folder, "MAX_PASSAGES", 5)
    causes = {
        "big.txt": ("a " * 20_000, "over the limit"),
        "deep.html": ("<div>" * 2_000, "nested too deeply"),
        "empty.md": ("# Soon", "no text"),
        "faq.csv": ("question,answer\n환불,네".encode("cp949"), "line 2: not UTF-8; save it"),
        "fake.xlsx": (b"PK\x03\x04 and no more", "xlsx"),
        "korean.html": ("<p>환불".encode("cp949"), "save it as UTF-8"),
        "korean.txt": ("환불".encode("cp949"), "not UTF-8"),
        "many.txt": ("A word. " * 2_000, "limit of 5 passages"),
        "prices.csv": ("plan,price\nBasic,9", "no FAQ list"),
        "terms.PDF": ("%PDF", ".pdf files are not read"),
        "turns.jsonl": ('{"text": "hello", "role": "customer"}', "no FAQ list"),
    }
    unasked = [".draft.md", ".git/a.md", "a.md~", "a.md.bak", "~$faq.xlsx", "#a.md#", "logo.png", "sub/A_files/b.html"]
    write(tmp_path, {"outside/secret.md": "A secret."})
    write(root := tmp_path / "knowledge", dict.fromkeys(unasked, "A secret."))
    (root / "linked").symlink_to(tmp_path / "outside")
    (root / "linked.md").symlink_to(tmp_path / "outside" / "secret.md")
    (root / "loop").symlink_to(root)
    os.mkfifo(root / "pipe.txt")
    known = knowledge(root, {"sub/A.html": "No secret."} | {name: content for name, (content, _) in causes.items()})
    assert quoted(known, "secret") == quoted(known, "secret") == ["No secret."]
    causes |= dict.fromkeys(["linked", "linked.md"], ("", "leads out"))
    for warning, (name, (_, cause)) in zip(warnings(caplog), sorted(causes.items()), strict=True):
        assert warning.startswith(f"skipped {root / name}: ")
        assert cause in warning


def test_changes_are_picked_up_and_only_changed_files_are_read(tmp_path, monkeypatch):
    known = knowledge(tmp_path, {"a.md": "The fee is $4.", "b.txt": "No fee on Sundays.", "c.md": "A fee applies."})
    opened = []
    monkeypatch.setattr(folder, "read_document", lambda *file: opened.append(file[1]) or documents.read_document(*file))
    before = (tmp_path / "a.md").stat()
    write(tmp_path, {"new": "The fee is $5.", "faq.jsonl": '{"question": "Any fee?", "answer": "A small one."}'})
    os.utime(tmp_path / "new", ns=(before.st_atime_ns, before.st_mtime_ns))
    (tmp_path / "new").replace(tmp_path / "a.md")
    (tmp_path / "b.txt").unlink()
    assert known.entry("any fee").text == "A small one."
    assert sorted(quoted(known, "fee")) == ["A fee applies.", "A small one.", "The fee is $5."]
    assert opened == ["a.md", "faq.jsonl"]


def test_a_file_that_failed_to_open_is_tried_again(tmp_path, caplog, monkeypatch):
    known = knowledge(tmp_path, {"a.md": "The fee is $4."})
    write(tmp_path, {"b.md": "No fee on Sundays."})
    with monkeypatch.context() as outage:
        outage.setattr(Path, "read_bytes", Mock(side_effect=OSError(5, "Input/output error")))
        assert quoted(known, "fee") == quoted(known, "fee") == ["The fee is $4."]
    assert len(quoted(known, "fee")) == 2
    assert warnings(caplog) == [f"skipped {tmp_path / 'b.md'}: Input/output error"]


def test_a_folder_must_hold_something_at_the_start_but_may_vanish_later(tmp_path, caplog):
    root = tmp_path / "knowledge"
    with pytest.raises(TonewireError, match="no such folder"):
        Knowledge(root)
    with pytest.raises(TonewireError, match="nothing to quote"):
        knowledge(root, {"logo.png": ""})
    known = knowledge(root, {"a.md": "The fee is $4."})
    shutil.rmtree(root)
    assert quoted(known, "fee") == quoted(known, "fee") == []
    assert sum("nothing to quote" in warning for warning in warnings(caplog)) == 1
    write(root, {"a.md": "The fee is $5."})
    assert quoted(known, "fee") == ["The fee is $5."]


def test_a_faq_answer_in_html_keeps_its_figures(tmp_path):
    known = knowledge(tmp_path, {"faq.csv": "question,answer\nAny fee?,<p>It is <del>$6</del> $4<sup>1</sup>.</p>"})
    assert known.entry("Any fee?").text == "It is $4¹."
