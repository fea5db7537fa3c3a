"""Connecting to a ClickHouse server without giving its password away."""

import ssl
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from urllib.parse import SplitResult, unquote, urlsplit

import clickhouse_connect
from clickhouse_connect.driver import Client
from clickhouse_connect.driver.httputil import check_env_proxy, get_pool_manager_options
from urllib3 import PoolManager, ProxyManager

from tonewire.analytics.dashboard.guard import is_loopback
from tonewire.analytics.settings import StoreSettings
from tonewire.analytics.tls import tls_context, tls_fault
from tonewire.transcripts.errors import TonewireError


def server_url(settings: StoreSettings) -> SplitResult:
    """Refuses an address that is malformed, or less safe than it looks."""
    url = _parsed(settings.clickhouse_url or "")
    if url.scheme == "http":
        if settings.clickhouse_ca or settings.clickhouse_cert:
            raise TonewireError("a certificate for ClickHouse needs a --clickhouse-url that starts with https://")
        if _password(settings, url) and not (settings.clickhouse_plain_http or is_loopback(url.hostname)):
            raise TonewireError(
                f"the password would reach ClickHouse at {url.hostname} unencrypted; "
                "use https://, or on a network that you trust set --clickhouse-plain-http"
            )
    return url


@contextmanager
def open_server(settings: StoreSettings, **options: int) -> Iterator[Client]:
    url = server_url(settings)
    password = _password(settings, url)
    with (
        _pool(settings, url) as pool,
        closing(
            clickhouse_connect.get_client(
                dsn=url.geturl(),
                interface=url.scheme,  # The client would go by the port alone, and speak plain HTTP to most.
                password=password,
                client_cert=None if password else settings.clickhouse_cert,  # It then logs in by the certificate.
                pool_mgr=pool,
                autogenerate_session_id=False,
                **options,  # type: ignore[arg-type]
            )
        ) as client,
    ):
        yield client


def unreachable(name: str, error: BaseException | None) -> str:
    """Why a request failed, without the client's own message, which may hold the request."""
    while error and not isinstance(error, ssl.SSLError):
        error = error.__cause__ or error.__context__
    if isinstance(error, ssl.SSLError):
        return f"{name} {tls_fault('clickhouse', error)}"
    return f"cannot reach {name}; check that it runs, and --clickhouse-url"


def _parsed(text: str) -> SplitResult:
    with suppress(ValueError):
        url = urlsplit(text.strip())
        bare = url.path in ("", "/") and not url.query and not url.fragment  # The client would obey ?verify=false.
        if url.scheme in ("http", "https") and url.hostname and url.port != 0 and bare:
            return url
    raise TonewireError(
        "--clickhouse-url must look like https://user@host:8443, with nothing after the port; "
        "--database names the database, and --clickhouse-password takes any password as it is"
    )


def _password(settings: StoreSettings, url: SplitResult) -> str:
    return settings.clickhouse_password or unquote(url.password or "")


def _pool(settings: StoreSettings, url: SplitResult) -> PoolManager:
    """HTTP_PROXY is not heeded: the proxy would read the password and the turns."""
    if url.scheme == "http":
        return PoolManager(**get_pool_manager_options())
    context = tls_context("clickhouse", settings.clickhouse_ca, settings.clickhouse_cert, settings.clickhouse_key)
    options = get_pool_manager_options(ssl_context=context)
    if proxy := check_env_proxy("https", url.hostname or "", url.port or 8443):
        return ProxyManager(proxy if "://" in proxy else f"http://{proxy}", **options)
    return PoolManager(**options)
