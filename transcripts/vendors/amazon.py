"""Amazon Connect chats, Contact Lens and Transcribe Call Analytics, as files and as live events."""

import re

import msgspec

from tonewire.transcripts.names import bare
from tonewire.transcripts.values import Fields, inside, opened
from tonewire.transcripts.vendors.said import Reading

_ROLES = {"SUPERVISOR": "agent", "CUSTOM_BOT": "bot"}
_LANGUAGE = re.compile(r"[a-z]{2,3}([-_]\w+)?")
_ITEM_NAMES = frozenset(["ParticipantId", "ParticipantRole", "AbsoluteTime"])


class _Item(msgspec.Struct, rename="pascal"):
    id: str | None = None
    type: str = "MESSAGE"
    content: str | None = None
    content_type: str = "text/plain"
    participant_id: str | None = None
    participant_role: str | None = None
    display_name: str | None = None
    absolute_time: str | None = None
    time: dict[str, str] = {}
    begin_offset_millis: int | None = None


class _Utterance(_Item):
    utterance_id: str | None = None
    transcript: str | None = None
    is_partial: bool = False


class _Segment(msgspec.Struct, rename="pascal"):
    transcript: _Item | None = None
    """Other segments hold partial utterances, categories or summaries."""


class _Contact(msgspec.Struct, rename="pascal"):
    initial_contact_id: str | None = None
    contact_id: str | None = None
    job_name: str | None = None
    customer_metadata: "_Contact | None" = None
    channel: str | None = None
    language_code: str | None = None
    participants: list[_Item] = []
    transcript: list[_Item] = []
    segments: list[_Segment] = []
    utterance_event: _Utterance | None = None


def read_amazon(record: Fields) -> Reading | None:
    first = inside(record.get("Transcript"), ["0"])
    whole = (isinstance(first, dict) and not _ITEM_NAMES.isdisjoint(first)) or record.get("Transcript") == []
    chat_event = {"AbsoluteTime", "ContentType", "Type"} <= record.keys()
    lens_event = "ContactId" in record and ("Segments" in record or {"EventType", "InstanceId"} <= record.keys())
    if not (whole or chat_event or lens_event or "UtteranceEvent" in record or "CategoryEvent" in record):
        return None
    contact = msgspec.convert(record, _Contact, strict=False)
    items = contact.transcript + [segment.transcript for segment in contact.segments if segment.transcript]
    if chat_event:
        items.append(msgspec.convert(record, _Item, strict=False))
    if (heard := contact.utterance_event) and not heard.is_partial:
        items.append(msgspec.structs.replace(heard, id=heard.utterance_id, content=heard.transcript))
    roles = {each.participant_id: each.participant_role for each in contact.participants if each.participant_id}
    about = contact.customer_metadata or contact
    shared: Fields = {
        # `ContactId` changes on a transfer.
        "conversation_id": contact.initial_contact_id
        or about.initial_contact_id
        or about.contact_id
        or contact.contact_id
        or contact.job_name,
        "channel": (contact.channel or ("chat" if any(item.absolute_time for item in items) else "voice")).lower(),
        "language": contact.language_code if _LANGUAGE.fullmatch(contact.language_code or "") else None,
    }
    return Reading(shared, [_turn(item, roles) for item in items if bare(item.type) == "message"], whole)


def _turn(item: _Item, roles: dict[str, str | None]) -> Fields:
    role = item.participant_role or roles.get(item.participant_id or "") or item.participant_id
    offset = item.begin_offset_millis
    return {
        "role": _ROLES.get(role or "", role),
        "text": item.content if item.content_type.lower().startswith("text/") else _interactive(item.content),
        "message_id": item.id if offset is None else f"{item.id or ''}@{offset}",
        "time": item.absolute_time or item.time.get("AbsoluteTime"),
        "sequence": offset,
        "speaker_id": item.display_name or (None if item.participant_id == role else item.participant_id),
    }


def _interactive(content: str | None) -> object:
    """The words of a picker or of the reply to one. The rest is layout."""
    if not isinstance(message := opened(content), dict):
        return content
    return inside(message, ["data", "content", "title"]) or inside(message, ["action"]) or ""
