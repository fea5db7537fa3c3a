import json
import stat
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from tests.transcripts.reading import read, refusals
from tonewire.transcripts import read_turns
from tonewire.transcripts.entry import turn_id
from tonewire.transcripts.order import in_input_order

ROWS = [
    {"conversation_id": name, "role": "customer", "text": f"{name}{turn}"}
    | ({"time": 1774344600 + turn // 2} if name != "c" else {})
    | ({"message_id": 8 + turn} if name == "a" else {"turn": turn})
    for turn in range(5)
    for name in "abc"
]


def texts(turns):
    return [turn.text for turn in turns]


def distinct(turns):
    return len({turn_id(turn, b"key") for turn in turns})


def test_sorted_conversations_stay_interleaved_as_they_were(tmp_path):
    assert texts(read(tmp_path, ROWS)) == [row["text"] for row in ROWS]


@given(st.permutations(ROWS), st.integers(0, len(ROWS)))
def test_any_order_of_rows_over_two_files_gives_the_same_conversations(tmp_path, rows, cut):
    (folder := tmp_path / "parts").mkdir(exist_ok=True)
    (folder / "1.json").write_text(json.dumps(rows[:cut]))
    (folder / "2.json").write_text(json.dumps(rows[cut:]))
    mixed, straight = (
        sorted(turns, key=lambda t: t.conversation_id) for turns in (read_turns(folder), read(tmp_path, ROWS))
    )
    assert mixed == straight


def test_an_export_by_the_minute_listed_newest_first_keeps_its_order_and_its_repeats(tmp_path):
    said = [("09:30", "hello"), ("09:30", "네"), ("09:30", "my card"), ("09:30", "네"), ("09:31", "bye")]
    rows = [{"chat_id": 1, "role": "고객", "time": f"2026-03-04 {at}", "text": text} for at, text in said]
    turns = read(tmp_path, rows[::-1], timezone="UTC")
    assert turns == read(tmp_path, rows, timezone="UTC")
    assert (texts(turns), distinct(turns)) == ([text for _, text in said], 5)


def test_repeated_words_are_a_resend_only_where_the_time_or_number_says_so(tmp_path):
    row = {"conversation_id": "c", "role": "customer", "text": "hello??"}
    timed = row | {"time": "2026-03-04T09:30:00Z"}
    assert distinct(read(tmp_path, [row, row])) == 2
    assert distinct(read(tmp_path, [timed, timed])) == 1
    assert distinct(read(tmp_path, [timed | {"seq": 1}, timed | {"seq": 2}, timed | {"seq": 2}])) == 2


def test_a_turn_without_a_time_stays_after_its_neighbour(tmp_path):
    times = {"c": 30, "d": None, "a": 10, "b": None, "e": 40}
    rows = [{"chat_id": 1, "role": "bot", "text": text, "time": at and 1774344600 + at} for text, at in times.items()]
    assert texts(read(tmp_path, rows)) == list("abcde")


def test_a_large_sort_uses_a_private_file_that_has_no_name(tmp_path):
    rows = [
        {"chat_id": 1, "role": "bot", "turn": -number, "text": f"{number} " + "a" * 60_000} for number in range(700)
    ]
    (path := tmp_path / "large.jsonl").write_text("\n".join(map(json.dumps, rows)))
    turns = read_turns(path)
    assert next(turns).text.startswith("699 ")
    held = [
        link.stat() for link in Path("/proc/self/fd").iterdir() if link.exists() and "etilqs" in str(link.readlink())
    ]
    assert {(status.st_nlink, stat.S_IMODE(status.st_mode)) for status in held} == {(0, 0o600)}


@given(st.permutations(range(30)), st.integers(1, 8))
def test_results_come_back_in_the_order_of_the_input(numbers, size):
    batches = ([(n, b"%d," % n) for n in numbers[start : start + size]] for start in range(0, 30, size))
    assert b"".join(in_input_order(batches)) == b"".join(b"%d," % n for n in range(30))


def test_offsets_order_a_call_and_any_other_sequence_is_refused(tmp_path):
    offsets = {"c": "1:00:02", "b": "00:01:15", "a": "1:10.5", "x": "soon"}
    rows = [{"call_id": 1, "role": "bot", "text": text, "time": at} for text, at in offsets.items()]
    turns, (error,) = refusals(tmp_path, rows, map=["sequence=time"])
    assert texts(turns) == list("abc")
    assert "[h:]mm:ss" in str(error)


def test_repeats_count_where_every_row_has_the_conversations_time(tmp_path):
    rows = [{"chat_id": 1, "role": "고객", "time": 1774344615, "text": text} for text in ("네", "해지요", "네")]
    assert distinct(read(tmp_path, rows)) == 3


def test_a_conversation_whose_times_all_tie_takes_the_direction_of_its_file(tmp_path):
    def order(*times):
        said = zip("2211", times, "dcba", strict=True)
        rows = [{"chat_id": chat, "role": "bot", "time": 1774344600 + at, "text": text} for chat, at, text in said]
        return "".join(texts(read(tmp_path, rows)))

    assert order(120, 60, 0, 0) == "cdab"
    assert order(60, 120, 0, 0) == order(60, 60, 0, 0) == "dcba"
