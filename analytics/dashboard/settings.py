"""Settings for the dashboard."""

import socket
from typing import Annotated

from msgspec import Meta, Struct


class DashboardSettings(Struct, frozen=True):
    dashboard_host: Annotated[
        str, Meta(min_length=1, description="The address to listen on. Any but loopback needs a password.")
    ] = "127.0.0.1"
    dashboard_port: Annotated[int, Meta(ge=0, le=65535, description="0 takes any free port.")] = 8440
    dashboard_password: Annotated[
        Annotated[str, Meta(min_length=12)] | None, Meta(description="Browsers then ask for it, with any user name.")
    ] = None
    dashboard_url: Annotated[
        Annotated[str, Meta(pattern=r"^https?://[^\s/?#@]+/?$")] | None,
        Meta(description="Where people reach the dashboard, for the links in alerts."),
    ] = None
    dashboard_user_header: Annotated[
        Annotated[str, Meta(pattern=r"^[A-Za-z0-9-]+$")] | None,
        Meta(description="The header in which your proxy names who is signed in. Unset, the pages ask for a name."),
    ] = None

    def url(self) -> str:
        host = socket.gethostname() if self.dashboard_host in ("0.0.0.0", "::") else self.dashboard_host
        host = f"[{host}]" if ":" in host else host
        return (self.dashboard_url or f"http://{host}:{self.dashboard_port}").rstrip("/")

    def __repr__(self) -> str:
        return f"DashboardSettings({self.url()})"
