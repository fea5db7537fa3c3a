"""`tonewire alerts` and `tonewire alerts backtest`"""

import sys
import time
from contextlib import closing
from typing import Annotated

import msgspec
import typer

from tonewire.analytics.dashboard.settings import DashboardSettings
from tonewire.analytics.settings import AlertSettings, RuleSettings, StoreSettings
from tonewire.app.signals import wait_for_signal
from tonewire.app.terminal import progress, say, show_notice, start_logging
from tonewire.models.settings import ModelSettings
from tonewire.streams.settings import KafkaSettings, NoticeSettings
from tonewire.transcripts.errors import TonewireError


def alerts(
    alerting: AlertSettings,
    noticing: NoticeSettings,
    rules: RuleSettings,
    showing: DashboardSettings,
    kafka: KafkaSettings,
    storing: StoreSettings,
    models: ModelSettings,
) -> None:
    """Watch for incidents and send notices, until stopped. Run several, and one stands in for another."""
    from tonewire.analytics.alerts.evaluator import Evaluator
    from tonewire.analytics.alerts.receivers import apprise_receivers
    from tonewire.analytics.following import following
    from tonewire.analytics.words import Words
    from tonewire.streams.notices import NoticeTopic

    start_logging(timestamps=True)
    receivers = apprise_receivers(alerting.notify)
    if not receivers:
        say(f"notices go to the topic {noticing.alert_topic} alone; name other receivers with --notify")
    vocabulary = following(storing, models, lambda bundle: Words(bundle.description.words))
    with vocabulary as words, NoticeTopic(kafka, noticing) as topic:
        receivers.append(topic.receiver)
        seconds, url = alerting.check_seconds, showing.url()
        with Evaluator(rules, seconds, topic.elected, receivers, words, url, topic.last_outage).running(storing):
            wait_for_signal()


def backtest(
    rules: RuleSettings,
    storing: StoreSettings,
    showing: DashboardSettings,
    models: ModelSettings,
    days: Annotated[float, typer.Option(min=0.01, help="How much of the latest stored history to go through.")] = 28,
) -> None:
    """Show what these rules would have sent over the stored history. Sends and stores nothing."""
    from tonewire.analytics.alerts.backtest import backtest as run
    from tonewire.analytics.alerts.notice import compose
    from tonewire.analytics.database import Database
    from tonewire.analytics.promotions import live_bundle
    from tonewire.analytics.selection import first_start, read_extent
    from tonewire.analytics.words import Words

    opened = 0
    with closing(Database(storing)) as database, progress("backtest", bar=False) as report:
        if (last := read_extent(database).last) is None:
            raise TonewireError(f"{database.name} holds no conversations yet; send some to a worker first")
        words = Words(live_bundle(database, models).description.words)
        end = min(last, int(time.time())) // 60 * 60 + 60
        start = max(first_start(database), end - int(days * 86400))
        for incident, event in run(database, rules, start, end, report):
            notice = compose(database, words, incident, event, showing.url(), stored=False)
            opened += event == "opened"
            if sys.stdout.isatty():
                show_notice(notice)
            else:
                print(msgspec.json.encode(notice).decode())
    say(f"{opened:,} incident{'' if opened == 1 else 's'} in {(end - start) / 86400:.1f} days")
