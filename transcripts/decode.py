"""From one record, on the wire or in a file, to its turns: one, several, or none for an event."""

import hashlib
import re
import unicodedata
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime, tzinfo
from typing import TypeGuard

import msgspec
from msgspec.structs import replace

from tonewire.transcripts.entry import stand_in
from tonewire.transcripts.errors import InvalidTurn, NoSpeaker
from tonewire.transcripts.limits import MAX_NAME_CHARACTERS, MAX_RECORD_BYTES
from tonewire.transcripts.markup import plain
from tonewire.transcripts.names import RANKS, bare, usual
from tonewire.transcripts.settings import DEFAULT_READING, ReadSettings
from tonewire.transcripts.times import EARLIEST, has_seconds, read_time, stated_time, zone_in
from tonewire.transcripts.turn import Turn
from tonewire.transcripts.values import Fields, as_number, as_sequence, as_text, is_blank, opened
from tonewire.transcripts.vendors import read_vendor

ALREADY_READ = "tonewire"
"""The field that marks a record of `send`, which the worker must not map or strip of markup a second time."""

_SHARED = ("conversation_id", "agent_id", "queue", "channel", "language", "attributes")
_ROUNDED = re.compile(r"\d[.,]\d+[Ee]\+\d+")
_END_OF_STRING = re.compile(r"""["']\s{0,8},""")
_EXACT_FLOATS = 10**15
_NOT_UNICODE = "a name or value is not valid Unicode"
_AS_SENT = DEFAULT_READING.mapping()
# How sure it is that a name gives the conversation's id. A `contact_id` may be a person's.
_DOUBTFUL, _LIKELY, _CERTAIN, _MAPPED = range(4)
_TO_OVERRIDE = "sureness to override"
"""Among what a record hands down: how sure an inner id must be to replace its own."""


class Part(msgspec.Struct, frozen=True):
    """A turn, with what else its record says of it."""

    turn: Turn
    fields: Fields
    sequence: float | None
    precise: bool
    """Its time states the seconds."""


Parts = Iterator[Part | InvalidTurn]


