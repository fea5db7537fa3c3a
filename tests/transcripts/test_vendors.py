import base64
import json
from datetime import UTC, datetime

import pytest

from tests.transcripts.reading import read, refusals
from tonewire.transcripts import Turn

AT = "2026-03-04T09:30:00Z"
MOMENT = datetime(2026, 3, 4, 9, 30, tzinfo=UTC)


def said(turns):
    return [(turn.role, turn.text) for turn in turns]


def chat_item(role, content, kind="MESSAGE", media="text/markdown"):
    return {
        "AbsoluteTime": AT,
        "Id": role,
        "Type": kind,
        "ContentType": media,
        "Content": content,
        "ParticipantRole": role,
    }


def test_a_connect_chat_is_keyed_on_its_first_contact_and_its_events_are_no_turns(tmp_path):
    picker = json.dumps({"templateType": "ListPicker", "data": {"content": {"title": "Which order?"}}})
    items = [
        chat_item("CUSTOMER", None, "EVENT", "application/vnd.amazonaws.connect.event.participant.joined"),
        chat_item("CUSTOM_BOT", picker, media="application/vnd.amazonaws.connect.message.interactive"),
        chat_item("CUSTOMER", "The **late** one"),
        chat_item("SUPERVISOR", "Sorry") | {"DisplayName": "Desk 4"},
    ]
    turns = read(tmp_path, {"ContactId": "second", "InitialContactId": "first", "Transcript": items})
    assert said(turns) == [("bot", "Which order?"), ("customer", "The late one"), ("agent", "Sorry")]
    assert turns[2] == Turn("first", "agent", "Sorry", "SUPERVISOR", MOMENT, "Desk 4", channel="chat")


def test_a_chat_message_is_read_out_of_its_sns_envelope(tmp_path):
    message = json.dumps(chat_item("CUSTOMER", "hi") | {"InitialContactId": "first", "ContactId": "second"})
    envelope = {"Type": "Notification", "TopicArn": "arn", "Message": message, "Timestamp": "2026-03-05T00:00:00Z"}
    assert read(tmp_path, envelope) == [Turn("first", "customer", "hi", "CUSTOMER", MOMENT, channel="chat")]


def call(pin):
    return {
        "LanguageCode": "en-US",
        "Participants": [
            {"ParticipantId": "1", "ParticipantRole": "AGENT"},
            {"ParticipantId": "2", "ParticipantRole": "CUSTOMER"},
        ],
        "Transcript": [
            {"Id": "t", "ParticipantId": "2", "Content": pin, "BeginOffsetMillis": 900},
            {"Id": "t", "ParticipantId": "1", "Content": "What is your PIN?", "BeginOffsetMillis": 0},
        ],
    }


def test_a_call_goes_by_offset_has_no_clock_time_and_is_named_after_its_content(tmp_path):
    turns = read(tmp_path, call("no"))
    assert said(turns) == [("agent", "What is your PIN?"), ("customer", "no")]
    assert {(turn.time, turn.language, turn.conversation_id) for turn in turns} == {
        (None, "en-US", turns[0].conversation_id)
    }
    assert turns == read(tmp_path, json.dumps(call("no"), indent=2))
    assert turns[0].conversation_id != read(tmp_path, call("why"))[0].conversation_id


def test_a_calls_name_does_not_give_its_secrets_away(tmp_path):
    assert len({read(tmp_path, call(pin))[0].conversation_id for pin in ("4821", "9177")}) == 1


def test_transcribe_call_analytics(tmp_path):
    item = {"ParticipantRole": "CUSTOMER", "Content": "hi", "BeginOffsetMillis": 5, "Id": "t", "Items": []}
    job = {"JobName": "job-1", "Participants": [{"ParticipantRole": "AGENT"}], "Transcript": [item]}
    assert read(tmp_path, job) == [Turn("job-1", "customer", "hi", "t@5", channel="voice")]
    heard = {"UtteranceId": "t", "ParticipantRole": "CUSTOMER", "Transcript": "hi", "BeginOffsetMillis": 5}
    events = [{"UtteranceEvent": heard | {"IsPartial": partial}} for partial in (True, False)] + [{"CategoryEvent": {}}]
    assert read(tmp_path, events, map=["conversation_id=@file"]) == [
        Turn("turns", "customer", "hi", "t@5", channel="voice")
    ]


