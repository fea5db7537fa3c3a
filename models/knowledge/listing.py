"""Which files of the knowledge folder count, and how to tell that one has changed."""

import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path

from tonewire.models.knowledge.documents import PAGES, SUFFIXES

Stamp = tuple[int, int, int, int]

_BACKUP = re.compile(r"^(?:\.|~\$|__MACOSX$)|[._](?:bak|backup|orig)\.\w+$|conflicted copy|\.sync-conflict-", re.I)
_ASSETS = re.compile(r"(.+)[_.](?:files|fld|파일)")


def listing(folder: Path) -> dict[str, Stamp | str]:
    """By path inside the folder, in order: the file's stamp, or why it cannot be read."""
    root = Path(os.path.realpath(folder))
    return dict(sorted(_inside(root, root, "", {root})))


def _inside(root: Path, folder: Path, prefix: str, seen: set[Path]) -> Iterator[tuple[str, Stamp | str]]:
    try:
        with os.scandir(folder) as found:
            entries = {entry.name: entry for entry in found if not _BACKUP.search(entry.name)}
    except OSError as error:
        yield prefix or ".", error.strerror or "it cannot be listed"
        return
    # Links come last, so that a folder is known by its own name.
    for name, entry in sorted(entries.items(), key=lambda pair: (pair[1].is_symlink(), pair[0])):
        try:
            if not entry.is_dir() and name[name.rfind(".") :].lower() not in SUFFIXES:
                continue
            if entry.is_symlink() and not Path(os.path.realpath(entry)).is_relative_to(root):
                yield prefix + name, "it is a link that leads out of the folder; copy it in"
            elif entry.is_dir():
                page = _ASSETS.fullmatch(name)
                of_a_page = page and any(page[1] + suffix in entries for suffix in PAGES)
                if not of_a_page and (real := Path(os.path.realpath(entry))) not in seen:
                    seen.add(real)
                    yield from _inside(root, real, f"{prefix}{name}/", seen)
            elif stat.S_ISREG((about := entry.stat()).st_mode):
                # A copy may keep the old size and time, but not the inode's own time of change.
                yield prefix + name, (about.st_ino, about.st_size, about.st_mtime_ns, about.st_ctime_ns)
        except OSError as error:
            yield prefix + name, error.strerror or "it cannot be read"