class Decoder:
    def __init__(self, reading: ReadSettings) -> None:
        self.mapping = reading.mapping()
        self._zone, self._order, self._redactor = reading.zone(), reading.date_order, reading.redactor()

    def parts(self, record: object, received: datetime, origin: Mapping[str, str]) -> Parts:
        """A record that is already an error gives that error. `origin` holds what `--map` calls `@file` or `@key`."""
        return self._parts(record, {}, received, origin, depth=0)

    def _parts(self, record: object, shared: Fields, at: datetime, origin: Mapping[str, str], depth: int) -> Parts:
        try:
            if isinstance(record, InvalidTurn):
                self._overhear_remains(record, at, origin)
                yield record
            elif isinstance(record, list) and not depth:
                for row in record:
                    yield from self._parts(row, shared, at, origin, depth + 1)
            elif not isinstance(record, dict) or depth > 4:
                raise InvalidTurn("not_json", "not a JSON object; write one object for each turn")
            elif record.get(ALREADY_READ) == 1:
                yield self._part(record, _AS_SENT.fields(record, {}), at, as_sent=True)
            elif record.get("Type") == "Notification" and "TopicArn" in record:  # Amazon SNS wraps what it delivers.
                yield from self._parts(opened(record.get("Message")), shared, at, origin, depth + 1)
            elif vendor := read_vendor(record):
                shared = _shared(shared) | vendor.shared | _shared(self.mapping.mapped(record, origin))
                parts = (self._vendor_part(turn, shared, at) for turn in vendor.turns)
                yield from self._named(parts, shared) if vendor.whole else parts
            else:
                yield from self._own(record, shared, at, origin, depth)
        except InvalidTurn as error:
            yield error
        except UnicodeError:
            yield InvalidTurn("invalid_field", _NOT_UNICODE)

    def _overhear_remains(self, error: InvalidTurn, at: datetime, origin: Mapping[str, str]) -> None:
        with suppress(InvalidTurn):
            fields = self.mapping.fields(error.remains, origin) if error.remains else {}
            if isinstance(name := fields.get("conversation_id"), str):
                # It runs on into the next field if that one's name is broken, and it is stored unmasked.
                _overhear(error, fields | {"conversation_id": _END_OF_STRING.split(name)[0]}, at)

    def _own(self, record: Fields, shared: Fields, at: datetime, origin: Mapping[str, str], depth: int) -> Parts:
        """A record of the user's own shape: a turn, a conversation with its `turns`, or an export with its `rows`."""
        fields = self.mapping.fields(record, origin)
        worded = "text" in fields and not isinstance(fields["text"], list | None)
        turns = opened(fields.get("turns"))
        if _lists_objects(turns) and (not worded or (turns and "role" not in fields)):
            sureness = self._sureness(record, origin)
            to_override = max(sureness + 1, _MAPPED)
            if isinstance(opened(fields.get("conversation_id")), list | None):  # Here `id` is no message's.
                fields["conversation_id"] = fields.get("message_id")
                sureness = to_override = _LIKELY  # It may be only an export's.
            shared = _inherited(shared, fields, sureness, to_override)
            parts = (part for turn in turns for part in self._parts(turn, shared, at, origin, depth + 1))
            yield from parts if "@key" in origin else self._named(parts, shared)  # A record may be only a piece.
        elif not worded and _lists_objects(rows := fields.get("rows")):
            sureness = self._sureness(record, origin)
            shared = _inherited(shared, fields, sureness, sureness if sureness >= _CERTAIN else _DOUBTFUL)
            for row in rows:
                yield from self._parts(row, shared, at, origin, depth + 1)
        else:
            if shared:
                fields |= _shared(_inherited(shared, fields, self._sureness(record, origin)))
            yield self._part(record, fields, at)

    def _sureness(self, record: Fields, origin: Mapping[str, str]) -> int:
        source, mapped = self.mapping.source(record, "conversation_id"), self.mapping.sources.get("conversation_id")
        if source == mapped or mapped in origin:
            return _MAPPED
        ranks = RANKS["conversation_id"]
        rank = ranks.get(usual(source), len(ranks))
        return _CERTAIN if rank < ranks["chatid"] else _LIKELY if rank < ranks["contactid"] else _DOUBTFUL

    def _vendor_part(self, turn: Fields | InvalidTurn, shared: Fields, at: datetime) -> Part | InvalidTurn:
        return turn if isinstance(turn, InvalidTurn) else self._part({}, shared | turn, at)

    def _named(self, parts: Parts, shared: Fields) -> Parts:
        """A whole conversation without an id is named after its content, so that it counts once however it arrives.

        The content is redacted first, or a PIN could be guessed back from the name.
        """
        if not is_blank(shared.get("conversation_id")):
            yield from parts
            return
        held = list(parts)
        good = [part for part in held if isinstance(part, Part)]
        if any(part.turn.conversation_id for part in good):
            yield from held
            return
        if len(good) < len(held):  # The rest would get another name once these are put right, and so count twice.
            left_out = InvalidTurn("missing_field", "left out, since its conversation has a bad turn and no id")
            yield from (left_out if isinstance(part, Part) else part for part in held)
            return
        digest, awaiting = hashlib.sha256(), ""
        for part in sorted(good, key=lambda part: (part.turn.time or EARLIEST, part.sequence or 0)):
            turn, awaiting = self._redactor(part.turn, awaiting)
            digest.update(msgspec.json.encode(turn))
        name = digest.hexdigest()[:24]
        for number, part in enumerate(good, start=1):
            turn = replace(part.turn, conversation_id=name, message_id=part.turn.message_id or f"#{number}")
            yield replace(part, turn=turn)

    def _part(self, record: Fields, fields: Fields, at: datetime, as_sent: bool = False) -> Part | InvalidTurn:
        try:
            stated = stated_time(fields.get("date"), fields.get("time"))
            sequence = as_sequence(fields["sequence"]) if "sequence" in fields else None
            named = (
                zone_in(self.mapping.source(record, "time") or self.mapping.source(record, "date")) if stated else None
            )
            turn = self._turn(fields, stated, named or self._zone, at, as_sent)
        except InvalidTurn as error:
            _overhear(error, fields, at)
            return error
        except UnicodeError:
            return InvalidTurn("invalid_field", _NOT_UNICODE)
        if sequence is not None and turn.conversation_id and turn.message_id is None and turn.time is None:
            turn = replace(turn, message_id=f"#{sequence:.15g}")
        return Part(turn, record | _with_truth(fields), sequence, stated is not None and has_seconds(stated))

    def _turn(self, fields: Fields, stated: str | None, zone: tzinfo | None, at: datetime, as_sent: bool) -> Turn:
        if fields.get("text") is None:
            hint = "" if "text" in fields else "; name its column or field with --map text=NAME"
            raise InvalidTurn("missing_field", f"no `text`{hint}")
        if len(text := as_text(fields["text"], "text")) > MAX_RECORD_BYTES:
            raise InvalidTurn("too_large", "the text is over the limit of 64 KiB; split the turn")
        conversation_id = _name(fields, "conversation_id")
        role = (_AS_SENT if as_sent else self.mapping).role(fields)
        if role is None and conversation_id is not None:
            raise NoSpeaker("missing_field", "no `role`; use --map role=NAME, or --map 'customer=*' if all are")
        return Turn(
            conversation_id=conversation_id,
            role=role or "customer",
            text=text if as_sent else plain(text),
            message_id=_name(fields, "message_id"),
            time=None if stated is None else read_time(stated, zone, self._order, at),
            agent_id=_name(fields, "agent_id") or (_name(fields, "speaker_id") if role == "agent" else None),
            queue=_name(fields, "queue"),
            channel=_name(fields, "channel"),
            language=_name(fields, "language"),
            attributes=_attributes(fields.get("attributes")),
        )


