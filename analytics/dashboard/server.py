"""Serving the pages."""

import asyncio
import logging
import os
import re
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from datetime import UTC, tzinfo
from pathlib import Path
from urllib.parse import unquote, urlencode
from zoneinfo import ZoneInfo

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler
from msgspec.structs import asdict, replace

from tonewire.analytics.background import at_once
from tonewire.analytics.dashboard import guard
from tonewire.analytics.dashboard.export import csv_parts
from tonewire.analytics.dashboard.pages import PAGES
from tonewire.analytics.dashboard.rendering import render
from tonewire.analytics.dashboard.settings import DashboardSettings
from tonewire.analytics.dashboard.visit import Problem, Site, Visit
from tonewire.analytics.dashboard.writes import WRITES
from tonewire.analytics.database import Database, NoDatabase, StoreUnavailable
from tonewire.analytics.review.names import Refused
from tonewire.analytics.review.offers import Offers
from tonewire.analytics.serving import serving
from tonewire.analytics.settings import StoreSettings
from tonewire.analytics.store import id_key
from tonewire.models.labeller import Labeller
from tonewire.transcripts.addressing import stored_id
from tonewire.transcripts.errors import TonewireError

log = logging.getLogger(__name__)

_UNFILTERED = ("/conversation", "/incident", "/incidents", "/corrections")


class AddressTaken(TonewireError):
    """Choose another, or use the dashboard that is already there."""


@contextmanager
def serve_dashboard(
    settings: DashboardSettings, storing: StoreSettings, labeller: Callable[[], Labeller]
) -> Iterator[str]:
    """Yields its address. ClickHouse need not be up: each page says so until it is."""
    host, port = settings.dashboard_host, settings.dashboard_port
    if not settings.dashboard_password and not guard.is_loopback(host):
        raise TonewireError(
            f"the dashboard shows what customers said, so on {host} it needs a password; "
            "set TONEWIRE_DASHBOARD_PASSWORD, or leave out --dashboard-host"
        )
    with closing(Database(storing)) as database:
        try:
            listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except OSError as error:
            cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such address"
            raise AddressTaken(
                f"cannot serve the dashboard on {host}:{port} ({cause}); a worker with embedded ClickHouse may "
                "serve it there already, else choose another --dashboard-port"
            ) from None
        settings = replace(settings, dashboard_port=listener.getsockname()[1])
        with serving(_application(Site(database, labeller, Offers()), storing, settings), listener):
            yield settings.url()


def _application(site: Site, storing: StoreSettings, settings: DashboardSettings) -> web.Application:
    @web.middleware
    async def admit(request: web.Request, handler: Handler) -> web.StreamResponse:
        guard.admit(request, settings.dashboard_password)
        return await handler(request)

    async def protect(request: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(guard.HEADERS)
        response.headers["Cache-Control"] = "no-cache" if request.path.startswith("/static/") else "no-store"

    async def answer(request: web.Request) -> web.StreamResponse:
        path, zone = request.path, _zone(request)
        exporting = request.query.get("format") == "csv"
        query = {name: value for name, value in request.query.items() if value}
        reviewer = guard.reviewer(request, settings)
        frame = {"path": path, "zone": zone, "reviewer": reviewer, "asks_name": not settings.dashboard_user_header}

        def read() -> str | Iterator[bytes]:
            if path not in PAGES:
                raise Problem(404, "There is no such page", "Check the address, or start from the overview.")
            visit = Visit(site, reviewer, query, zone, int(time.time()))
            if exporting:
                return csv_parts(PAGES[path](visit).get("table", ()), zone)
            page, choices = at_once(lambda: PAGES[path](visit), lambda: _choices(path, visit))
            return render(PAGES[path].__name__, **page, **frame, visit=visit, choices=choices, exports="table" in page)

        try:
            page = await asyncio.to_thread(read)
        except Problem as error:
            problem = error
            if path == "/conversation" and error.status == 404 and (name := _pseudonym(query.get("id", ""), storing)):
                raise web.HTTPFound(f"{path}?{urlencode(query | {'id': name})}") from None
        except NoDatabase:
            problem = Problem(503, "Waiting for the first worker", "Start “tonewire worker”. This page then fills in.")
        except TonewireError as error:
            log.warning("%s", error)
            problem = Problem(503, "The figures cannot be read just now", f"This page keeps trying. Cause: {error}.")
        else:
            if isinstance(page, str):
                return web.Response(text=page, content_type="text/html")
            return await _download(request, PAGES[path].__name__, page)
        text = render("problem", **frame, problem=problem, visit=None, choices=None)
        return web.Response(text=text, status=problem.status, content_type="text/html")

    async def write(request: web.Request) -> web.Response:
        guard.admit_write(request, settings)
        if not (author := guard.reviewer(request, settings)):
            header = settings.dashboard_user_header
            raise web.HTTPForbidden(text=f"The proxy named nobody in {header}." if header else "Give your name first.")
        try:
            change = await asyncio.to_thread(WRITES[request.path], site, author, await request.read(), _zone(request))
        except (msgspec.DecodeError, UnicodeDecodeError, Refused) as error:
            raise web.HTTPBadRequest(text=str(error)) from None
        except (StoreUnavailable, NoDatabase) as error:
            log.warning("a correction must be sent again: %s", error)
            raise web.HTTPServiceUnavailable(text=f"{error}.") from None
        except TonewireError as error:
            log.warning("a correction was refused: %s", error)
            raise web.HTTPConflict(text=f"{error}.") from None
        return web.json_response(change)

    application = web.Application(middlewares=[admit])
    application.on_response_prepare.append(protect)
    application.router.add_static("/static", Path(__file__).with_name("static"))
    application.add_routes(web.post(path, write) for path in WRITES)
    application.router.add_get("/{page:.*}", answer, allow_head=False)
    return application


def _choices(path: str, visit: Visit) -> dict[str, list[str]] | None:
    if path in _UNFILTERED:
        return None
    return visit.database.row("choices", dict[str, list[str]], **asdict(visit.selection))


async def _download(request: web.Request, name: str, parts: Iterator[bytes]) -> web.StreamResponse:
    """A failure on the way breaks the connection, so a browser never takes a part for the whole."""
    headers = {"Content-Type": "text/csv; charset=utf-8", "Content-Disposition": f"attachment; filename={name}.csv"}
    response = web.StreamResponse(headers=headers)
    await response.prepare(request)
    while part := await asyncio.to_thread(next, parts, b""):
        await response.write(part)
    return response


def _pseudonym(given: str, storing: StoreSettings) -> str | None:
    given = re.sub(r"(^|:) (?=\d)", r"\1+", given)  # A plus that is typed into an address arrives as a space.
    return name if (key := id_key(storing)) and (name := stored_id(given, key)) != given else None


def _zone(request: web.Request) -> tzinfo:
    """The page's script names it in a cookie."""
    try:
        return ZoneInfo(unquote(request.cookies["tonewire_zone"]))
    except (KeyError, ValueError, OSError):
        return UTC
