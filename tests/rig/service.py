"""A `tonewire` command that runs until it is stopped."""

import re
import signal
import subprocess

from tests.rig.broker import wait_until
from tests.rig.command import TONEWIRE, environment


class Service:
    def __init__(self, log, *arguments, **settings):
        self.log = log.read_text
        with log.open("w") as output:
            command = [TONEWIRE, *map(str, arguments)]
            self.process = subprocess.Popen(command, stdout=output, stderr=output, env=environment(**settings))

    def wait_for(self, pattern):
        wait_until(lambda: re.search(pattern, self.log()) or self.process.poll() is not None, pattern)
        found = re.search(pattern, self.log())
        assert found, self.log()
        return found

    def dashboard(self):
        return self.wait_for(r"dashboard at (\S+)\n")[1]

    def stop(self):
        """As Ctrl-C does. Returns the exit status."""
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(60)

    def close(self):
        self.process.kill()
        self.process.wait()
