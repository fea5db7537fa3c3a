"""Where notices go: anything that Apprise can reach."""

import hashlib
import logging
import threading
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import msgspec
from apprise import Apprise, AppriseAsset, NotifyBase, NotifyFormat, NotifyType
from apprise.plugins.custom_json import NotifyJSON
from apprise.plugins.pagerduty import NotifyPagerDuty

from tonewire.analytics.alerts.notice import Notice
from tonewire.transcripts.errors import TonewireError

_ASSET = AppriseAsset(app_id="Tonewire", app_desc="Tonewire", app_url="", image_url_mask="", image_url_logo="")


class Receiver(NamedTuple):
    name: str
    """It is logged and stored, so it holds no secret."""
    send: Callable[[Notice], bool]
    """Blocks. False means that the notice is still owed."""


def apprise_receivers(urls: Sequence[str] | None) -> list[Receiver]:
    logging.getLogger("apprise").setLevel(logging.CRITICAL + 1)  # Its messages can quote a URL's secrets.
    receivers = []
    for place, url in enumerate(dict.fromkeys(urls or []), start=1):
        if (service := Apprise.instantiate(url, asset=_ASSET)) is None:
            raise TonewireError(
                f"--notify: URL {place} is not one that Apprise knows; a webhook is json://host/path or "
                "jsons://host/path, and docs/alerts.md has the others"
            )
        digest = hashlib.pbkdf2_hmac("sha256", url.encode(), b"tonewire receiver", 100_000).hex()[:8]
        receivers.append(Receiver(f"{service.service_name} {digest}", partial(_in_turn, threading.Lock(), service)))
    return receivers


def _in_turn(lock: threading.Lock, service: NotifyBase, notice: Notice) -> bool:
    """The service holds the notice's fields, and the courier and the evaluator both send when an outage ends."""
    with lock:
        return _send(service, notice)


def _send(service: NotifyBase, notice: Notice) -> bool:
    fields = msgspec.to_builtins(notice)
    if isinstance(service, NotifyJSON):
        service.payload_extras["incident"] = fields
    elif isinstance(service, NotifyPagerDuty):
        service.action = "resolve" if notice.event == "resolved" else "trigger"
        service.dedup, service.click = notice.id, notice.link
        service.details |= {name: str(fields[name]) for name in ("summary", "intents", "words", "examples")}
    kind = NotifyType.SUCCESS if notice.event == "resolved" else NotifyType.FAILURE
    sender = Apprise(asset=_ASSET)
    sender.add(service)
    # Declared as text, it is escaped for services that read HTML or Markdown.
    return bool(sender.notify(notice.body(), notice.title, notify_type=kind, body_format=NotifyFormat.TEXT))
