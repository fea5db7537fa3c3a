"""What `tonewire doctor` finds in ClickHouse. It only reads."""

import hmac
import os
from collections.abc import Iterator
from contextlib import closing, suppress
from importlib.metadata import version
from typing import Literal, NamedTuple

from clickhouse_connect.driver.exceptions import ClickHouseError

from tonewire.analytics.bundles import fetch_bundle, read_workers
from tonewire.analytics.database import Database, NoDatabase
from tonewire.analytics.promotions import read_promotions, setting_left_behind, unpromoted_bundle
from tonewire.analytics.remote import open_server, server_url
from tonewire.analytics.schema import MIGRATIONS
from tonewire.analytics.settings import StoreSettings
from tonewire.analytics.store import id_key
from tonewire.analytics.trial import tried_labeller
from tonewire.models.settings import ModelSettings
from tonewire.transcripts.errors import TonewireError

_RIGHTS = ("SELECT", "INSERT", "ALTER DELETE", "CREATE TABLE", "CREATE VIEW", "DROP VIEW")
"""On the database. Replacing a view counts as dropping it."""
_RIGHTS_ELSEWHERE = (
    "SELECT ON system.mutations",
    "SELECT ON system.parts",
    "TABLE ENGINE ON MergeTree",
    "TABLE ENGINE ON ReplacingMergeTree",
)


class Finding(NamedTuple):
    status: Literal["ok", "warning", "fault"]
    subject: str
    text: str
    """For a warning or a fault, it ends with what to do."""


def check_store(settings: StoreSettings) -> Iterator[Finding]:
    """Raises what stops it from going on."""
    with closing(Database(settings)) as database:
        if settings.is_unmade():
            yield _unmade_folder(settings)
            return
        try:
            exists = database.finds("SELECT 1")
        except NoDatabase:
            exists = False
        yield Finding("ok", "ClickHouse", f"{database.name} answers")
        if settings.clickhouse_url:
            yield from _server(settings, exists)
        migrated = exists and database.finds("SHOW TABLES LIKE 'migrations'")
        schema = database.row("schema_version", dict[str, int])["version"] if migrated else 0
        yield _schema(settings.database, schema)
        yield _key(settings, database.rows("first_key", dict[str, str]) if schema else [])


def check_bundle(storing: StoreSettings, models: ModelSettings) -> Iterator[Finding]:
    """The one that a worker would serve, and what the running workers say of it."""
    with closing(Database(storing)) as database:
        history, workers = [], []
        with suppress(TonewireError):  # `check_store` says why.
            if not storing.is_unmade():
                history, workers = read_promotions(database), read_workers(database)
        for worker in workers:
            if worker.fault:
                yield Finding("fault", "worker", f"{worker.worker} {worker.fault}")
        if warning := setting_left_behind(database, models, history):
            yield Finding("warning", "bundle", warning)
        bundle = fetch_bundle(database, history[-1].bundle) if history else unpromoted_bundle(database, models)
    origin = f"; {history[-1].author} made it live" if history else ""
    yield Finding("ok", "bundle", f"{bundle.id} loads, on {tried_labeller(bundle, models).device}{origin}")


def _unmade_folder(settings: StoreSettings) -> Finding:
    folder = settings.folder().absolute()
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if nearest.is_dir() and os.access(nearest, os.W_OK):
        return Finding("ok", "ClickHouse", f"embedded; the worker will make it in {folder}")
    return Finding("fault", "ClickHouse", f"cannot write to {nearest}; choose another --data-dir")


def _server(settings: StoreSettings, exists: bool) -> Iterator[Finding]:
    if server_url(settings).scheme == "http" and settings.clickhouse_plain_http:
        yield Finding("warning", "ClickHouse TLS", "off, so the network can read the password; use https://")
    wanted = [f"{right} ON {settings.database}.*" for right in (*_RIGHTS, *([] if exists else ["CREATE DATABASE"]))]
    wanted += _RIGHTS_ELSEWHERE
    with open_server(settings) as client:
        found, tested = str(client.server_version), version("chdb-core").rpartition(".")[0]
        if client.min_version(tested):
            yield Finding("ok", "version", found)
        else:
            yield Finding("warning", "version", f"{found}, but the SQL is only tested on {tested}; upgrade the server")
        try:
            lacking = [right for right in wanted if client.raw_query(f"CHECK GRANT {right}").strip() != b"1"]
        except ClickHouseError:
            yield Finding("warning", "rights", "this server cannot CHECK GRANT; compare with docs/security.md")
            return
    if lacking:
        yield Finding("fault", "rights", f"the user lacks {', '.join(lacking)}; grant them")
    else:
        yield Finding("ok", "rights", "all that a worker needs")


def _schema(database: str, found: int) -> Finding:
    known = max(MIGRATIONS)
    if found > known:
        return Finding("fault", "schema", f"{found}, but this Tonewire knows {known}; upgrade Tonewire")
    if 0 < found < known:
        return Finding("warning", "schema", f"{found} of {known}; start a worker, which migrates it")
    return Finding("ok", "schema", f"{database} is up to date" if found else f"the worker will make {database}")


def _key(settings: StoreSettings, first: list[dict[str, str]]) -> Finding:
    if not settings.id_key and settings.clickhouse_url:
        fix = "to the key that was first used" if first else "from `openssl rand -hex 32`, and keep it"
        return Finding("fault", "id key", f"a server needs one; set TONEWIRE_ID_KEY {fix}")
    if not first:
        return Finding("ok", "id key", "none was used here yet")
    if not settings.id_key and not (settings.folder() / "id.key").exists():
        return Finding("fault", "id key", f"{settings.folder() / 'id.key'} is missing; restore it from a backup")
    if first[0]["fingerprint"] != hmac.digest(id_key(settings), b"fingerprint", "sha256").hex():
        return Finding("fault", "id key", "the stored turns have another; set TONEWIRE_ID_KEY to the key first used")
    return Finding("ok", "id key", "the one that the stored turns have")
