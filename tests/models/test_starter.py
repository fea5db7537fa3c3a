"""The shipped bundle on plain cases that it was not trained on."""

import pytest

from tonewire.transcripts import Turn


@pytest.mark.parametrize(
    ("text", "sentiment", "intent"),
    [
        ("You took my money twice and nobody cares. Disgraceful.", "negative", ("billing", "unexpected_charge")),
        ("Could you help me reset my password, please?", "neutral", ("account", "login")),
        ("Brilliant, thank you so much for your help!", "positive", ()),
        ("택배가 일주일째 안 오는데 도대체 뭐 하자는 겁니까", "negative", ("delivery", "late_or_missing")),
        ("상담원 연결 부탁드립니다", "neutral", ("human_agent",)),
        ("덕분에 잘 해결됐어요, 정말 감사합니다", "positive", ()),
    ],
)
def test_plain_turns_get_plain_labels(labeller, text, sentiment, intent):
    (result,) = labeller.stream([Turn(None, "customer", text)])
    assert (result.label.sentiment.removeprefix("very_"), result.label.intent) == (sentiment, intent)
