"""Stopping at SIGTERM or Ctrl-C."""

import asyncio
import signal


def stop_on_signal() -> asyncio.Event:
    stop = asyncio.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(number, stop.set)
    return stop


def wait_for_signal() -> None:
    async def wait() -> None:
        await stop_on_signal().wait()

    asyncio.run(wait())
