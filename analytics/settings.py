"""Settings for ClickHouse, the dashboard and the alerts."""

import os
from pathlib import Path
from typing import Annotated

from msgspec import Meta, Struct

DATA_DIR = "~/.local/share/tonewire"


class StoreSettings(Struct, frozen=True):
    clickhouse_url: Annotated[
        str | None, Meta(description="A server, as http(s)://user@host:port. Unset, ClickHouse is embedded.")
    ] = None
    clickhouse_password: Annotated[str | None, Meta(description="For that user. It may also stand in the URL.")] = None
    clickhouse_plain_http: Annotated[
        bool, Meta(description="Let the password go to another machine over http://, unencrypted.")
    ] = False
    clickhouse_ca: Annotated[
        str | None, Meta(description="PEM file of the authorities to trust. Unset, the system's.")
    ] = None
    clickhouse_cert: Annotated[str | None, Meta(description="PEM file of a client certificate.")] = None
    clickhouse_key: Annotated[str | None, Meta(description="PEM file of its key, if that is apart.")] = None
    database: Annotated[str, Meta(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$", description="Created if missing.")] = "tonewire"
    data_dir: Annotated[str, Meta(description="Folder of embedded ClickHouse and its key.")] = DATA_DIR
    id_key: Annotated[
        Annotated[str, Meta(min_length=32)] | None,
        Meta(description="Secret that keys ids and tombstones. A server needs it; embedded makes one."),
    ] = None

    def folder(self) -> Path:
        return Path(os.path.expanduser(self.data_dir))

    def is_unmade(self) -> bool:
        """Whether it is embedded and not there yet. Opening it would make it."""
        return not self.clickhouse_url and not (self.folder() / "clickhouse").exists()

    def __repr__(self) -> str:
        return f"StoreSettings(database={self.database!r})"


class RetentionSettings(Struct, frozen=True):
    retention_days: Annotated[
        Annotated[int, Meta(ge=0, le=36500)] | None,
        Meta(description="Delete turns older than this. 0 ends an earlier retention. Unset, nothing is deleted."),
    ] = None


class RuleSettings(Struct, frozen=True):
    alert_rise: Annotated[
        float, Meta(ge=1.2, le=100, description="The rise to watch for, as a factor on the odds of turning negative.")
    ] = 4.0
    alert_evidence: Annotated[
        float, Meta(ge=1, le=1000, description="The evidence that opens an incident. More is later and surer.")
    ] = 11.5
    silence_minutes: Annotated[
        int, Meta(ge=0, le=120, description="The shortest silence of a busy feed that opens an incident. 0 is never.")
    ] = 10


class AlertSettings(Struct, frozen=True):
    notify: Annotated[list[str] | None, Meta(description="The Apprise URL of a receiver. May be repeated.")] = None
    check_seconds: Annotated[int, Meta(ge=1, le=300, description="The time between checks.")] = 60

    def __repr__(self) -> str:
        return f"AlertSettings(check_seconds={self.check_seconds})"
