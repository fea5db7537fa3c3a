"""Vendors' transcripts and live events, recognised by their shape."""

import msgspec

from tonewire.transcripts.errors import InvalidTurn
from tonewire.transcripts.values import Fields
from tonewire.transcripts.vendors.amazon import read_amazon
from tonewire.transcripts.vendors.ccai import read_ccai
from tonewire.transcripts.vendors.intercom import read_intercom
from tonewire.transcripts.vendors.said import Reading
from tonewire.transcripts.vendors.vcon import read_vcon

_TELLING_NAMES = frozenset(
    ["Transcript", "ContentType", "EventType", "Segments", "UtteranceEvent", "CategoryEvent", "entries", "parties"]
) | {"conversation_parts"}


def read_vendor(record: Fields) -> Reading | None:
    """None for a record of no vendor's shape. Raises `InvalidTurn`."""
    if _TELLING_NAMES.isdisjoint(record):
        return None
    try:
        return read_amazon(record) or read_ccai(record) or read_vcon(record) or read_intercom(record)
    except msgspec.ValidationError as error:
        raise InvalidTurn("invalid_field", str(error).replace("`$.", "`")) from None
