"""Messages and progress, on standard error, and notices."""

import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from tonewire.app import logs

if TYPE_CHECKING:
    from rich.console import Console

    from tonewire.analytics.alerts.notice import Notice

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_QUIET_SECONDS = 2
_LOG_SECONDS = 30


def printable(text: str) -> str:
    """Users' text must not move the cursor or restyle the terminal."""
    return _CONTROL.sub(" ", text)


def say(message: object) -> None:
    if logs.is_json():
        logs.tell(message)
    else:
        print(f"tonewire: {printable(str(message))}", file=sys.stderr)


def show_notice(notice: "Notice", console: "Console | None" = None) -> None:
    from rich.console import Console
    from rich.text import Text

    heading = f"{notice.resolved or notice.opened:%Y-%m-%d %H:%M} UTC  {printable(notice.title)}"
    body = "".join(f"  {printable(line)}\n" for line in notice.body().split("\n"))
    text = Text.assemble("\n", (heading, "bold green" if notice.resolved else "bold red"), "\n", body)
    (console or Console()).print(text, soft_wrap=True)


def start_logging(*, timestamps: bool = False) -> None:
    """A service asks for timestamps."""
    logs.start(timestamps)


@contextmanager
def progress(description: str, *, bar: bool = True) -> Iterator[Callable[[int, int], None]]:
    """Yields a function that hears the work done and its total. Without a bar, it logs a line now and then."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    display = Progress(*columns, console=console, transient=True, redirect_stdout=False, refresh_per_second=2)
    task = display.add_task(printable(description))
    due = time.monotonic() + _QUIET_SECONDS

    def report(done: int, total: int) -> None:
        nonlocal due
        display.update(task, completed=done, total=total)
        if time.monotonic() < due:
            return
        if bar and console.is_terminal:
            display.start()
        elif (left := display.tasks[0].time_remaining) is not None:
            due = time.monotonic() + _LOG_SECONDS
            say(f"{description}: {done / max(total, 1):.0%}, about {left:,.0f} s left")

    try:
        yield report
    finally:
        if display.live.is_started:
            display.stop()
