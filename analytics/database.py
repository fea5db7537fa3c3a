"""One way to reach ClickHouse, whether it is a server or embedded."""

import logging
import re
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from functools import cache
from pathlib import Path
from typing import TypeVar

import msgspec
from clickhouse_connect.driver import Client
from clickhouse_connect.driver.exceptions import ClickHouseError, OperationalError

from tonewire.analytics.embedded import open_embedded
from tonewire.analytics.remote import open_server, server_url, unreachable
from tonewire.analytics.settings import StoreSettings
from tonewire.transcripts.errors import TonewireError

Row = TypeVar("Row")

_SESSION = {
    # An insert must be readable once it is acknowledged, and batches are already made here.
    "async_insert": 0,
    "wait_for_async_insert": 1,
    "max_partitions_per_insert_block": 0,  # One batch may hold turns from any number of months.
    "mutations_sync": 0,  # As on a server. See deletion.py.
    "date_time_input_format": "best_effort",
    "input_format_skip_unknown_fields": 0,
    "input_format_parallel_parsing": 0,
    "output_format_json_quote_64bit_integers": 0,
}
_WRONG_LOGIN = ("AUTHENTICATION_FAILED", "REQUIRED_PASSWORD")
_LASTING = (
    "UNKNOWN_TABLE",
    "UNKNOWN_DATABASE",
    "ACCESS_DENIED",
    *_WRONG_LOGIN,
    "CANNOT_PARSE",
    "INCORRECT_DATA",
)
"""Errors that waiting cannot cure. Any other may be an outage."""
_encoder = msgspec.json.Encoder()


class StoreUnavailable(TonewireError):
    """Try again later. The message holds no password and no row's content."""


class NoDatabase(TonewireError):
    """Start a worker."""


@cache
def query_text(name: str) -> str:
    """A line `-- include other` stands for the text of that query."""
    text = (Path(__file__).parent / "queries" / f"{name}.sql").read_text(encoding="utf-8")
    return re.sub(r"-- include (\S+)", lambda line: query_text(line[1]), text)


class Database:
    """Connects on first use, and again after a failure. Every call blocks and may raise `StoreUnavailable`."""

    def __init__(self, settings: StoreSettings, *, create: bool = False) -> None:
        self._settings = settings
        self._create = create
        self._opened = ExitStack()
        self._clients: tuple[Client, Client] | None = None
        self._connecting = threading.RLock()
        self.name = f"ClickHouse {_address(settings)}"
        # The client's own warnings repeat ours, with the address's password in them.
        for library in ("clickhouse_connect", "urllib3"):
            logging.getLogger(library).setLevel(logging.ERROR)

    def command(self, sql: str, **parameters: object) -> None:
        with self._connected() as client:
            client.command(sql, parameters or None)

    def rows(self, query: str, row: type[Row], **parameters: object) -> list[Row]:
        """Runs `queries/<query>.sql`."""
        with self._connected() as client:
            lines = client.raw_query(query_text(query), parameters, fmt="JSONEachRow")
        return msgspec.json.Decoder(row).decode_lines(lines)

    def row(self, query: str, row: type[Row], **parameters: object) -> Row:
        """For a query that always gives one row."""
        return self.rows(query, row, **parameters)[0]

    def finds(self, sql: str, **parameters: object) -> bool:
        """Whether the query gives any row."""
        with self._connected() as client:
            return bool(client.raw_query(sql, parameters))

    def ask(self, sql: str, output_format: str) -> bytes:
        """A user's own query. Its errors come whole, since they can only quote that query and its results."""
        with ExitStack() as stack:
            client = stack.enter_context(self._connected(whole_errors=True))
            if not self._settings.clickhouse_url:  # The embedded owner's connection would stay read-only.
                guest = stack.enter_context(closing(Database(self._settings)))
                client = stack.enter_context(guest._connected(whole_errors=True))
            return client.raw_query(sql.strip().rstrip(";"), fmt=output_format, settings={"readonly": 2})

    def insert(self, table: str, rows: Iterable[Mapping[str, object]]) -> None:
        if block := _encoder.encode_lines(rows):
            with self._connected(inserting=True) as client:
                client.raw_insert(table, insert_block=block, fmt="JSONEachRow")

    def close(self) -> None:
        with self._connecting:
            self._clients = None
            self._opened.close()

    @contextmanager
    def _connected(self, *, whole_errors: bool = False, inserting: bool = False) -> Iterator[Client]:
        used = None
        try:
            with self._connecting:
                client, inserter = used = self._clients or self._connect()
            yield inserter if inserting else client
        except OperationalError as error:
            self._drop(used)  # The process that served an embedded database may have ended, leaving it to us.
            raise StoreUnavailable(unreachable(self.name, error)) from None
        except ClickHouseError as error:
            self._drop(None)
            names = re.findall(r"\(([A-Z_]{5,})\)", str(error))
            cause = str(error).strip() if whole_errors else names[-1] if names else type(error).__name__
            kind = TonewireError if cause.startswith(_LASTING) else StoreUnavailable
            if names and names[-1] in _WRONG_LOGIN:
                cause = f"{names[-1]}; check the user in --clickhouse-url, and --clickhouse-password"
            raise kind(f"{self.name} refused: {cause}") from None

    def _drop(self, clients: tuple[Client, Client] | None) -> None:
        """Closes these, or what a failed attempt to connect has left, but not what another thread has opened since."""
        with self._connecting:
            if self._clients is clients:
                self.close()

    def _connect(self) -> tuple[Client, Client]:
        settings = self._settings
        if settings.clickhouse_url:
            client = inserter = self._opened.enter_context(open_server(settings))
        else:
            client, inserter = self._opened.enter_context(open_embedded(settings.folder()))
        name = {"database": settings.database}
        # Asking first lets a user who may not create databases use one that was made for them.
        if not client.raw_query(query_text("has_database"), name):
            if not self._create:
                self.close()
                raise NoDatabase(f"{self.name} has no database {settings.database!r} yet; `tonewire worker` makes it")
            client.command(query_text("create_database"), name)
        for each in client, inserter:
            each.database = settings.database
            for setting, value in _SESSION.items():
                each.set_client_setting(setting, value)
        self._clients = client, inserter
        return self._clients


def _address(settings: StoreSettings) -> str:
    if not settings.clickhouse_url:
        return f"embedded in {settings.data_dir}"
    url = server_url(settings)
    return f"at {url.hostname}" + (f":{url.port}" if url.port else "")
