"""Every kind of file, as people save it."""

import csv
import gzip
import io
import json
from datetime import datetime, time
from zoneinfo import ZoneInfo

import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.transcripts.reading import read, refusals
from tonewire.transcripts import InvalidTurn, TonewireError, Turn, read_turns
from tonewire.transcripts.decode import Decoder
from tonewire.transcripts.entry import turn_id
from tonewire.transcripts.files import FileReader, read_rows
from tonewire.transcripts.names import RANKS
from tonewire.transcripts.settings import ReadSettings

ROWS = [
    {"conversation_id": "7", "role": "customer", "text": '환불, "now";\nplease', "time": "2026-03-04T09:30:00Z"},
    {"conversation_id": "7", "role": "agent", "text": "737", "time": "2026-03-04T09:30:20Z"},
]
TURNS = [Turn("7", row["role"], row["text"], time=datetime.fromisoformat(row["time"])) for row in ROWS]
CLEAN, TURN = ROWS[0], TURNS[0]
LINE = json.dumps(CLEAN)
LINES = "".join(json.dumps(row) + "\n" for row in ROWS)
TABLE = [list(CLEAN), *(list(row.values()) for row in ROWS)]


def delimited(rows=TABLE, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def workbook(*sheets):
    book = openpyxl.Workbook(write_only=True)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(content := io.BytesIO())
    return content.getvalue()


def parquet(table):
    pq.write_table(table, content := io.BytesIO())
    return content.getvalue()


SAVED = {
    "lines": LINES,
    "lines with marks and gaps": "\ufeff\n  \n" + LINES.replace("\n", "\r\n\n\ufeff"),
    "gzip": gzip.compress(LINES.encode(), mtime=0),
    "array": json.dumps(ROWS),
    "indented array": json.dumps(ROWS, indent=2),
    "indented objects": "".join(json.dumps(row, indent=2) for row in ROWS),
    "wrapped": json.dumps({"id": "export-1", "data": ROWS}, indent=1),
    "conversation": json.dumps({"id": 7, "messages": [row | {"conversation_id": None} for row in ROWS]}),
    "csv": delimited(),
    "csv from pandas": delimited([["", *TABLE[0]], *([n, 7.0, *row[1:]] for n, row in enumerate(TABLE[1:]))]),
    "csv with a mark": "\ufeff" + delimited(quoting=csv.QUOTE_ALL),
    "semicolons": "sep=;\r\n" + delimited(delimiter=";"),
    "tabs": delimited(delimiter="\t"),
    "windows line ends in cells": delimited(lineterminator="\n").replace("\n", "\r\n"),
    "title and empty rows": delimited([["Messages"], ['[3월] "report'], [], *TABLE[:2], [""] * 4, [], TABLE[2]]),
    "joined files": delimited(TABLE[:2]) + "\ufeff" + delimited(TABLE[::2]),
    "xlsx": workbook(TABLE),
    "xlsx with notes": workbook([["Comment"], ["by the day"]], [["Report"], [], *([None, *row] for row in TABLE)]),
    "xlsx in two sheets": workbook(TABLE[:2], [TABLE[0], [7, "agent", 737, ROWS[1]["time"]]]),
    "parquet": parquet(pa.Table.from_pylist(ROWS)),
    "typed parquet": parquet(
        pa.table(
            {
                "conversation_id": [7.0, 7.0],
                "role": pa.array(["customer", "agent"]).dictionary_encode(),
                "text": [row["text"].encode() for row in ROWS],
                "time": pa.array([turn.time for turn in TURNS], pa.timestamp("ns", "Asia/Seoul")),
            }
        )
    ),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_a_file_reads_alike_however_it_was_saved(tmp_path, content):
    assert read(tmp_path, content) == TURNS


@pytest.mark.parametrize("encoding", ["cp949", "utf-16"])
def test_a_korean_export_needs_its_encoding_and_zone_and_nothing_else(tmp_path, encoding):
    content = "상담 내역\n상담번호,날짜,시간,화자,대화 내용\nA1,2026. 3. 4.,오후 6:30,고객,환불해 주세요\n".encode(
        encoding
    )
    assert read(tmp_path, content, encoding=encoding, timezone="Asia/Seoul") == [
        Turn("A1", "customer", "환불해 주세요", time=TURN.time)
    ]
    with pytest.raises(TonewireError, match=r"line 1: not UTF-8.*--encoding"):
        read(tmp_path, content)


def test_a_workbooks_date_and_time_cells_are_joined(tmp_path):
    content = workbook([["Date", "Time", "Message"], [datetime(2026, 3, 4), time(18, 30), "hi_x000D_\nthere"]])
    assert read(tmp_path, content, timezone="Asia/Seoul") == [Turn(None, "customer", "hi\nthere", time=TURN.time)]


def test_quotes_in_a_tsv_without_quoting_are_kept(tmp_path):
    texts = ['"Great" service', '"never closed', "fine"]
    content = "id\ttext\n" + "".join(f"{number}\t{text}\n" for number, text in enumerate(texts))
    assert [turn.text for turn in read(tmp_path, content)] == texts


@pytest.mark.parametrize(
    ("line", "reason", "hint"),
    [
        ("Chats of March", "not_json", "JSON"),
        ("// exported today", "not_json", "remove the comment"),
        ("[" * 100_000, "too_large", "100 levels"),
        ("[" * 101 + "]" * 101, "too_large", "100 levels"),
        ('"4821"', "not_json", "one object for each turn"),
        ('{"text": "환불"}'.encode("cp949"), "not_json", "--encoding"),
        ({"text": None}, "missing_field", "`text`"),
        ({"role": None}, "missing_field", "`role`"),
        ('{"conversation_id": 7, "words": "hi"}', "missing_field", "--map text="),
        ('{"message": "a", "body": "b"}', "invalid_field", "--map text="),
        ({"attributes": {"a": ["x"] * 20_000}}, "too_large", "attributes"),
        ({"role": "user"}, "unknown_role", "--map customer=user"),
        ({"queue": ["a"]}, "invalid_field", "`queue`"),
        ({"conversation_id": "1.23457E+15"}, "invalid_field", "rounded"),
        ({"time": "03/04/2026"}, "invalid_time", "--date-order"),
        ({"text": "한" * 21_846}, "too_large", "64 KiB"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_a_bad_line_is_named_with_its_cause_and_the_rest_is_read(tmp_path, line, reason, hint):
    line = json.dumps(CLEAN | line) if isinstance(line, dict) else line
    content = b"\n".join(each if isinstance(each, bytes) else each.encode() for each in [LINE, line, LINE])
    turns, (error,) = refusals(tmp_path, content)
    assert (turns, error.reason) == ([TURN, TURN], reason)
    assert "turns, line 2: " in str(error)
    assert hint in str(error)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("7,customer,late, and broken", "line 3: more cells than the header"),
        ('7,customer,"he said "no" to me"', "line 3: a quote is out of place"),
        ('7,customer,"never closed\n7,agent,b\n7,agent,"c"', "lines 3 to 5: a quote"),
        ("Total,12", "line 3: no `text`"),
    ],
)
def test_a_wrongly_split_row_is_never_read_as_a_turn(tmp_path, row, message):
    turns, (error,) = refusals(tmp_path, f"conversation_id,role,text\n7,agent,a\n{row}\n7,agent,z\n")
    assert [turn.text for turn in turns] == ["a", "z"]
    assert message in str(error)


@pytest.mark.parametrize("field", ["role", "time", "attributes", "conversation_id"])
@pytest.mark.parametrize("value", ["김철수", "Swordfish", "1988-03-04T00:00:00Z", "4821", {"4821": "김철수"}])
def test_a_message_never_quotes_a_misplaced_value(tmp_path, field, value):
    _, errors = refusals(tmp_path, json.dumps(CLEAN | {"text": "4821 " * 20_000, field: value}))
    assert errors
    assert not any(secret in errors[0].cause.lower() for secret in ("김철수", "swordfish", "1988", "4821"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (SAVED["gzip"][:-9], "cut short"),
        (SAVED["xlsx"][:-90], "cut short"),
        (SAVED["parquet"][:-9], "cut short"),
        (SAVED["indented array"][:-1], "line 14: not JSON"),
        (SAVED["indented array"].replace('"agent"', "agent"), "line 10: not JSON"),
        (b"\xd0\xcf\x11\xe0 an old workbook", "save it as .xlsx"),
        ("7,customer,my pin is 4821\n", "--map text=COLUMN"),
        ("Case Ref,role,text\n7,agent,PIN?\n7,customer,4821\n", "--map conversation_id=COLUMN"),
        ("conversation_id,role,text\n7,customer,hi\n,agent,PIN?\n,customer,4821\n", "unmerging cells"),
        ("text,words\n,hello\n,bye\n", "every message is empty"),
        ("text,time\n" + "hi,2026-03-04 09:30\n" * 2000, "none of its first 1,000 rows"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_nothing_is_taken_from_a_file_that_cannot_be_read_rightly(tmp_path, content, message):
    with pytest.raises(TonewireError, match=message) as raised:
        refusals(tmp_path, content)
    assert "4821" not in raised.value.args[0].replace(str(tmp_path), "")


def test_a_folder_and_a_glob_give_their_files_and_pass_over_litter(tmp_path):
    (tmp_path / "march [old]").mkdir()
    (tmp_path / "march [old]" / "a.CSV").write_text(delimited(TABLE[::2]))
    (tmp_path / "z.jsonl.gz").write_bytes(gzip.compress(LINE.encode()))
    for litter in ("~$a.xlsx", ".hidden.csv", "_SUCCESS", "README.md"):
        (tmp_path / litter).write_text("junk")
    assert list(read_turns(tmp_path)) == TURNS
    assert list(read_turns(tmp_path / "march [old]")) == list(read_turns(tmp_path / "**" / "*.CSV")) == TURNS[1:]
    with pytest.raises(TonewireError, match="no such file"):
        read_turns(tmp_path / "*.tsv")


def test_the_truth_in_a_table_reads_as_it_does_in_json(tmp_path):
    (path := tmp_path / "train.csv").write_text('Question,Mood,INTENT,Borrowed\nhi,neutral,"[""a"", ""b""]",TRUE\n')
    (row,) = read_rows(path, ReadSettings(map=["sentiment=mood"]))
    assert [row.fields[name] for name in ("sentiment", "intent", "borrowed")] == ["neutral", ["a", "b"], True]
    assert (row.turn, row.place) == (Turn(None, "customer", "hi"), f"{path}, line 2")


def test_a_turns_id_depends_on_the_key_and_not_on_how_its_time_is_written():
    seoul = Turn("7", "customer", TURN.text, time=TURN.time.astimezone(ZoneInfo("Asia/Seoul")))
    assert turn_id(TURN, b"one") == turn_id(seoul, b"one") != turn_id(TURN, b"two")


def test_a_turn_keeps_its_words_out_of_logs():
    assert "please" not in repr(TURN)


VENDORS = ["Transcript", "ParticipantId", "ContactId", "Segments", "entries", "parties", "dialog", "analysis", "body"]
NAMES = st.sampled_from([*RANKS, *VENDORS, "type"])
SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.datetimes().map(str)
VALUES = st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner), max_leaves=8)


@given(VALUES | st.dictionaries(NAMES, VALUES, max_size=3).map(lambda fields: CLEAN | fields))
def test_any_record_becomes_turns_or_rejections(record):
    for part in Decoder(ReadSettings(timezone="UTC")).parts(record, TURN.time, {}):
        assert isinstance(part, InvalidTurn) or part.turn.time is None or 2000 <= part.turn.time.year <= 2026


def test_a_missing_speaker_holds_its_conversation_back_from_storage(tmp_path):
    (path := tmp_path / "a.csv").write_text("chat_id,role,text\n1,,Hello\n1,customer,a\n2,customer,b\n")
    reader = FileReader(ReadSettings(), storing=True, on_invalid=lambda error: None)
    assert [each.row.turn.text for each in reader.read([str(path)])] == ["b"]


def test_two_stray_quotes_in_a_tsv_merge_no_rows(tmp_path):
    texts = ['"why so small', "which size?", 'I ordered 27"']
    assert [turn.text for turn in read(tmp_path, "id\ttext\n" + "".join(f"1\t{text}\n" for text in texts))] == texts


def test_a_header_cell_may_be_wrapped(tmp_path):
    content = '보고서\n상담번호,화자,"일시\n(KST)",내용\n1,고객,2026-03-04 18:30,안녕\n'
    assert read(tmp_path, content) == [Turn("1", "customer", "안녕", time=TURN.time)]


def test_a_parquet_day_is_joined_with_its_clock_time(tmp_path):
    table = pa.table(
        {"date": pa.array([datetime(2026, 3, 4)], pa.timestamp("ns")), "time": ["18:30:00"], "text": ["a"]}
    )
    assert read(tmp_path, parquet(table), timezone="Asia/Seoul")[0].time == TURN.time


def test_repeats_count_in_parquet_times_to_the_minute(tmp_path):
    rows = [CLEAN | {"time": TURN.time.replace(minute=minute)} for minute in (30, 30, 31)]
    assert len({turn_id(turn, b"key") for turn in read(tmp_path, parquet(pa.Table.from_pylist(rows)))}) == 3


@pytest.mark.parametrize(("name", "pairs"), [("Negative Share", []), ("votes", ["negative_share=votes"])])
def test_a_negative_share_is_a_number_under_any_name(tmp_path, name, pairs):
    (path := tmp_path / "train.csv").write_text(f"text,{name}\na,0.4\nb,\n")
    assert [row.fields["negative_share"] for row in read_rows(path, ReadSettings(map=pairs))] == [0.4, None]
