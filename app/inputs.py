"""The files named on a command line."""

import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from tonewire.app.terminal import progress, say
from tonewire.transcripts.addressing import addressed
from tonewire.transcripts.errors import InvalidTurn, TonewireError
from tonewire.transcripts.files import FileReader
from tonewire.transcripts.order import Numbered
from tonewire.transcripts.paths import STDIN, find_files, is_live, name_of
from tonewire.transcripts.settings import ReadSettings
from tonewire.transcripts.turn import Turn

_MAX_MESSAGES, _MAX_OF_ONE_CAUSE = 100, 10


class Inputs:
    """Reports each bad row or file and reads on. `finish` then gives the exit status."""

    def __init__(self, paths: Sequence[str], settings: ReadSettings) -> None:
        if not paths and sys.stdin.isatty():
            raise TonewireError("name a file or folder of transcripts, or pipe one in")
        self.paths = list(paths) or [STDIN]
        self._files = find_files(self.paths)
        self.live = any(map(is_live, self._files))
        self._settings = settings
        self._causes: Counter[str] = Counter()
        self._problems = self._unlisted = 0

    def turns(self, path: str, *, bar: bool = True) -> Iterator[Turn]:
        """Of one file, folder or glob, to be stored."""
        files = self._files if self.paths == [path] else find_files([path])
        return (each.row.turn for each in self._read(files, bar, storing=True))

    def numbered(self, *, bar: bool = True, storing: bool = False) -> Iterator[Numbered]:
        """Of all the paths, sorted together. See `FileReader` for `storing`."""
        return self._read(self._files, bar, storing)

    def addressed(self, *, bar: bool = False) -> Iterator[Turn]:
        """The turns of all the paths, to be stored. Those that stand alone are named after their own file's."""
        for _, run in groupby(self.numbered(bar=bar, storing=True), key=lambda each: each.file):
            yield from addressed((each.row.turn for each in run), self._settings.redactor())

    def finish(self) -> None:
        if self._problems > 1:
            unlisted = f"; {self._unlisted:,} of them are not listed above" if self._unlisted else ""
            say(f"{self._problems:,} problems in all{unlisted}")
        if self._problems:
            raise SystemExit(1)

    def _read(self, files: Sequence[str], bar: bool, storing: bool) -> Iterator[Numbered]:
        with progress(name_of(files[0]) if len(files) == 1 else f"{len(files):,} files", bar=bar) as report:
            reader = FileReader(
                self._settings, storing=storing, on_invalid=self._report, on_unreadable=self._report, on_progress=report
            )
            yield from reader.read(files)

    def _report(self, error: TonewireError) -> None:
        self._problems += 1
        if isinstance(error, InvalidTurn):
            if self._causes.total() >= _MAX_MESSAGES or self._causes[error.cause] >= _MAX_OF_ONE_CAUSE:
                self._unlisted += 1
                return
            self._causes[error.cause] += 1
        say(error)
