"""Chromium from PATH, kept off the network."""

import shutil
from contextlib import closing, contextmanager

from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = "gpu quic background-networking component-update sync"


@contextmanager
def chromium():
    flags = ["--no-first-run", *(f"--disable-{name}" for name in FLAGS.split())]
    with sync_playwright() as driver, closing(driver.chromium.launch(executable_path=CHROMIUM, args=flags)) as browser:
        yield browser
