"""`tonewire doctor`"""

import logging
import os
from collections import Counter
from collections.abc import Iterator
from difflib import get_close_matches
from typing import TYPE_CHECKING

from tonewire.analytics.dashboard.settings import DashboardSettings
from tonewire.analytics.settings import AlertSettings, StoreSettings
from tonewire.app.options import known_variables
from tonewire.app.terminal import printable
from tonewire.models.replies.settings import ReplySettings
from tonewire.models.settings import ModelSettings
from tonewire.streams.settings import AssistSettings, KafkaSettings, NoticeSettings
from tonewire.streams.worker_settings import WorkerSettings
from tonewire.transcripts.errors import TonewireError
from tonewire.transcripts.settings import ReadSettings

if TYPE_CHECKING:
    from tonewire.analytics.checkup import Finding


def doctor(
    kafka: KafkaSettings,
    working: WorkerSettings,
    storing: StoreSettings,
    models: ModelSettings,
    reading: ReadSettings,
    showing: DashboardSettings,
    alerting: AlertSettings,
    noticing: NoticeSettings,
    replying: ReplySettings,
    drafting: AssistSettings,
) -> None:
    """Check the settings, the bundle and each connection, and say what to fix. Changes nothing."""
    from tonewire.analytics.checkup import Finding, check_bundle, check_store
    from tonewire.streams.checkup import check_kafka

    logging.getLogger("tonewire").setLevel(logging.WARNING)
    checks = {
        "settings": _settings(showing, reading),
        "bundle": check_bundle(storing, models),
        "Kafka": check_kafka(kafka, working.group, noticing.alert_topic),
        "ClickHouse": check_store(storing),
        "receivers": _receivers(alerting),
    }
    if replying.knowledge:
        checks |= {"knowledge": _knowledge(replying, storing), "draft topic": _drafts(kafka, working, drafting)}
    counts: Counter[str] = Counter()

    def show(finding: Finding) -> None:
        counts[finding.status] += 1
        print(f"{finding.status:8} {finding.subject:15} {printable(finding.text)}", flush=True)

    for subject, findings in checks.items():
        try:
            for finding in findings:
                show(finding)
        except (TonewireError, OSError) as error:
            show(Finding("fault", subject, str(error)))
    print(f"\nfaults: {counts['fault']}, warnings: {counts['warning']}")
    if counts["fault"]:
        raise SystemExit(1)


def _settings(showing: DashboardSettings, reading: ReadSettings) -> Iterator["Finding"]:
    from tonewire.analytics.checkup import Finding
    from tonewire.analytics.dashboard.guard import is_loopback

    known = known_variables()
    for name in sorted(name for name in os.environ if name.startswith("TONEWIRE_") and name not in known):
        fix = "".join(f"write {near}" for near in get_close_matches(name, known, 1, 0.8)) or "remove it"
        yield Finding("warning", "settings", f"{name} is not a setting, and is ignored; {fix}")
    if not showing.dashboard_password and not is_loopback(showing.dashboard_host):
        raise TonewireError(f"the dashboard on {showing.dashboard_host} needs TONEWIRE_DASHBOARD_PASSWORD")
    reading.redactor()
    yield Finding("ok", "settings", "all have valid values")


def _knowledge(replying: ReplySettings, storing: StoreSettings) -> Iterator["Finding"]:
    from tonewire.analytics.checkup import Finding
    from tonewire.models.replies.drafter import Drafter

    Drafter(replying, storing.folder())
    yield Finding("ok", "knowledge", f"the documents in {replying.knowledge} and the reader load")


def _drafts(kafka: KafkaSettings, working: WorkerSettings, drafting: AssistSettings) -> Iterator["Finding"]:
    from tonewire.streams.checkup import check_assist
    from tonewire.streams.desktops import draft_topic

    yield from check_assist(draft_topic(kafka, drafting), working.assist_group)


def _receivers(alerting: AlertSettings) -> Iterator["Finding"]:
    from tonewire.analytics.alerts.receivers import apprise_receivers
    from tonewire.analytics.checkup import Finding

    if names := ", ".join(receiver.name for receiver in apprise_receivers(alerting.notify)):
        yield Finding("ok", "receivers", f"well-formed addresses for {names}; nothing was sent")
    else:
        yield Finding("warning", "receivers", "none, so no person hears of an incident; name one with --notify")
