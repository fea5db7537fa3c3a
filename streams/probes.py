"""A worker's `/healthz`, `/readyz` and `/metrics`."""

import errno
import socket
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager

from aiohttp import web
from prometheus_client import CollectorRegistry
from prometheus_client.aiohttp import make_aiohttp_handler

from tonewire.analytics.serving import serving
from tonewire.streams.health import Health
from tonewire.streams.worker_settings import WorkerSettings
from tonewire.transcripts.errors import TonewireError

_WORKERS_ON_A_MACHINE = 256


@contextmanager
def serve_probes(settings: WorkerSettings, health: Health, registry: CollectorRegistry) -> Iterator[str]:
    """Yields their address."""
    application = web.Application()
    application.router.add_get("/healthz", _probe(health.illness))
    application.router.add_get("/readyz", _probe(health.unreadiness))
    application.router.add_get("/metrics", make_aiohttp_handler(registry))
    listener = _listen(settings.metrics_host, settings.metrics_port)
    host, port = listener.getsockname()[:2]
    with serving(application, listener):
        yield f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _probe(fault: Callable[[], str | None]) -> Callable[[web.Request], Awaitable[web.Response]]:
    async def handle(_: web.Request) -> web.Response:
        return web.Response(status=503, text=f"{found}\n") if (found := fault()) else web.Response(text="ok\n")

    return handle


def _listen(host: str, first: int) -> socket.socket:
    """Only the default moves up to a free port. A probe that is aimed at a chosen one must not reach another worker."""
    last = first + (_WORKERS_ON_A_MACHINE if first == WorkerSettings().metrics_port else 0)
    port = first
    while True:
        try:
            return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except OSError as error:
            if error.errno != errno.EADDRINUSE or (port := port + 1) > last:
                raise TonewireError(
                    f"cannot serve metrics: {error.strerror}; choose another --metrics-host or --metrics-port"
                ) from None
