import gzip
import json
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tonewire.transcripts import InvalidTurn, TonewireError, Turn, read_turns
from tonewire.transcripts.decode import decode_fields, to_turn
from tonewire.transcripts.entry import turn_id
from tonewire.transcripts.settings import ReadSettings

CLEAN = {"conversation_id": "7", "role": "customer", "text": "환불 please", "time": "2026-03-04T09:30:00Z"}
TURN = Turn("7", "customer", "환불 please", time=datetime(2026, 3, 4, 9, 30, tzinfo=UTC))
LINE = json.dumps(CLEAN).encode()


def read(tmp_path, content, **options):
    (path := tmp_path / "turns.jsonl").write_bytes(content)
    return list(read_turns(path, **options))


@pytest.mark.parametrize(
    "content", [LINE, b"\xef\xbb\xbf" + LINE + b"\r\n", b"\n  \n" + LINE + b"\n\n", gzip.compress(LINE, mtime=0)]
)
def test_a_file_reads_alike_however_it_was_saved(tmp_path, content):
    assert read(tmp_path, content) == [TURN]


@pytest.mark.parametrize(
    "fields",
    [
        {name.upper(): value for name, value in CLEAN.items()},
        CLEAN | {"role": " Customer ", "conversation_id": 7, "queue": "", "agent_id": None, "unknown": [1]},
        CLEAN | {"time": "2026-03-04 18:30:00+09:00"},
        CLEAN | {"time": "2026-03-04 09:30:00 UTC"},
        {"conversationId": "7", "Role": "customer", "Text": CLEAN["text"], "Time": CLEAN["time"]},
        CLEAN | {"time": 1772616600},
        CLEAN | {"time": "1772616600000"},
        CLEAN | {"time": 1772616600 * 10**9},
        CLEAN | {"time": None, "timestamp": 1772616600.0},
    ],
)
def test_a_turn_reads_alike_however_it_was_spelled(tmp_path, fields):
    assert read(tmp_path, json.dumps(fields).encode()) == [TURN]


def test_a_time_without_a_zone_takes_the_one_that_is_named(tmp_path):
    line = json.dumps(CLEAN | {"time": "2026-03-04 18:30"}).encode()
    assert read(tmp_path, line, reading=ReadSettings(timezone="Asia/Seoul")) == [TURN]


@pytest.mark.parametrize(
    ("line", "reason", "hint"),
    [
        (b"Chats of March", "not_json", "JSON"),
        (b"[" * 100_000, "not_json", "JSON"),
        (b"[" + LINE + b"]", "not_json", "one object for each turn"),
        ('{"text": "환불"}'.encode("cp949"), "not_json", "UTF-8"),
        ({"text": None}, "missing_field", "`text`"),
        ({"role": None}, "missing_field", "`role`"),
        (b'{"speaker": "agent", "text": "hi"}', "missing_field", "`role`"),
        ({"attributes": {"a": ["x"] * 20_000}}, "too_large", "attributes"),
        ({"role": "user"}, "unknown_role", "'user'"),
        ({"queue": ["a"]}, "invalid_field", "`queue`"),
        ({"time": "03/04/2026"}, "invalid_time", "ISO 8601"),
        ({"time": "2026-03-04T09:30:00"}, "invalid_time", "--timezone"),
        ({"time": 0}, "invalid_time", "before 2000"),
        ({"time": "2150-01-01T00:00:00Z"}, "invalid_time", "over a day after"),
        ({"text": "한" * 21_846}, "too_large", "64 KiB"),
        ({"attributes": {"a": "a" * 3_000_000}}, "too_large", "1,000,000 bytes"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_line_is_named_with_its_cause_and_the_rest_is_read(tmp_path, line, reason, hint):
    line = line if isinstance(line, bytes) else json.dumps(CLEAN | line).encode()
    errors = []
    assert read(tmp_path, b"\n".join([LINE, line, LINE]), on_invalid=errors.append) == [TURN, TURN]
    (error,) = errors
    assert error.reason == reason
    assert "turns.jsonl, line 2: " in str(error)
    assert hint in str(error)


def test_a_cut_gzip_file_is_an_error(tmp_path):
    with pytest.raises(TonewireError, match="cut short"):
        read(tmp_path, gzip.compress(LINE)[:-9])


def test_indented_json_gets_one_message_and_not_one_a_line(tmp_path):
    with pytest.raises(TonewireError, match="one turn a line"):
        read(tmp_path, json.dumps([CLEAN], indent=2).encode(), on_invalid=print)


def test_a_row_without_a_conversation_is_a_customers_turn_that_stands_alone(tmp_path):
    assert read(tmp_path, b'{"text": "hi"}') == [Turn(None, "customer", "hi")]


def test_turns_without_id_or_time_are_told_apart_by_position(tmp_path):
    first, second = read(tmp_path, b'{"conversation_id": "c", "role": "customer", "text": "hello??"}\n' * 2)
    assert turn_id(first, b"key") != turn_id(second, b"key")


def test_a_turns_id_depends_on_the_key_and_not_on_how_its_time_is_written():
    seoul = Turn("7", "customer", TURN.text, time=TURN.time.astimezone(ZoneInfo("Asia/Seoul")))
    assert turn_id(TURN, b"one") == turn_id(seoul, b"one") != turn_id(TURN, b"two")


def test_a_turn_keeps_its_words_out_of_logs():
    assert "please" not in repr(TURN)


VALUES = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.datetimes().map(str)
FIELDS = st.dictionaries(
    st.sampled_from([*Turn.__struct_fields__, "timestamp"]), VALUES | st.dictionaries(st.text(), VALUES)
)


@given(st.binary() | FIELDS.map(lambda fields: json.dumps(CLEAN | fields).encode()))
def test_any_record_becomes_a_turn_or_a_rejection(record):
    try:
        turn = to_turn(decode_fields(record), UTC, received=TURN.time)
    except InvalidTurn as error:
        assert error.reason
    else:
        assert turn.time is None or 2000 <= turn.time.year <= 2026
