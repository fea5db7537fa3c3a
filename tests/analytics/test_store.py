import stat
import subprocess
import sys
import urllib.error
import urllib.request
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from msgspec.structs import replace

from tests.rig.command import json_lines, tonewire
from tonewire.analytics.database import Database, StoreUnavailable
from tonewire.analytics.schema import MIGRATIONS, migrate
from tonewire.analytics.settings import StoreSettings
from tonewire.analytics.store import Store
from tonewire.transcripts import TonewireError

HOLD_OPEN = """
import sys
from tonewire.analytics.settings import StoreSettings
from tonewire.analytics.store import Store
from tonewire.analytics.database import StoreUnavailable
store = Store(StoreSettings(data_dir=sys.argv[1]))
print(store.key.decode(), flush=True)
for _ in sys.stdin:
    try:
        print(store.history(["c"]), flush=True)
    except StoreUnavailable:
        print("unavailable", flush=True)
"""


@pytest.fixture
def hold_open(tmp_path):
    """Starts a process that has the embedded store open, and reads from it on request."""
    processes = []

    def start():
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        processes.append(process := subprocess.Popen([sys.executable, "-c", HOLD_OPEN, tmp_path / "data"], **pipes))
        process.key = process.stdout.readline()
        return process

    yield start
    for process in processes:
        process.kill()
        process.communicate()


def test_a_migration_that_was_cut_short_runs_again(store):
    store.database.command("TRUNCATE TABLE migrations")
    migrate(store.database)
    assert store.database.rows("schema_version", dict[str, int]) == [{"version": max(MIGRATIONS)}]


def test_a_database_from_a_later_tonewire_is_refused(store, store_settings):
    store.database.insert("migrations", [{"version": 9999}])
    with pytest.raises(TonewireError, match="upgrade Tonewire"):
        Store(store_settings)


def test_a_worker_with_another_key_refuses_to_start(store, store_settings):
    with pytest.raises(TonewireError, match="another id key"):
        Store(replace(store_settings, id_key="x" * 32))
    assert store_settings.id_key.encode() not in store.database.ask("SELECT * FROM id_keys", "CSV")


def test_a_server_needs_a_key(store_settings):
    with pytest.raises(TonewireError, match="TONEWIRE_ID_KEY"):
        Store(replace(store_settings, id_key=None))


def test_a_failed_insert_does_not_quote_the_row(store):
    with pytest.raises(TonewireError) as failure:
        store.database.insert("turn_rows", [{"text": "my secret", "position": "my secret"}])
    assert "secret" not in str(failure.value)


def test_a_dropped_table_is_not_mistaken_for_an_outage(store):
    store.database.command("DROP TABLE history_rows")
    with pytest.raises(TonewireError, match="UNKNOWN_TABLE") as failure:
        store.history(["c"])
    assert not isinstance(failure.value, StoreUnavailable)


def test_a_users_query_cannot_write(store, store_settings):
    with closing(Database(store_settings)) as database, pytest.raises(StoreUnavailable, match="READONLY"):
        database.ask("TRUNCATE TABLE turn_rows", "CSV")


@pytest.mark.parametrize("url", ["localhost:8123", "tcp://host:9000", "http://me:pass@host:port", "http://host/db"])
def test_a_malformed_url_is_explained(url):
    with pytest.raises(TonewireError, match="must look like"):
        Database(StoreSettings(clickhouse_url=url))


def test_the_embedded_database_is_served_on_loopback_to_its_owner_alone(hold_open, tmp_path):
    hold_open()
    assert json_lines(tonewire("query", "SELECT count() AS n FROM turns;", data_dir=tmp_path / "data")) == [{"n": 0}]
    for private in ("data", "data/bridge.url", "data/id.key"):
        assert not (tmp_path / private).stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO)
    address = urlsplit((tmp_path / "data" / "bridge.url").read_text())
    assert address.hostname == "127.0.0.1"
    with pytest.raises(urllib.error.HTTPError, match="401"):
        urllib.request.urlopen(f"http://127.0.0.1:{address.port}/?query=SELECT+1")


def test_a_guest_takes_the_embedded_database_over_when_its_owner_dies(hold_open):
    owner, guest = hold_open(), hold_open()
    assert guest.key == owner.key != ""
    owner.kill()
    owner.wait()
    guest.stdin.write("\n\n")
    assert [guest.stdout.readline(), guest.stdout.readline()] == ["unavailable\n", "[]\n"]


def test_the_owner_of_the_embedded_database_can_write_after_a_read_only_query(tmp_path):
    script = """
import sys
from tonewire.analytics.settings import StoreSettings
from tonewire.analytics.store import Lost, Store
store = Store(StoreSettings(data_dir=sys.argv[1]))
for offset in (1, 2):
    store.write_lost(Lost("turns/1", 0, offset, offset))
    print(int(store.database.ask("SELECT count() FROM losses", "TSV")))
store.close()
"""
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], text=True).split() == ["1", "2"]


def test_a_query_before_any_worker_has_run_says_so(tmp_path):
    result = tonewire("query", "SELECT 1", data_dir=tmp_path)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert "`tonewire worker` makes it" in result.stderr
