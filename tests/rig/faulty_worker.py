"""The real command, with the faults that a file names, one a line: faulty_worker.py FILE worker

The file may be written while it runs. A fault such as `kill_after_insert` strikes when its step ends for the second
time. The changes in `BENDS` hold from the start.
"""

import asyncio
import os
import signal
import sys
import threading
from collections import Counter
from pathlib import Path

from msgspec.structs import replace

from tonewire.analytics.database import Database
from tonewire.analytics.store import Store
from tonewire.app.cli import main
from tonewire.models import Labeller
from tonewire.streams import agent, delivery, faust_app, worker
from tonewire.streams.conversations import OpenConversations
from tonewire.streams.metrics import Metrics

STEPS = {
    "after_take": (delivery, "decode"),
    "after_catch_up": (OpenConversations, "catch_up"),
    "after_labelling": (Labeller, "label"),
    "between_inserts": (Database, "insert"),
    "after_insert": (Store, "write"),
    "before_acknowledge": (Metrics, "stored"),
    "after_acknowledge": (faust_app._Consumer, "ack"),
    "after_topic_check": (agent, "check_source"),
}
ACTIONS = {
    "kill": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "freeze": lambda: os.kill(os.getpid(), signal.SIGSTOP),
    "hang": threading.Event().wait,
    "error": lambda: 1 / 0,
}


def acknowledge_before_insert():
    deliver = worker.Worker._deliver

    async def early(self, batch):
        batch.acknowledged = True
        await asyncio.sleep(1.5)  # For the commit.
        await deliver(self, batch)

    worker.Worker._deliver = early


def label_before_catch_up():
    Store.history = lambda *_: []


def hasty():
    """A session timeout below what the setting allows, so that faults can follow each other sooner."""
    start = faust_app.App.__init__
    faust_app.App.__init__ = lambda app, kafka, settings, *rest: start(
        app, kafka, replace(settings, session_timeout_s=3), *rest
    )


def unwatchful():
    """So that a test can act between two checks of the topic."""
    agent._CHECK_SECONDS = 3600


BENDS = {bend.__name__: bend for bend in (acknowledge_before_insert, label_before_catch_up, hasty, unwatchful)}


def arm(orders, name, owner, attribute):
    step, passes = getattr(owner, attribute), Counter()

    def faulty(*arguments):
        result = step(*arguments)
        for number, order in enumerate(orders.read_text().split()):
            action, _, at = order.partition("_")
            if at == name and (owner is not Database or arguments[1] == "turn_rows"):
                passes[number] += 1
                if passes[number] == 2:
                    ACTIONS[action]()
        return result

    setattr(owner, attribute, faulty)


if __name__ == "__main__":
    orders = Path(sys.argv.pop(1))
    for bend in BENDS.keys() & orders.read_text().split():
        BENDS[bend]()
    for name, place in STEPS.items():
        arm(orders, name, *place)
    main()
