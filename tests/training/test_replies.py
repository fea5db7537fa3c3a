import json

import pytest

from tests.rig.command import tonewire, write_lines
from tests.rig.reader import ANSWERS, DOCUMENTS, SMALL_TALK, UNANSWERED


def test_each_customer_turn_gets_one_of_the_four_outcomes(reader, knowledge, tmp_path):
    (knowledge / "faq.csv").write_text("question,answer\nWhere is your office?,At 1 Example Road.\n")
    (knowledge / "broken.txt").write_bytes(b"\xff\xfe\xfa")
    texts = [*ANSWERS, *UNANSWERED, *SMALL_TALK, "where is your office", "write to hidden@example.com"]
    rows = [{"conversation_id": "c", "role": role, "text": text} for text in texts for role in ("customer", "agent")]
    options = "--knowledge", knowledge, "--data-dir", reader.parents[1]

    result = tonewire("suggest", write_lines(tmp_path / "chat.jsonl", rows), *options)

    assert result.returncode == 0 and "broken.txt" in result.stderr, result.stderr
    drafts = {line["text"]: line for line in map(json.loads, result.stdout.splitlines())}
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
