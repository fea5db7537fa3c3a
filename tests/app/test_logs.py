"""What a service's log holds when things go wrong."""

import json
import subprocess
import sys

import pytest

from tests.rig.command import environment, tonewire

SERVICE = """
import asyncio, logging, sys, threading, warnings
from tonewire.app import logs

logs.configure(logs.LogSettings(sys.argv[1], log_error_messages=sys.argv[2] == "whole"))
logs.start(timestamps=True)
private = sys.argv[3]

def fail():
    try:
        {}[private]
    except KeyError as error:
        raise ValueError(private) from error

async def forgotten():
    fail()

async def forget():
    asyncio.create_task(forgotten())
    await asyncio.sleep(0.01)

asyncio.run(forget())
(thread := threading.Thread(target=fail)).start()
thread.join()
logging.getLogger("faust").error("crashed on %r at offset %d: %r", {"text": private}, 7, ValueError(private))
logging.getLogger("faust").error("a mismatch %d", private.encode())
logging.getLogger("tonewire.streams").warning("retrying after %s", ValueError(private))
warnings.warn("a library's warning")
fail()
"""


def crash(form, messages=""):
    arguments = [sys.executable, "-c", SERVICE, form, messages, "my PIN is 4821"]
    result = subprocess.run(arguments, capture_output=True, text=True, env=environment())
    assert result.returncode == 1
    return result.stderr


@pytest.mark.parametrize("form", ["text", "json"])
def test_an_unexpected_error_is_logged_with_its_kind_and_place_but_not_its_message(form):
    log = crash(form)
    assert "PIN" not in log
    assert all(part in log for part in ("KeyError", "ValueError", "in fail", "never retrieved", "at offset 7"))
    if form == "json":
        levels = [json.loads(line)["level"] for line in log.splitlines()]
        assert levels == ["error", "critical", "error", "error", "warning", "warning", "critical"]


def test_the_messages_can_be_asked_for():
    assert "ValueError: my PIN is 4821" in crash("text", "whole")


@pytest.mark.parametrize("fault", [{"timezone": "Mars/Base"}, {"id_key_file": "/no/such/file"}])
def test_a_commands_own_error_is_a_json_line_too(fault):
    result = tonewire("label", stdin='{"text": "hi"}', log_format="json", **fault)
    assert result.returncode == 1
    assert json.loads(result.stderr.splitlines()[-1])["level"] == "error"
