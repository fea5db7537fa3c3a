import json
from datetime import UTC, datetime

from hypothesis import given, settings
from hypothesis import strategies as st

from tonewire.streams.tidy import tidy_turn
from tonewire.transcripts.decode import Decoder
from tonewire.transcripts.settings import ReadSettings

RECEIVED = datetime(2026, 6, 1, tzinfo=UTC)
ODD = ["", " a", "a ", "a\n", "null", "N/A", "12.0", "1.2E+15", "1,2e+15", "한", "é", "x" * 2000, "\ud800", 7, None]
TIMES = [
    *("2026-03-04T09:30:00Z", "2026-03-04T09:30:00.1234567+09:00", "2026-03-04T09:30", "2026-03-04T09:30 KST"),
    *("2026-13-04T09:30:00Z", "2099-01-01T00:00:00Z", "03/04/2026 10:00Z", 1772616600, 1772616600123.0, 0, True, None),
]
READINGS = [
    ReadSettings(),
    ReadSettings(timezone="Asia/Seoul", date_order="dmy"),
    ReadSettings(map=["agent=customer"]),
    ReadSettings(map=["conversation_id=@key", "queue=channel"]),
]


def mostly(usual, *others):
    return st.sampled_from([usual] * 4 * len(others) + list(others))


names = mostly("c-1", "환불 팀", *ODD)
records = st.fixed_dictionaries(
    {
        "conversation_id": names,
        "role": mostly("customer", "agent", "bot", "Customer", "Kim"),
        "text": mostly("hello", " <b>Late</b> &amp; lost ", "", "가" * 30_000, None, 5),
    },
    optional=dict.fromkeys(("message_id", "agent_id", "queue", "channel", "language"), names)
    | {
        "time": st.sampled_from(TIMES),
        "attributes": mostly({"plan": "gold"}, {}, {"n": 1}, None, '{"a": "b"}'),
        "tonewire": mostly(1, 2, True, None),
    },
)


@settings(max_examples=1500)
@given(records, st.sampled_from(READINGS))
def test_the_short_cut_gives_what_the_decoder_gives_or_nothing(record, reading):
    decoder = Decoder(reading)
    if turn := tidy_turn(json.dumps(record).encode(), RECEIVED, decoder.mapping):
        assert [part.turn for part in decoder.parts(record, RECEIVED, {"@key": "k"})] == [turn]


def test_a_usual_record_takes_the_short_cut():
    record = {"conversation_id": "c-1", "role": "customer", "text": "hi", "time": TIMES[0], "queue": "환불 팀"}
    assert tidy_turn(json.dumps(record).encode(), RECEIVED, ReadSettings().mapping()).queue == "환불 팀"
