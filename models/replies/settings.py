"""Settings for reply suggestions."""

from typing import Annotated

from msgspec import Meta, Struct


class ReplySettings(Struct, frozen=True):
    knowledge: Annotated[
        str | None, Meta(description="Folder of the documents that replies come from. Unset, none is suggested.")
    ] = None
    reader: Annotated[
        list[str] | None, Meta(description="Folder of a reader. May be repeated. Unset, those in the data folder.")
    ] = None
    reader_threads: Annotated[int, Meta(ge=1, description="CPU threads for reading.")] = 2
