"""vCon, the IETF's container for a conversation (draft-ietf-vcon-vcon-core)."""

import base64
import re
from collections.abc import Iterator

import msgspec

from tonewire.transcripts.errors import InvalidTurn
from tonewire.transcripts.names import bare
from tonewire.transcripts.values import Fields, inside, opened
from tonewire.transcripts.vendors.said import Reading

_WORDLESS = ("transfer", "incomplete", "recordingset")
_CONTACT_DETAIL = re.compile(r"@|\d{3}")


class _Party(msgspec.Struct):
    role: str | None = None
    name: str | None = None
    mailto: str | None = None
    tel: str | None = None
    meta: Fields | None = None


class _Dialog(msgspec.Struct):
    type: str = "text"
    start: str | float | None = None
    parties: int | list[int | list[int] | None] | None = None
    originator: int | None = None
    mediatype: str | None = None
    mimetype: str | None = None
    encoding: str | None = None
    body: object = None
    message_id: str | None = None


class _Analysis(msgspec.Struct):
    type: str = ""
    dialog: int | list[int] | None = None
    body: object = None


class _Vcon(msgspec.Struct):
    parties: list[_Party]
    dialog: list[_Dialog] = []
    analysis: list[_Analysis] = []
    uuid: str | None = None


def read_vcon(record: Fields) -> Reading | None:
    if not isinstance(record.get("parties"), list) or {"vcon", "dialog"}.isdisjoint(record):
        return None
    vcon = msgspec.convert(record, _Vcon, strict=False)
    return Reading({"conversation_id": vcon.uuid}, list(_turns(vcon)))


def _turns(vcon: _Vcon) -> Iterator[Fields | InvalidTurn]:
    transcripts = {
        number: opened(each.body)
        for each in vcon.analysis
        if bare(each.type) == "transcript"
        for number in (each.dialog if isinstance(each.dialog, list) else [each.dialog or 0])
    }
    for number, dialog in enumerate(vcon.dialog):
        try:
            if (kind := bare(dialog.type)) in _WORDLESS:
                continue
            if kind == "text" and dialog.body is not None:
                name = dialog.message_id or (None if dialog.start else f"#{number + 1}")
                first = dialog.parties[0] if isinstance(dialog.parties, list) and dialog.parties else dialog.parties
                speaker = _speaker(vcon, first if dialog.originator is None else dialog.originator)
                yield {"text": _body(dialog), "time": dialog.start, "message_id": name} | speaker
            elif kind in ("text", "recording"):
                yield from _transcribed(dialog, number, transcripts.get(number))
            else:
                raise InvalidTurn("invalid_field", "the dialog's type is neither text nor recording")
        except InvalidTurn as error:
            yield error


def _body(dialog: _Dialog) -> object:
    if not (dialog.mediatype or dialog.mimetype or "text/plain").lower().startswith("text/"):
        raise InvalidTurn("invalid_field", "the dialog's media type is not text; export its words as text/plain")
    if dialog.encoding != "base64url":
        return dialog.body
    try:
        return base64.urlsafe_b64decode(f"{dialog.body}==").decode()
    except ValueError:
        raise InvalidTurn("invalid_field", "the dialog's body is not UTF-8 in base64url") from None


def _transcribed(dialog: _Dialog, number: int, body: object) -> Iterator[Fields]:
    if body is None:
        raise InvalidTurn("missing_field", "the dialog holds no words and has no transcript; transcribe it first")
    lines = body if isinstance(body, list) else inside(body, ["transcript"]) or inside(body, ["segments"])
    if not isinstance(lines, list) or all(inside(line, ["speaker"]) is None for line in lines):
        raise InvalidTurn("missing_field", "no turn of the transcript has a speaker; export it with speakers")
    for position, line in enumerate(lines, start=1):
        speaker = inside(line, ["speaker"])
        yield {
            # A transcriber numbers the voices that it hears, and those need not be the parties' numbers.
            "role": f"speaker {speaker}" if isinstance(speaker, int) else speaker,
            "text": inside(line, ["text"]) or inside(line, ["message"]) or "",
            "time": dialog.start,
            "message_id": f"#{number + 1}.{position}",
        }


def _speaker(vcon: _Vcon, index: object) -> Fields:
    if not isinstance(index, int) or not 0 <= index < len(vcon.parties):
        raise InvalidTurn("missing_field", "the dialog has no speaker; give it an `originator` among the parties")
    party = vcon.parties[index]
    role = party.role or inside(party.meta, ["role"])
    names = (role, f"party {index}", party.name, party.mailto, party.tel)
    return {
        "role": tuple(name[:200] for name in names if name and isinstance(name, str)),
        "speaker_id": None if _CONTACT_DETAIL.search(party.name or "") else party.name,
    }
