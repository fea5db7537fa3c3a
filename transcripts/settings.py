"""Settings for reading turns."""

from datetime import tzinfo
from typing import Annotated
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from msgspec import Meta, Struct

from tonewire.transcripts.entry import Redactor, redacted
from tonewire.transcripts.errors import TonewireError


class ReadSettings(Struct, frozen=True):
    timezone: Annotated[
        str | None, Meta(description="Zone of times that state none, such as Asia/Seoul. Unset, they are refused.")
    ] = None

    def redactor(self) -> Redactor:
        return redacted

    def zone(self) -> tzinfo | None:
        try:
            return ZoneInfo(self.timezone) if self.timezone else None
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise TonewireError(f"unknown time zone {self.timezone!r}; use a name such as UTC or Asia/Seoul") from None


DEFAULT_READING = ReadSettings()
