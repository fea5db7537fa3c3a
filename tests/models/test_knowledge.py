import logging
import os
import shutil
import unicodedata
from itertools import count
from pathlib import Path
from unittest.mock import Mock

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tonewire.models.knowledge import documents, folder
from tonewire.models.knowledge.cutting import MAX_PASSAGE_BYTES, Line, cut, tidy
from tonewire.models.knowledge.documents import passages_of
from tonewire.models.knowledge.folder import Knowledge
from tonewire.models.knowledge.index import Index
from tonewire.models.knowledge.passage import Passage
from tonewire.transcripts.errors import TonewireError

SAMPLE = Path(__file__).parents[2] / "docs" / "sample-knowledge"


def read(name, text, encoding="utf-8"):
    return [(passage.heading, *passage.text.split("\n")) for passage in passages_of(name, text.encode(encoding))]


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


MARKDOWN = """---
title: "Plans"
owner: internal
---
Pick a [plan](https://example.com/plans) that is **right**
for you &amp; yours. It costs ~~$12~~ $9. <!-- ask legal -->

##\xa0Prices

| Plan | Price | Storage |
|---|---|---|
| Basic | $9 a month | 50 GB |
| Plus | $15<br>or $150 a year | |

## Leaving
Send <b>STOP</b> and <your number>. You need:

1. your `account_id`
2. a bill
   - not older than May

2026. 3. 1. 부터 **50%**를 할인합니다.

```
ping example.com
# no heading
```
## Call 555 0100
"""


