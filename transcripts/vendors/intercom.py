"""Intercom conversations, whose opening message stands apart from the rest."""

from tonewire.transcripts.values import Fields, inside
from tonewire.transcripts.vendors.said import Reading

_ROLES = {"user": "customer", "lead": "customer", "admin": "agent", "team": "agent"}


def read_intercom(record: Fields) -> Reading | None:
    parts = inside(record, ["conversation_parts", "conversation_parts"])
    if not isinstance(parts, list) or not isinstance(source := record.get("source"), dict):
        return None
    messages = enumerate([{"created_at": record.get("created_at")} | source, *parts])
    said = [_turn(message, number) for number, message in messages if _is_said(message)]
    return Reading({"conversation_id": record.get("id")}, said)


def _is_said(message: object) -> bool:
    """A part without a body is an event, and the customer never sees a note."""
    return bool(inside(message, ["body"])) and not str(inside(message, ["part_type"])).startswith("note")


def _turn(message: object, number: int) -> Fields:
    author = inside(message, ["author", "type"])
    return {
        "role": _ROLES.get(str(author), author),
        "text": inside(message, ["body"]),
        "message_id": inside(message, ["id"]),
        "time": inside(message, ["created_at"]),
        "sequence": number,
        "speaker_id": inside(message, ["author", "id"]),
    }
