"""A short cut for the usual record, which is one turn in Tonewire's own fields, with nothing in them to mend.

It gives what `Decoder` would, or nothing. A property test holds the two together.
"""

from datetime import datetime
from typing import Annotated, Literal

import msgspec
from msgspec import Meta

from tonewire.transcripts.decode import ALREADY_READ
from tonewire.transcripts.errors import InvalidTurn
from tonewire.transcripts.mapping import FieldMap
from tonewire.transcripts.markup import plain
from tonewire.transcripts.times import read_time, stated_time
from tonewire.transcripts.turn import Role, Turn
from tonewire.transcripts.values import is_blank

_Name = Annotated[str, Meta(pattern=r"\A(?! |.*E\+|.*e\+)[ -~가-힣]{1,200}(?<! )(?<!\.0)\Z")]


class _Tidy(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    conversation_id: _Name
    role: Role
    text: str
    message_id: _Name | None = None
    time: Annotated[str, Meta(pattern=r"\A\d{4}-\d\d-\d\dT")] | int | float | None = None
    agent_id: _Name | None = None
    queue: _Name | None = None
    channel: _Name | None = None
    language: _Name | None = None
    attributes: dict[str, str] = {}
    as_sent: Literal[1] | None = msgspec.field(default=None, name=ALREADY_READ)


_decode = msgspec.json.Decoder(_Tidy).decode


def tidy_turn(value: bytes, received: datetime, mapping: FieldMap) -> Turn | None:
    try:
        said = _decode(value)
        if not said.as_sent and (mapping.sources or mapping.role({"role": said.role}) != said.role):
            return None
        details = said.agent_id, said.queue, said.channel, said.language
        if any(map(is_blank, filter(None, (said.conversation_id, said.message_id, *details)))):
            return None
        stated = stated_time(None, said.time)
        time = read_time(stated, None, None, received) if stated else None
        text = said.text if said.as_sent else plain(said.text)
        return Turn(said.conversation_id, said.role, text, said.message_id, time, *details, said.attributes)
    except (ValueError, InvalidTurn):
        return None
