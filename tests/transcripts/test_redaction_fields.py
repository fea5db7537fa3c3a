"""The user's own patterns, and the fields of a turn besides its text."""

import subprocess
import sys

import pytest

from tonewire.transcripts import Turn
from tonewire.transcripts.entry import redacted, redactor
from tonewire.transcripts.errors import TonewireError


def masked(patterns, text):
    return redactor(patterns)(Turn("c", "customer", text), "")[0].text


@pytest.mark.parametrize(
    ("pattern", "text", "expected"),
    [
        (r"MB-\d{6}", "I am MB-204817, pin 4821", "I am [CUSTOM], pin [SECRET]"),
        (r"(?i)policy (?P<value>\w+)", "Policy X77 lapsed", "Policy [CUSTOM] lapsed"),
        (r"\p{Hangul}{2}아파트", "😀 은하아파트에 살아요", "😀 [CUSTOM]에 살아요"),
        (r"(?P<value>a)|b", "a b", "[CUSTOM] b"),
        (r"VIP \S+ \w+", "VIP 415-555-2671 gold!", "[CUSTOM]!"),
        (r"use \d{4}", "use 4111 1111 1111 1111 now", "[CUSTOM] now"),
        (r"[A-Z]{4}", "[CARD] ABCD", "[CARD] [CUSTOM]"),
    ],
)
def test_a_pattern_adds_to_the_rules_and_hides_nothing_from_them(pattern, text, expected):
    assert masked([pattern], text) == expected


@pytest.mark.parametrize(("pattern", "cause"), [("(", "not valid"), ("(?<=a)b", "lookaround"), (r"\d*", "empty text")])
def test_a_pattern_that_cannot_be_used_is_refused_by_name(pattern, cause, capfd):
    with pytest.raises(TonewireError, match=cause) as refusal:
        redactor(["fine", pattern])
    assert pattern in str(refusal.value)
    assert capfd.readouterr().err == ""


def test_a_pattern_that_would_backtrack_for_ever_returns():
    assert masked(["(x+)+y"], "x" * 60_000) == "x" * 60_000


def test_after_too_many_matches_the_rest_of_the_turn_is_masked():
    assert masked(["x.*y|x"], "x " * 30_000) == "[CUSTOM] " * 199 + "[CUSTOM][CUSTOM]"


def test_the_pattern_engine_loads_only_for_patterns():
    code = "import sys; from tonewire.transcripts.entry import redactor; redactor([]); sys.exit('re2' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_an_attribute_is_read_after_its_name():
    attributes = {
        "cardPin": ("4821", "[SECRET]"),
        "caller": ("4155552671", "[PHONE]"),
        "date_of_birth": ("1988-03-04", "[DOB]"),
        "profile": ('{"password":"tulip77","plan":"gold"}', '{"password":"[SECRET]","plan":"gold"}'),
        "member": ("MB-204817", "[CUSTOM]"),
        "order_id": ("4155552671", "4155552671"),
        "opened": ("2026-03-04", "2026-03-04"),
    }
    turn = Turn("c", "customer", "hi", attributes={name: raw for name, (raw, _) in attributes.items()})
    assert redactor([r"^MB-\d+$"])(turn, "")[0].attributes == {name: mask for name, (_, mask) in attributes.items()}


def test_masks_that_outgrow_the_limits_of_a_turn_are_cut_to_fit():
    attributes = {"plan": "gold", "note": "1 x " * 15_000}
    turn = redacted(Turn("c", "customer", "1 x " * 16_000, attributes=attributes), "")[0]
    assert turn.text == ("[ID] x " * 16_000)[: 64 * 1024]
    assert turn.attributes == {"plan": "gold"}


def test_other_fields_lose_personal_data():
    turn = Turn("c", "agent", "hi", "sms:+14155552671", None, "010-1234-5678", "vip jo@example.com", "+14155552671")
    assert redacted(turn, "")[0] == Turn("c", "agent", "hi", "sms:[PHONE]", None, "[PHONE]", "vip [EMAIL]", "[PHONE]")


@pytest.mark.parametrize("message_id", ["4111111111111111", "41111111-1111-1111-8111-111111111111", "t/0/4155552671"])
def test_ids_stay_even_if_they_pass_for_personal_data(message_id):
    turn = Turn("+14155552671", "agent", "hi", message_id=message_id, agent_id="jo@example.com")
    assert redacted(turn, "")[0] == turn
