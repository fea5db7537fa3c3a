"""From files, folders and globs to files."""

import glob
import logging
import os
import stat
import sys
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path

from tonewire.transcripts.errors import TonewireError

log = logging.getLogger(__name__)

STDIN = "-"
JSON_SUFFIXES = (".jsonl", ".ndjson", ".json", ".vcon")
_SUFFIXES = (*JSON_SUFFIXES, ".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".parquet")
_LITTER = (".", "~$", "__MACOSX", "_SUCCESS", "_temporary", "_delta_log")
"""Hidden files, Excel's lock files, and what macOS and Spark leave beside the data."""


def find_files(paths: Iterable[str | PathLike[str]]) -> list[str]:
    """Each file once, in the order given and then by name. Raises `TonewireError` for a path that gives none."""
    found: dict[str, str] = {}
    for path in (os.fspath(given) for given in paths):
        if not (files := [path] if path == STDIN else list(_expand(os.path.expanduser(path)))):
            kinds = f"no file ending in {', '.join(_SUFFIXES)}"
            raise TonewireError(f"{path}: {kinds if Path(path).is_dir() else 'no such file'}")
        for file in files:
            found.setdefault(os.path.realpath(file), file)
    return list(found.values())


def is_live(path: str) -> bool:
    """A pipe or a terminal, whose next row may be a long time coming."""
    return not stat.S_ISREG(_status(path).st_mode)


def size_of(path: str) -> int:
    return _status(path).st_size


def name_of(path: str) -> str:
    return "standard input" if path == STDIN else path


def suffix_of(path: str) -> str:
    return Path(path.lower().removesuffix(".gz")).suffix


def _status(path: str) -> os.stat_result:
    return os.fstat(sys.stdin.fileno()) if path == STDIN else Path(path).stat()


def _expand(path: str) -> Iterator[str]:
    if Path(path).exists():
        matches = [path]
    else:
        matches = sorted(glob.glob(path, recursive=True))  # noqa: PTH207 Path.glob takes no absolute pattern.
        matches = [match for match in matches if not Path(match).name.startswith(_LITTER) and Path(match).exists()]
    for match in matches:
        yield from _in_folder(match) if Path(match).is_dir() else [match]


def _in_folder(folder: str) -> list[str]:
    def refuse(error: OSError) -> None:
        raise TonewireError(f"{error.filename}: {error.strerror}")

    files = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(_LITTER)]
        files += [str(Path(parent, name)) for name in names if not name.startswith(_LITTER)]
    known = {file for file in files if suffix_of(file) in _SUFFIXES and Path(file).is_file()}
    if known and (others := sorted({*files} - known)):
        log.warning(
            "%s: left out %d of another kind, such as %r; name a file to read it", folder, len(others), others[0]
        )
    return sorted(known)
