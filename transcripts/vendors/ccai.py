"""Google Contact Center AI Insights conversations."""

from tonewire.transcripts.names import bare
from tonewire.transcripts.times import EARLIEST
from tonewire.transcripts.values import Fields, as_number, inside
from tonewire.transcripts.vendors.said import Reading


def read_ccai(record: Fields) -> Reading | None:
    entries = record.get("entries")
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        return None
    names = {bare(name) for entry in entries[:1] for name in entry}
    if "starttimestampusec" not in names and not names <= {"text", "role", "userid", "speakerid"}:
        return None
    name = inside(record, ["conversation_info", "conversation_id"]) or inside(record, ["conversation_id"])
    return Reading({"conversation_id": name}, [_turn(entry, number) for number, entry in enumerate(entries, start=1)])


def _turn(entry: Fields, number: int) -> Fields:
    start = as_number(inside(entry, ["start_timestamp_usec"]))
    # It is an epoch in some files, and an offset from the start of the call in others.
    on_the_clock = start is not None and start >= EARLIEST.timestamp() * 1e6
    return {
        "role": inside(entry, ["role"]),
        "text": inside(entry, ["text"]),
        "message_id": f"#{number}" if start is None else f"@{start:.0f}#{number}",
        "time": start if on_the_clock else None,
        "sequence": start,
        "speaker_id": inside(entry, ["user_id"]),
    }
