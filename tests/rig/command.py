"""Running the `tonewire` command as a user does."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryFile

from tests.rig.forks import Fork

TONEWIRE = Path(sys.executable).with_name("tonewire")
BENCHMARKING = "PYTEST_VERSION" not in os.environ


def environment(**settings):
    """This process's, with only these settings."""
    others = {name: value for name, value in os.environ.items() if not name.startswith("TONEWIRE_")}
    chosen = {f"TONEWIRE_{name.upper()}": str(value) for name, value in settings.items()}
    return others | {"TONEWIRE_CONFIG": os.devnull} | chosen


def start(command, env, cold=False, **files):
    """Runs a Python script. It does its own imports only if `cold`, or in a benchmark, where they count."""
    if cold or BENCHMARKING:
        return subprocess.Popen([sys.executable, *map(str, command)], env=env, **files)
    return Fork(command, env, **files)


def tonewire(*arguments, stdin="", cold=False, **settings):
    reading, writing = os.pipe()
    with TemporaryFile("w+") as stdout, TemporaryFile("w+") as stderr:
        with os.fdopen(reading) as pipe:
            files = {"stdin": pipe, "stdout": stdout, "stderr": stderr}
            process = start([TONEWIRE, *arguments], environment(**settings), cold, **files)
        try:
            with suppress(BrokenPipeError), os.fdopen(writing, "w") as pipe:
                pipe.write(stdin)
            process.wait()
        finally:
            process.kill()
        stdout.seek(0)
        stderr.seek(0)
        return subprocess.CompletedProcess(process.args, process.returncode, stdout.read(), stderr.read())


def json_lines(result):
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.split("\n") if line]


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
    return path
