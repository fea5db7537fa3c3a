"""An empty database for each test. Migrating one is costly, and so is leaving one: its idle tables use the CPU."""

import json
import uuid
from contextlib import closing, contextmanager

from msgspec.structs import replace

from tonewire.analytics.database import Database
from tonewire.analytics.settings import StoreSettings
from tonewire.analytics.store import Store

_DEFINITIONS = "SELECT name, create_table_query FROM system.tables WHERE database = '{0}'"
_WRITTEN = "SELECT DISTINCT table, '' FROM system.parts WHERE database = '{0}' AND table != 'migrations'"
_VERSIONS = "SELECT toString(version), '' FROM {0}.migrations"


class Databases:
    def __init__(self, clickhouse_url):
        self._settings = StoreSettings(clickhouse_url=clickhouse_url, database="system", id_key="k" * 32)
        self._engine, self._spare = Database(self._settings), []

    @contextmanager
    def unmade(self):
        """Yields the settings of one that does not exist yet."""
        settings = self._named()
        yield settings
        self.drop(settings.database)

    @contextmanager
    def migrated(self):
        """Yields the settings of one that may have served before. The tables that had rows were then made anew."""
        settings, definitions, versions = self._spare.pop() if self._spare else self._migrate()
        yield settings
        name = settings.database
        if self._pairs(_DEFINITIONS, name) != definitions or self._pairs(_VERSIONS, name) != versions:
            return self.drop(name)
        for table in self._pairs(_WRITTEN, name):
            self._engine.command(f"DROP TABLE {name}.{table} SYNC")
            self._engine.command(definitions[table])
        self._spare.append((settings, definitions, versions))

    def drop(self, name):
        self._engine.command(f"DROP DATABASE IF EXISTS {name} SYNC")

    def close(self):
        self._engine.close()

    def _named(self):
        return replace(self._settings, database=f"t{uuid.uuid4().hex[:12]}")

    def _migrate(self):
        with closing(Store(settings := self._named())):
            return settings, self._pairs(_DEFINITIONS, settings.database), self._pairs(_VERSIONS, settings.database)

    def _pairs(self, query, name):
        return dict(json.loads(self._engine.ask(query.format(name), "JSONCompact"))["data"])
