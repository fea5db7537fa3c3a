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


def say(labeller, *texts):
    return [result.label for result in labeller.stream(Turn("c", "customer", text) for text in texts)]


def test_a_polite_complaint_is_negative_and_negated_trouble_is_not(labeller):
    assert say(labeller, "Kindly refund me, this is the third time I am asking, thanks.")[0].sentiment.endswith(
        "negative"
    )
    assert not say(labeller, "No problems since the swap, no complaints.")[0].sentiment.endswith("negative")


def test_a_calm_report_and_a_filler_are_neutral(labeller):
    labels = say(labeller, "I need to report a lost card.", "Great, 4 March 1988.")
    assert [label.sentiment for label in labels] == ["neutral", "neutral"]


def test_an_unsupported_language_is_unscored_in_the_middle_of_a_conversation(labeller):
    labels = say(labeller, "Hi, about my bill", "Laskuni on tässä kuussa aivan liian suuri enkä ymmärrä miksi", "ok")
    assert [label.sentiment for label in labels] == ["neutral", None, "neutral"]


def test_chat_has_no_support_intent_and_a_vague_request_has_no_child(labeller):
    chat, vague = say(labeller, "any good films this week?", "something is off with my bill")
    assert chat.intent in ((), ("small_talk",))
    assert vague.intent == ("billing",)