@pytest.mark.parametrize(("ending", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig")])
def test_markdown_reads_as_it_is_shown(ending, encoding):
    assert read("a.MD", MARKDOWN.replace("\n", ending), encoding) == [
        ("Plans", "Pick a plan that is right for you & yours. It costs $9."),
        (
            "Plans > Prices",
            "Plan: Basic; Price: $9 a month; Storage: 50 GB",
            "Plan: Plus; Price: $15 / or $150 a year",
        ),
        (
            "Plans > Leaving",
            "Send STOP and <your number>. You need:",
            "your account_id",
            "a bill",
            "not older than May",
            "2026. 3. 1. 부터 50%를 할인합니다.",
            "ping example.com",
            "# no heading",
        ),
        ("Plans", "Call 555 0100"),
    ]


def test_a_saved_page_gives_its_article_and_nothing_around_or_hidden_in_it():
    page = """<title>Returns | Shop</title><style>/* old */ .gone, #x { color: red; display: none }
    @media print { .wide { display: none } }
    .tab { display: none } .tab.open { display: block }</style><body class="hidden">
    <header><a href="/">SITE</a></header><nav>MENU</nav><ol class="breadcrumbs"><li>CRUMB</ol>
    <article><header><h1>Returns</h1></header><script>CODE</script><!-- NOTE -->
    <p class="wide">Within 3<span>0</span>&nbsp;days, <del>NEVER</del> un&shy;used.<p hidden>A<p class="gone">B
    <div style="DISPLAY : none"><p>C <i hidden>D</i></div><template>E</template><button>Print</button>
    <details><summary>Gifts</summary>Ask for a voucher.</details><p class="tab open">• Keep 1<sup>2</sup> box.</p>
    <button aria-expanded="false" aria-controls="a1">Is it free?</button><div id="a1" hidden>Only by post.</div>
    <h2>Contact</h2><dl><dt>Phone<dd>555 0100</dl>
    <section class="article-comments">A STRANGER</section></article><footer>LEGAL</footer>"""
    assert read("a.html", page) == [
        ("Returns", "Within 30 days, unused."),
        ("Returns > Gifts", "Ask for a voucher."),
        ("Returns", "Keep 1² box."),
        ("Returns > Is it free?", "Only by post."),
        ("Returns > Contact", "Phone: 555 0100"),
    ]


def test_each_row_of_a_table_names_its_values():
    page = """<meta charset="euc-kr"><table><tr><th rowspan=2>지역<th colspan=2>요금<tr><th>평일<th>주말
    <tr><td rowspan=2>서울<td>3,000원<td>4,000원<tr><td colspan=2>무료<tr><td colspan=3>부가세 포함</table>
    <table><tr><th>Open<td>9 am<tr><th>Closed<td>5 pm</table>
    <table><tr><td><b>Size</b><td><b>Fee</b><tr><td>Small<td>$2</table>"""
    assert read("fee_table.htm", page, "cp949") == [
        (
            "fee table",
            "지역: 서울; 요금 평일: 3,000원; 요금 주말: 4,000원",
            "지역: 서울; 요금 평일: 무료; 요금 주말: 무료",
            "부가세 포함",
            "Open: 9 am",
            "Closed: 5 pm",
            "Size: Small; Fee: $2",
        )
    ]


@pytest.mark.parametrize(
    ("name", "text", "lines"),
    [
        ("a.md", "Up to 60*40*30 cm. Dial *135*2#.", ["Up to 60*40*30 cm. Dial *135*2#."]),
        ("a.md", "*Only* 2 of *30*, or *5*개", ["Only 2 of 30, or 5개"]),
        ("a.md", "Plan|Fee\n-|-\n**Basic**|**$9**\nPlus|$15", ["Plan: Basic; Fee: $9", "Plan: Plus; Fee: $15"]),
        ("a.txt", "Monday\tClosed\nTuesday\t9 to 5", ["Monday: Closed", "Tuesday: 9 to 5"]),
        ("a.txt", "•\tPerfume\n•\tKnives\n\n1.\tUnplug it\n2.\tWait", ["Perfume", "Knives", "Unplug it", "Wait"]),
        ("a.html", "<style>.c3{display:inline;text-decoration:line-through}</style><i class=c3>$8</i> $5", ["$5"]),
        ("a.html", '<i class=line-through>$9</i> <i style="text-decoration: line-through">$8</i> $5', ["$5"]),
        ("a.html", "<table><tr><td>Hotspot<td><img alt=No><tr><td>Calls<td><img>", ["Hotspot: No", "Calls"]),
        (
            "a.html",
            "<table><tr><th>Use<th>Rate<tr><th colspan=2>Europe<tr><td>Calls<td>$1<tr><th colspan=2>Asia"
            "<tr><td>Calls<td>$2<tr><th colspan=2>At sea<tr><th>Use<th>Deposit<tr><td>Data<td>$50</table>",
            ["Europe; Use: Calls; Rate: $1", "Asia; Use: Calls; Rate: $2", "At sea; Use: Data; Deposit: $50"],
        ),
    ],
)
def test_layout_changes_no_fact(name, text, lines):
    assert read(name, text) == [("a", *lines)]


def test_a_faq_answer_in_html_keeps_its_figures(tmp_path):
    known = knowledge(tmp_path, {"faq.csv": "question,answer\nAny fee?,<p>It is <del>$6</del> $4<sup>1</sup>.</p>"})
    assert known.entry("Any fee?").text == "It is $4¹."


def test_text_is_unwrapped_but_short_lines_stay_apart():
    text = """Visiting us
===========

You can bring a faulty kettle to the workshop, which is closed on
Sundays and in late December.
  * Bring the receipt, or the order number from the email that we
    sent you.
  * Park behind the shop

OPENING HOURS
Monday to Friday 9 to 5
Saturday 10 to 2

Size\tFee\tBy
Small\t$2\tpost

■ 환불
- 7일 이내
"""
    assert read("a.txt", unicodedata.normalize("NFD", text)) == [
        (
            "Visiting us",
            "You can bring a faulty kettle to the workshop, which is closed on Sundays and in late December.",
            "Bring the receipt, or the order number from the email that we sent you.",
            "Park behind the shop",
        ),
        (
            "Visiting us > OPENING HOURS",
            "Monday to Friday 9 to 5",
            "Saturday 10 to 2",
            "Size: Small; Fee: $2; By: post",
        ),
        ("Visiting us > 환불", "7일 이내"),
    ]


def test_long_text_is_cut_at_sentence_ends_and_a_list_keeps_its_lead_in():
    sentences = [f"Dr. Oak charges $4.50 for a parcel of size {size} at most." for size in range(13)]
    parts = [text for _, text in read("a.md", " ".join(sentences))]
    assert parts == [" ".join(sentences[:7]), " ".join(sentences[7:])]

    items = [f"a thing of kind {kind}" for kind in range(50)]
    first, *lists = read(
        "a.md", "\n".join([" ".join(sentences[:11]), "", "Never returned:", *(f"- {i}" for i in items)])
    )
    assert len(first) == 2
    assert [lines[1] for lines in lists] == ["Never returned:"] * 2
    assert [item for lines in lists for item in lines[2:]] == items


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.tuples(st.sampled_from(["a", "가", "😀", "Ab. ", "b, ", " "]), st.integers(1, 400)))))
def test_passages_are_bounded_and_lose_nothing(runs):
    lines = ["".join(piece * times for piece, times in line[:6]) for line in runs[:4]]
    texts = [passage.text for passage in cut("a", map(Line, lines))]
    assert all(0 < len(text.encode()) <= MAX_PASSAGE_BYTES for text in texts)
    assert "".join("".join(texts).split()) == "".join("".join(lines).split())
    assert all(any(part in tidy(line) for line in lines) for text in texts for part in text.split("\n"))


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
