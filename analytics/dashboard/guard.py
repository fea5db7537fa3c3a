"""Who may read the dashboard. Nobody can change anything through it: it answers GET alone."""

import base64
import hmac
from ipaddress import ip_address

from aiohttp import web

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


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
