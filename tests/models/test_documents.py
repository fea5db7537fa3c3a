import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tonewire.models.knowledge.cutting import MAX_PASSAGE_BYTES, Line, cut, tidy
from tonewire.models.knowledge.documents import passages_of


def read(name, text, encoding="utf-8"):
    return [(passage.heading, *passage.text.split("\n")) for passage in passages_of(name, text.encode(encoding))]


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