def _overhear(error: InvalidTurn, fields: Fields, at: datetime) -> None:
    """Gives the error its conversation and a stand-in, as far as the fields tell."""
    with suppress(InvalidTurn, UnicodeError):
        error.conversation_id = name = _name(fields, "conversation_id")
        if name and isinstance(text := fields.get("text"), str):
            mark = fields.get("message_id") or fields.get("time") or fields.get("sequence") or at
            error.stand_in = stand_in(name, plain(text[:MAX_RECORD_BYTES]), ascii(mark))


def _lists_objects(value: object) -> TypeGuard[list[object]]:
    return isinstance(value, list) and (not value or isinstance(value[0], dict))


def _shared(fields: Fields) -> Fields:
    return {name: fields[name] for name in _SHARED if not is_blank(fields.get(name))}


def _inherited(shared: Fields, fields: Fields, sureness: int, to_override: int = _DOUBTFUL) -> Fields:
    """A record's own values replace those from above, but its conversation id only if that is sure enough."""
    own, needed = _shared(fields), shared.get(_TO_OVERRIDE)
    if isinstance(needed, int) and sureness < needed:
        own.pop("conversation_id", None)
    return shared | own | ({_TO_OVERRIDE: to_override} if "conversation_id" in own else {})


def _name(fields: Fields, field: str) -> str | None:
    if (value := fields.get(field)) is None or is_blank(value):
        return None
    name = as_text(value, field).strip()
    if len(name) > MAX_NAME_CHARACTERS:
        raise InvalidTurn("invalid_field", f"`{field}` is over the limit of {MAX_NAME_CHARACTERS:,} characters")
    if _ROUNDED.fullmatch(name) or (isinstance(value, float) and abs(value) > _EXACT_FLOATS):
        raise InvalidTurn("invalid_field", f"a spreadsheet has rounded `{field}`; export that column as text")
    if name.endswith(".0") and name[:-2].isdecimal():  # pandas writes a column of whole numbers so if it has a gap.
        return name[:-2]
    return (name if name.isascii() else unicodedata.normalize("NFC", name).encode().decode()) or None


def _attributes(given: object) -> dict[str, str]:
    if is_blank(given):
        return {}
    if not isinstance(given := opened(given), dict):
        raise InvalidTurn("invalid_field", "`attributes` is not an object; to leave it out, use --map attributes=")
    encode = msgspec.json.Encoder(enc_hook=str).encode
    return {str(name): value if isinstance(value, str) else encode(value).decode() for name, value in given.items()}


def _with_truth(fields: Fields) -> Fields:
    """A table's cells spell lists, numbers and booleans as text."""
    for name in ("intent", "faq", "paraphrases"):
        if name in fields:
            fields[name] = opened(fields[name])
    if "borrowed" in fields:
        fields["borrowed"] = bare(str(fields["borrowed"])) in ("true", "yes", "y", "1", "예")
    if "negative_share" in fields and (
        (share := as_number(given := fields["negative_share"])) is not None or is_blank(given)
    ):
        fields["negative_share"] = share
    return fields
