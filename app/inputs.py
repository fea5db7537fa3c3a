"""The files named on a command line."""

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

from tonewire.app.terminal import progress, say
from tonewire.transcripts.errors import InvalidTurn, TonewireError
from tonewire.transcripts.files import STDIN, read_rows
from tonewire.transcripts.settings import ReadSettings
from tonewire.transcripts.turn import Turn

_MAX_MESSAGES = 100


class Inputs:
    """Reports each bad line or file and reads on. `finish` then gives the exit status."""

    def __init__(self, paths: Sequence[str], settings: ReadSettings) -> None:
        if not paths and sys.stdin.isatty():
            raise TonewireError("name a JSON Lines file, or pipe one in")
        self.paths = list(paths) or [STDIN]
        settings.zone()
        self._settings = settings
        self._problems = 0
        for path in self.paths:
            if path != STDIN and not Path(path).exists():
                raise TonewireError(f"{path}: no such file")

    def turns(self, path: str, *, bar: bool = True) -> Iterator[Turn]:
        size = 0 if path == STDIN else Path(path).stat().st_size
        with progress(path, bar=bar) as report:
            try:
                on_progress = (lambda done: report(done, size)) if size else None
                for row in read_rows(path, self._settings, on_invalid=self._report, on_progress=on_progress):
                    yield row.turn
            except TonewireError as error:
                self._report(error)

    def finish(self) -> None:
        if self._problems > 1:
            unlisted = f"; the first {_MAX_MESSAGES} are above" if self._problems > _MAX_MESSAGES else ""
            say(f"{self._problems:,} lines or files could not be read{unlisted}")
        if self._problems:
            raise SystemExit(1)

    def _report(self, error: TonewireError) -> None:
        self._problems += 1
        if self._problems <= _MAX_MESSAGES or not isinstance(error, InvalidTurn):
            say(error)