def test_only_contact_lens_final_segments_are_turns(tmp_path):
    event = {"ContactId": "c", "InstanceId": "i", "EventType": "STARTED"}
    segments = [
        {"Utterance": {"ParticipantRole": "AGENT", "PartialContent": "Hel"}},
        {"Transcript": {"ParticipantRole": "AGENT", "Content": "Hello", "Id": "t", "BeginOffsetMillis": 0}},
        {"Categories": {}},
    ]
    assert said(read(tmp_path, [event, event | {"EventType": "SEGMENTS", "Segments": segments}])) == [
        ("agent", "Hello")
    ]


@pytest.mark.parametrize(("start", "time"), [(5_000_000, None), (str(int(MOMENT.timestamp() * 1e6)), MOMENT)])
def test_a_ccai_timestamp_is_a_time_only_if_it_is_no_offset(tmp_path, start, time):
    roles = ["AUTOMATED_AGENT", "END_USER", "AGENT"]
    entries = [{"text": "hi", "role": role, "user_id": 2, "start_timestamp_usec": start} for role in roles]
    turns = read(tmp_path, {"entries": entries})
    assert [(t.role, t.agent_id, t.time) for t in turns] == [
        ("bot", None, time),
        ("customer", None, time),
        ("agent", "2", time),
    ]
    assert len({turn.conversation_id for turn in turns} - {None}) == 1


PARTIES = [{"name": "Help Desk"}, {"mailto": "someone@example.com"}]


def test_vcon_parties_without_a_role_are_mapped_and_never_guessed(tmp_path):
    packed = base64.urlsafe_b64encode("<p>아직요</p>".encode()).decode().rstrip("=")
    dialog = [
        {"type": "TEXT", "start": AT, "parties": [0, 1], "body": "Fixed?"},
        {"type": "transfer"},
        {"type": "text", "start": AT, "parties": [0, 1], "originator": 1, "encoding": "base64url", "body": packed},
    ]
    vcon = {"uuid": "u", "parties": PARTIES, "dialog": dialog}
    turns, errors = refusals(tmp_path, vcon)
    assert (turns, len(errors)) == ([], 2)
    assert "turn 2: unknown role 'party1'" in str(errors[1])
    for pairs in ("agent=party0,customer=party1", "agent=help desk,customer=someone@example.com"):
        assert said(read(tmp_path, vcon, map=[pairs])) == [("agent", "Fixed?"), ("customer", "아직요")]


def test_a_vcon_recording_needs_a_transcript_with_speakers(tmp_path):
    def vcon(transcript):
        analysis = [{"type": "transcript", "dialog": 0, "body": {"transcript": transcript}}]
        return {"uuid": "u", "parties": PARTIES, "dialog": [{"type": "recording", "start": AT}], "analysis": analysis}

    lines = [{"speaker": "Agent", "message": "Hello"}, {"speaker": "Customer", "message": "Hi"}]
    assert said(read(tmp_path, vcon(lines))) == [("agent", "Hello"), ("customer", "Hi")]
    turns, (error,) = refusals(tmp_path, vcon("Hello\n\nHi"), map=["customer=*"])
    assert (turns, "has a speaker" in str(error)) == ([], True)


def test_an_intercom_conversation_has_its_opening_message_and_no_events_or_notes(tmp_path):
    bodies = [("assignment", None), ("note", "A regular"), ("comment", "<p>Sorry</p>")]
    parts = [{"part_type": kind, "body": body, "author": {"type": "admin"}} for kind, body in bodies]
    record = {
        "id": "5",
        "source": {"body": "<p>Charged twice!</p>", "author": {"type": "user"}},
        "conversation_parts": {"conversation_parts": parts},
    }
    assert [(turn.conversation_id, turn.role, turn.text) for turn in read(tmp_path, record)] == [
        ("5", "customer", "Charged twice!"),
        ("5", "agent", "Sorry"),
    ]
