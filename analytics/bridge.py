"""The part of ClickHouse's HTTP interface that clickhouse-connect needs, over the embedded engine, on loopback."""

import asyncio
import hmac
import re
import secrets
import socket
from collections.abc import Iterator
from contextlib import closing, contextmanager

from aiohttp import encode_basic_auth, web
from clickhouse_connect.driver.binding import format_str, quote_identifier

from tonewire.analytics.serving import serving

_USER = "tonewire"
_MAX_REQUEST_BYTES = 256 * 2**20
_HTTP_ONLY = frozenset(
    {"query", "query_id", "database", "session_id", "client_protocol_version", "wait_end_of_query"}
    | {"send_progress_in_http_headers", "http_headers_progress_interval_ms", "enable_http_compression"}
)


@contextmanager
def serve_bridge(path: str) -> Iterator[str]:
    """Yields its URL, whose password is a fresh token. Anyone who holds that can run any SQL."""
    token = secrets.token_hex(24)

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
            return web.Response(body=await asyncio.to_thread(_run, path, sql, fields))
        except RuntimeError as error:
            return _error(500, str(error))

    application = web.Application(client_max_size=_MAX_REQUEST_BYTES)
    application.router.add_route("*", "/", handle)
    listener = socket.create_server(("127.0.0.1", 0))
    with serving(application, listener):
        yield f"http://{_USER}:{token}@127.0.0.1:{listener.getsockname()[1]}"


def _run(path: str, sql: str, fields: dict[str, str]) -> bytes:
    import chdb  # A third of a gigabyte, which only the owner of an embedded database should load.

    parameters = {name.removeprefix("param_"): value for name, value in fields.items() if name.startswith("param_")}
    settings = {n: value for n, value in fields.items() if n not in _HTTP_ONLY and not n.startswith("param_")}
    # A connection of its own, so that its database and settings end with the request.
    with closing(chdb.connect(path)) as connection:
        if database := fields.get("database"):
            connection.query(f"USE {quote_identifier(database)}")
        if settings:
            pairs = (f"{quote_identifier(name)} = {format_str(value)}" for name, value in settings.items())
            connection.query(f"SET {', '.join(pairs)}")
        return bytes(connection.query(sql, "TabSeparated", params=parameters).bytes())


def _error(status: int, message: str) -> web.Response:
    code = re.search(r"Code: (\d+)", message)
    return web.Response(status=status, text=message, headers={"X-ClickHouse-Exception-Code": code[1] if code else "0"})
