"""Processes forked from one that has done the imports, which are most of what a short command costs."""

import atexit
import gc
import importlib
import json
import os
import runpy
import select
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

_IMPORTS = "app.cli analytics.store analytics.dashboard.server streams.topics streams.worker"
_SETTINGS_READ_ON_IMPORT = {"TONEWIRE_LOG_FORMAT"}


class Fork:
    """The part of `Popen` that the tests use. `command` is a Python script and its arguments."""

    def __init__(self, command, env, stdin, stdout, stderr):
        self.args, self.returncode = list(map(str, command)), None
        ours, theirs = socket.socketpair()
        with ours, theirs:
            files = [file.fileno() for file in (theirs, stdin, stdout, stderr)]
            socket.send_fds(_parent(Path.cwd(), _seen_by_imports(env)), [b"."], files)
            ours.sendall(json.dumps([self.args, env]).encode() + b"\n")
            self._news = ours.makefile("rb", buffering=0)
        self.pid = int(self._news.readline())

    def wait(self, timeout=None):
        if self.returncode is None:
            if not select.select([self._news], [], [], timeout)[0]:
                raise subprocess.TimeoutExpired(self.args, timeout)
            with self._news:
                self.returncode = int(self._news.readline())
        return self.returncode

    def poll(self):
        with suppress(subprocess.TimeoutExpired):
            return self.wait(0)

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _seen_by_imports(env):
    later = {name for name in env if name.startswith(("TONEWIRE_", "PYTEST_"))} - _SETTINGS_READ_ON_IMPORT
    return frozenset((name, value) for name, value in env.items() if name not in later)


@cache
def _parent(folder, variables):
    """One for each environment, since libraries read it as they load. It ends with this process."""
    ours, theirs = socket.socketpair()
    with theirs:
        command = [sys.executable, "-P", __file__]
        process = subprocess.Popen(command, stdin=theirs, stdout=subprocess.PIPE, cwd=folder, env=dict(variables))
    atexit.register(process.wait)
    atexit.register(ours.close)
    return ours


def _serve():
    """Returns only in a fork, with its command."""
    for name in _IMPORTS.split():
        importlib.import_module(f"tonewire.{name}")
    gc.freeze()  # Or each fork's collector would touch, and so copy, every page.
    with socket.fromfd(0, socket.AF_UNIX, socket.SOCK_STREAM) as requests:
        while files := socket.recv_fds(requests, 1, 4)[1]:
            if not os.fork():
                return _branch(*files)
            for file in files:
                os.close(file)
            with suppress(ChildProcessError):
                while os.waitpid(-1, os.WNOHANG)[0]:
                    pass
    sys.exit()


def _branch(news, *standard):
    """Returns in a further fork, whose id and exit status this one reports."""
    with socket.socket(fileno=news) as caller:
        with caller.makefile() as request:
            command, env = json.loads(request.readline())
        pid = os.fork()
        for number, file in enumerate(standard):
            if not pid:
                os.dup2(file, number)
            os.close(file)
        if pid:
            with suppress(OSError):
                caller.sendall(b"%d\n" % pid)
                caller.sendall(b"%d\n" % os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]))
            os._exit(0)
    os.environ.update(env)
    return command


if __name__ == "__main__":
    sys.argv = _serve()
    runpy.run_path(sys.argv[0], run_name="__main__")
