"""Settings for reading turns."""

import re
from datetime import datetime, tzinfo
from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from msgspec import Meta, Struct

from tonewire.transcripts.entry import Redactor, redactor
from tonewire.transcripts.errors import TonewireError
from tonewire.transcripts.mapping import FieldMap
from tonewire.transcripts.times import DateOrder


class ReadSettings(Struct, frozen=True):
    """Raises `TonewireError` for a value that cannot be used."""

    timezone: Annotated[
        str | None, Meta(description="Zone of times that state none, such as Asia/Seoul. Unset, they are refused.")
    ] = None
    date_order: Annotated[
        DateOrder | None, Meta(description="How to read 03/04/2026. Unset, a date with two readings is refused.")
    ] = None
    encoding: Annotated[str, Meta(description="Of text files, such as cp949.")] = "utf-8"
    map: Annotated[
        list[str] | None,
        Meta(description="Your name for a field or role, as in text=payload.body or agent=Advisor. May be repeated."),
    ] = None
    mask: Annotated[
        list[str] | None, Meta(description="A regular expression for more personal data to mask. May be repeated.")
    ] = None

    def __post_init__(self) -> None:
        try:
            "a".encode(self.encoding)
        except (LookupError, ValueError):
            raise TonewireError(f"unknown encoding {self.encoding!r}; use a name such as utf-8 or cp949") from None
        self.zone()
        self.mapping()
        self.redactor()

    def mapping(self) -> FieldMap:
        return FieldMap(self.map or ())

    def redactor(self) -> Redactor:
        return redactor(self.mask or ())

    def zone(self) -> tzinfo | None:
        try:
            if self.timezone and re.fullmatch(r"[+-]\d\d:?\d\d", self.timezone):
                return datetime.strptime(self.timezone, "%z").tzinfo
            return ZoneInfo(self.timezone) if self.timezone else None
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise TonewireError(f"unknown time zone {self.timezone!r}; use a name such as UTC or Asia/Seoul") from None


DEFAULT_READING = ReadSettings()
