import pytest

from tests.transcripts.reading import read, refusals
from tonewire.transcripts import TonewireError, Turn
from tonewire.transcripts.settings import ReadSettings


@pytest.mark.parametrize(
    "header",
    ["Conversation ID,ROLE,Text", "sessionId,Speaker,Utterance", "ticket-id,sender type,Body ", "상담 ID,발화자,내용"],
)
def test_usual_names_need_no_map(tmp_path, header):
    assert read(tmp_path, f"{header}\n7,Customer,hi\n") == [Turn("7", "customer", "hi", "#1")]


def test_usual_role_words_need_no_map(tmp_path):
    words = {"고객": "customer", "CALLER": "customer", "상담원": "agent", "상담사(2팀)": "agent", " Agent 2": "agent"}
    words |= {"챗봇": "bot", "Virtual Agent": "bot", "시스템": "system"}
    rows = [{"conversation_id": 7, "role": word, "text": "hi"} for word in words]
    assert [turn.role for turn in read(tmp_path, rows)] == list(words.values())


def test_a_map_reaches_nested_fields_and_json_inside_strings(tmp_path):
    record = {"id": 7, "From": {"isStaff": True}, "payload": '{"parts": [{"words": "hi"}]}', "plan.tier": 2}
    pairs = ["conversation_id=id, role=from.is_staff", "agent=true", "text=payload.parts[0].words"]
    assert read(tmp_path, record, map=[*pairs, "attributes.tier=plan.tier"]) == [
        Turn("7", "agent", "hi", "#1", attributes={"tier": "2"})
    ]


def test_a_map_takes_speakers_by_name_a_file_as_a_conversation_and_offsets_as_order(tmp_path):
    content = "time,who,line\n9.5,Kim,second\n2,Lee,first\n11,Park,third\n"
    turns = read(tmp_path, content, map=["conversation_id=@file,sequence=time,text=line,customer=Lee,Park", "agent=*"])
    assert [(turn.conversation_id, turn.role, turn.text) for turn in turns] == [
        ("turns", "customer", "first"),
        ("turns", "agent", "second"),
        ("turns", "customer", "third"),
    ]


def test_an_empty_speaker_is_not_anyone(tmp_path):
    turns, (error,) = refusals(tmp_path, "conversation_id,role,text\n7,,hi\n", map=["customer=*"])
    assert (turns, error.reason) == ([], "missing_field")


def test_a_misspelt_column_is_an_error_unless_the_file_is_in_our_own_names(tmp_path):
    assert read(tmp_path, {"text": "hi"}, map=["time=Writen"]) == [Turn(None, "customer", "hi")]
    with pytest.raises(TonewireError, match="no row has 'Writen'"):
        read(tmp_path, {"text": "hi", "Written": 1774344600}, map=["time=Writen"])


def test_a_time_under_an_unknown_name_is_pointed_out(tmp_path, caplog):
    assert read(tmp_path, "text,Logged\nhi,2026-03-04 09:30\n") == [Turn(None, "customer", "hi")]
    assert "if 'Logged' is theirs, name it with --map time=" in caplog.text


def test_turns_inherit_from_their_conversation(tmp_path):
    chat = {"ref": "c", "queue": "billing", "log": [{"role": "agent", "text": "a"}, {"role": "bot", "text": "b"}]}
    assert read(tmp_path, {"results": [chat]}, map=["conversation_id=ref", "turns=log"]) == [
        Turn("c", "agent", "a", "#1", queue="billing"),
        Turn("c", "bot", "b", "#2", queue="billing"),
    ]


@pytest.mark.parametrize(
    ("settings", "hint"),
    [
        ({"map": ["Body=words"]}, "ours=theirs"),
        ({"map": ["agent=Kim", "customer=kim"]}, "another role"),
        ({"encoding": "korean-ish"}, "unknown encoding"),
    ],
)
def test_a_bad_setting_is_refused_before_any_reading(settings, hint):
    with pytest.raises(TonewireError, match=hint):
        ReadSettings(**settings)


def test_speakers_under_an_unknown_name_are_refused_but_a_category_is_not(tmp_path):
    content = "User,Message\n상담원,비밀번호는요?\n고객,4821\n"
    with pytest.raises(TonewireError, match=r"'User' seems.*--map role="):
        read(tmp_path, content)
    assert len(read(tmp_path, content, map=["customer=*"])) == 2
    assert len(read(tmp_path, "Team,Message\nsupport,agent\nsales,customer\n")) == 2


SAID = {"role": "agent", "text": "hi"}


@pytest.mark.parametrize(
    ("record", "pairs"),
    [
        ({"id": "c", "comments": [SAID | {"id": 901}]}, ["conversation_id=id"]),
        ({"conversation_id": "c", "messages": [SAID | {"contact_id": "u"}]}, []),
        ({"id": "c", "messages": [SAID | {"contact_id": "u"}]}, []),
        ({"conversationId": "c", "transcripts": [{"transcriptId": "t", "phrases": [SAID]}]}, ["turns=phrases"]),
        ({"ref": "c", "data": [SAID | {"conversation_id": "x"}]}, ["conversation_id=ref"]),
        ({"chat_id": "x", "messages": [SAID | {"ref": "c"}]}, ["conversation_id=ref"]),
        ({"id": "export", "messages": [SAID | {"chat_id": "c"}]}, []),
        ({"session_id": "export", "chats": [{"id": "c", "messages": [SAID]}]}, []),
    ],
)
def test_a_nested_turn_gets_its_conversations_id_without_a_warning(tmp_path, caplog, record, pairs):
    assert [turn.conversation_id for turn in read(tmp_path, record, map=pairs)] == ["c"]
    assert not caplog.text


def test_a_speaker_outranks_a_user_type(tmp_path):
    assert read(tmp_path, "user_type,speaker,text\nguest,agent,hi\n")[0].role == "agent"


def test_a_bare_id_that_repeats_at_another_time_is_refused(tmp_path):
    content = "chat_id,ID,time,role,text\n1,9,1774344600,고객,네\n1,9,1774344900,고객,네\n"
    with pytest.raises(TonewireError, match=r"line 3: .*--map message_id="):
        read(tmp_path, content)
    assert [turn.message_id for turn in read(tmp_path, content, map=["message_id="])] == [None, None]


@pytest.mark.parametrize(
    ("name", "hour"), [("timestamp_utc", 9), ("timeUTC", 9), ("Time (GMT-05:00)", 14), ("일시(KST)", 0), ("time", 8)]
)
def test_a_zone_in_the_columns_name_outranks_the_setting(tmp_path, name, hour):
    assert read(tmp_path, f"{name},text\n2026-03-04 09:30,hi\n", timezone="Europe/Paris")[0].time.hour == hour
