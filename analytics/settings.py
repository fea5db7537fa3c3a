"""Settings for ClickHouse."""

import os
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct


class StoreSettings(Struct, frozen=True):
    clickhouse_url: Annotated[
        str | None, Meta(description="A server, as http(s)://user:password@host:port. Unset, ClickHouse is embedded.")
    ] = None
    database: Annotated[str, Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$", description="Created if missing.")] = "tonewire"
    data_dir: Annotated[str, Meta(description="Folder of embedded ClickHouse and its key.")] = "~/.local/share/tonewire"
    id_key: Annotated[
        Annotated[str, Meta(min_length=32)] | None,
        Meta(description="Secret that keys turn ids. A server needs it; embedded makes one."),
    ] = None

    def folder(self) -> Path:
        return Path(os.path.expanduser(self.data_dir))

    def __repr__(self) -> str:
        return f"StoreSettings(database={self.database!r})"
