"""The real command, with a fault at one delivery step of its third batch: faulty_worker.py FAULT worker"""

import os
import signal
import sys
from itertools import count

from tonewire.analytics.store import Store
from tonewire.app.cli import main
from tonewire.models import Labeller
from tonewire.streams.conversations import OpenConversations


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def bug():
    raise ZeroDivisionError


FAULTS = {
    "kill_after_catch_up": (OpenConversations, "catch_up", die),
    "kill_after_labelling": (Labeller, "label", die),
    "kill_after_insert": (Store, "write", die),
    "kill_before_acknowledge": (OpenConversations, "keep", die),
    "error_after_labelling": (Labeller, "label", bug),
}

if __name__ == "__main__":
    owner, name, fault = FAULTS[sys.argv.pop(1)]
    step, calls = getattr(owner, name), count(1)

    def faulty(*arguments):
        result = step(*arguments)
        if next(calls) == 3:
            fault()
        return result

    setattr(owner, name, faulty)
    main()
