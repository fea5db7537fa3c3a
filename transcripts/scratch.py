"""Temporary tables, for work that may not fit in memory."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from tonewire.transcripts.errors import TonewireError


@contextmanager
def scratch_database(schema: str) -> Iterator[sqlite3.Connection]:
    """In memory up to 32 MB, and then in a file that only this user may read and that has no name.

    SQLite unlinks the file as it makes it, so raw text does not outlive even a crash.
    """
    try:
        with closing(sqlite3.connect("", check_same_thread=False)) as database:
            settings = "page_size = 16384", "cache_size = -32000", "journal_mode = OFF", "secure_delete = OFF"
            database.executescript("".join(f"PRAGMA {setting};" for setting in settings) + schema)
            yield database
    except sqlite3.OperationalError as error:
        raise TonewireError(f"cannot write a temporary file ({error}); set TMPDIR to a folder with more room") from None
