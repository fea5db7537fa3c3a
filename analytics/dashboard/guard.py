"""Who may read the dashboard, who may write through it, and under what name."""

import base64
import hmac
import unicodedata
from ipaddress import ip_address
from urllib.parse import unquote

from aiohttp import web

from tonewire.analytics.dashboard.settings import DashboardSettings

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_NAME_CHARACTERS = 200


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def admit(request: web.Request, password: str | None) -> None:
    """Raises the refusal, if there is one."""
    headers = request.headers
    # Another site may link here, as an alert in a chat does, but may not fetch or embed.
    if headers.get("Sec-Fetch-Site") in ("cross-site", "same-site") and headers.get("Sec-Fetch-Dest") != "document":
        raise web.HTTPForbidden(text="Other sites cannot read this dashboard.")
    if password:
        if not hmac.compare_digest(_password(headers.get("Authorization", "")), password.encode()):
            asking = {"WWW-Authenticate": 'Basic realm="Tonewire", charset="UTF-8"'}
            raise web.HTTPUnauthorized(headers=asking, text="Sign in with any user name and the dashboard's password.")
    elif not is_loopback(_host(request)):
        # Any site can point a name of its own at 127.0.0.1, and its pages would then count as ours.
        raise web.HTTPForbidden(text="Without dashboard_password, the dashboard answers only to localhost.")


def admit_write(request: web.Request, settings: DashboardSettings) -> None:
    """Only our own pages may write. A browser adds the password and the name to another site's request too."""
    site, origin = request.headers.get("Sec-Fetch-Site"), request.headers.get("Origin")
    # Over plain HTTP, browsers send Sec-Fetch-Site to localhost alone.
    ours = site == "same-origin" if site else origin in (None, f"http://{request.host}", settings.url())
    if not ours:
        raise web.HTTPForbidden(text="Other sites cannot write here. Behind a proxy, set dashboard_url.")
    if request.content_type != "application/json":  # No form can send it, and no other site's script unless we agree.
        raise web.HTTPUnsupportedMediaType(text="Send application/json.")


def reviewer(request: web.Request, settings: DashboardSettings) -> str:
    """Empty if not known. Where a proxy names people, the name that they typed counts for nothing."""
    header = settings.dashboard_user_header
    given = request.headers.getall(header, []) if header else [unquote(request.cookies.get("tonewire_name", ""))]
    name = " ".join(unicodedata.normalize("NFC", given[0]).split()) if len(given) == 1 else ""
    return name if name.isprintable() and len(name) <= _NAME_CHARACTERS else ""


def _password(authorization: str) -> bytes:
    try:
        return base64.b64decode(authorization.partition(" ")[2]).partition(b":")[2]
    except ValueError:
        return b""


def _host(request: web.Request) -> str | None:
    try:
        return request.url.host
    except ValueError:
        return None
