"""Bringing a database up to date with the numbered files in `migrations/`."""

import logging
from pathlib import Path

from tonewire.analytics.database import Database, query_text
from tonewire.transcripts.errors import TonewireError

log = logging.getLogger(__name__)

MIGRATIONS = {int(path.name[:4]): path for path in sorted((Path(__file__).parent / "migrations").glob("*.sql"))}


def migrate(database: Database) -> None:
    database.command(query_text("create_migrations"))
    current = database.rows("schema_version", dict[str, int])[0]["version"]
    if current > max(MIGRATIONS):
        raise TonewireError(
            f"{database.name} has schema {current}, but this Tonewire knows {max(MIGRATIONS)}; upgrade Tonewire"
        )
    for version, path in MIGRATIONS.items():
        if version > current:
            for statement in filter(str.strip, path.read_text(encoding="utf-8").split(";\n")):
                database.command(statement)
            database.insert("migrations", [{"version": version}])
            log.info("applied migration %s", path.stem)
