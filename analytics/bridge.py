"""The part of ClickHouse's HTTP interface that clickhouse-connect needs, over the embedded engine, on loopback."""

import asyncio
import hmac
import re
import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from aiohttp import encode_basic_auth, web
from clickhouse_connect.driver.binding import format_str, quote_identifier

from tonewire.analytics.serving import serving

_USER = "tonewire"
_MAX_REQUEST_BYTES = 256 * 2**20
_MOST_IDLE = 8
_HTTP_ONLY = frozenset(
    {"query", "query_id", "database", "session_id", "client_protocol_version", "wait_end_of_query"}
    | {"send_progress_in_http_headers", "http_headers_progress_interval_ms", "enable_http_compression"}
)


@contextmanager
def serve_bridge(path: str) -> Iterator[str]:
    """Yields its URL, whose password is a fresh token. Anyone who holds that can run any SQL."""
    token, sessions = secrets.token_hex(24), _Sessions(path)

    async def handle(request: web.Request) -> web.Response:
        given = request.headers.get("Authorization", "").encode(errors="replace")
        if not hmac.compare_digest(given, encode_basic_auth(_USER, token).encode()):
            return _error(401, "Code: 516. Wrong token. (AUTHENTICATION_FAILED)")
        fields = dict(request.query)
        if request.content_type == "multipart/form-data":
            fields |= {name: str(value) for name, value in (await request.post()).items()}
            sql = fields.get("query", "")
        else:
            sql = "\n".join(filter(None, [fields.get("query"), (await request.read()).decode()]))
        try:
            return web.Response(body=await asyncio.to_thread(sessions.run, sql, fields))
        except RuntimeError as error:
            return _error(500, str(error))

    application = web.Application(client_max_size=_MAX_REQUEST_BYTES)
    application.router.add_route("*", "/", handle)
    listener = socket.create_server(("127.0.0.1", 0))
    with closing(sessions), serving(application, listener):
        yield f"http://{_USER}:{token}@127.0.0.1:{listener.getsockname()[1]}"


class _Sessions:
    """A request has a connection to itself. One with the same database and settings may take it up afterwards."""

    def __init__(self, path: str) -> None:
        self._path, self._lock = path, threading.Lock()
        self._idle: list[tuple[list[str], Any]] = []

    def run(self, sql: str, fields: dict[str, str]) -> bytes:
        import chdb  # A third of a gigabyte, which only the owner of an embedded database should load.

        parameters = {n.removeprefix("param_"): value for n, value in fields.items() if n.startswith("param_")}
        settings = {n: value for n, value in fields.items() if n not in _HTTP_ONLY and not n.startswith("param_")}
        setup = [f"USE {quote_identifier(database)}"] if (database := fields.get("database")) else []
        if pairs := [f"{quote_identifier(name)} = {format_str(value)}" for name, value in settings.items()]:
            setup.append(f"SET {', '.join(pairs)}")
        with ExitStack() as stack:
            idle = self._take(setup)
            connection = stack.enter_context(closing(idle or chdb.connect(self._path)))
            for statement in () if idle else setup:
                connection.query(statement)
            answer = bytes(connection.query(sql, "TabSeparated", params=parameters).bytes())
            if "readonly" not in settings:  # A user's own query may have changed the session.
                stack.pop_all()
                self._keep(setup, connection)
            return answer

    def close(self, but: int = 0) -> None:
        with self._lock:
            while len(self._idle) > but:
                self._idle.pop(0)[1].close()

    def _take(self, setup: list[str]) -> Any:
        with self._lock:
            places = [place for place, (made_by, _) in enumerate(self._idle) if made_by == setup]
            return self._idle.pop(places[-1])[1] if places else None

    def _keep(self, setup: list[str], connection: Any) -> None:
        with self._lock:
            self._idle.append((setup, connection))
        self.close(but=_MOST_IDLE)


def _error(status: int, message: str) -> web.Response:
    code = re.search(r"Code: (\d+)", message)
    return web.Response(status=status, text=message, headers={"X-ClickHouse-Exception-Code": code[1] if code else "0"})
