import json
from html.parser import HTMLParser

import pytest

from tests.rig.command import tonewire, write_lines
from tonewire.models.decisions import Match
from tonewire.models.label import Label
from tonewire.training.examples import Example
from tonewire.training.judging import Verdict
from tonewire.training.scores import score
from tonewire.transcripts import Turn


def verdict(truth, said, match=None):
    return [Verdict(Example(Turn(None, "customer", "a"), "", **truth), Label(bundle="b", **said), match, 10, 1)]


def test_an_unscored_turn_is_a_miss_and_never_neutral():
    pairs = [("very_negative", "negative"), ("negative", None), ("neutral", None), ("neutral", "neutral")]
    scores = score([verdict({"sentiment": truth}, {"sentiment": said}) for truth, said in pairs])
    assert (scores.sentiment.unscored, scores.sentiment.negative_recall.value) == (2, 0.5)
    assert scores.sentiment.macro_f1.value == pytest.approx(2 / 3, abs=1e-4)
    assert scores.unknown_token_share == 0.1


def test_backing_off_to_the_parent_is_right_at_the_top_level_only():
    pairs = [(("a", "x"), ("a",)), (("a", "x"), ("b", "x")), (("b",), ("b",)), ((), ()), ((), ("a",))]
    scores = score([verdict({"intent": truth}, {"intent": said}) for truth, said in pairs]).intent
    assert [figure.value for figure in (*scores.right_to_level, scores.others_left_without)] == [0.6667, 0.3333, 0.5]


def test_a_match_on_a_question_without_an_entry_costs_precision():
    cases = [("a", Match(0.8, "a")), ("b", Match(0.4, "b")), ("b", Match(0.6, "a")), ("", Match(0.2, "a"))]
    scores = score([verdict({"faq": truth}, {}, match) for truth, match in cases]).faq
    assert [row.f1 for row in scores.by_threshold] == [0.571, 0.667, 0.4, 0.5, 0]
    assert scores.best.f1 == 0.667


def test_the_report_stands_alone_and_shows_hostile_text_as_text(bundle, lessons, tmp_path):
    hostile = '</title><script>alert(1)</script><img src="x">'
    rows = [
        {"text": f"{hostile} call 202-555-0143 3 3 3", "sentiment": "positive", "intent": [hostile], "faq": hostile}
    ]
    files = lessons, write_lines(tmp_path / "hostile.jsonl", rows)
    result = tonewire("evaluate", *files, "--bundle", bundle, "--report", tmp_path / "report.html")
    assert json.loads(result.stdout)["all"]["faq"]["questions"] == 1
    tags, texts, parser = [], [], HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.append(tag), texts.append
    parser.feed((tmp_path / "report.html").read_text(encoding="utf-8"))
    assert not {"script", "img", "link", "iframe"} & set(tags)
    assert tags.count("svg") == 6  # Calibration and t-SNE for sentiment; calibration and three levels for intents.
    assert any(hostile in text for text in texts)
    assert not any("555-0143" in text for text in texts)
