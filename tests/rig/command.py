"""Running the `tonewire` command as a user does."""

import json
import os
import subprocess
import sys
from pathlib import Path

TONEWIRE = Path(sys.executable).with_name("tonewire")


def environment(**settings):
    """This process's, with only these settings."""
    others = {name: value for name, value in os.environ.items() if not name.startswith("TONEWIRE_")}
    chosen = {f"TONEWIRE_{name.upper()}": str(value) for name, value in settings.items()}
    return others | {"TONEWIRE_CONFIG": os.devnull} | chosen


def tonewire(*arguments, stdin="", **settings):
    return subprocess.run(
        [TONEWIRE, *map(str, arguments)], input=stdin, capture_output=True, text=True, env=environment(**settings)
    )


def json_lines(result):
    assert result.returncode == 0, result.stderr
    return [json.loads(line) for line in result.stdout.split("\n") if line]


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")
    return path
