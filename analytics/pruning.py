"""Deleting stored bundles that nothing needs. The history and the labels keep their ids."""

import logging
from collections.abc import Collection, Iterable, Mapping

import msgspec

from tonewire.analytics.bundles import read_bundles, read_file, read_workers, write_file
from tonewire.analytics.database import Database
from tonewire.analytics.deletion import delete
from tonewire.analytics.promotions import lineage, read_promotions
from tonewire.analytics.runs import read_runs
from tonewire.models.bundle import Manifest
from tonewire.transcripts.errors import TonewireError

log = logging.getLogger(__name__)

REFRESHED = "refresh "
"""How the note of a bundle from `tonewire refresh` starts."""
_KEPT = 10


def remove_bundles(database: Database, names: Collection[str]) -> None:
    """All of them, or none if one is needed."""
    stored, needed = read_bundles(database), _needed(database, rollbacks=1)
    for name in names:
        if name not in stored:
            raise TonewireError(f"{database.name} has no bundle {name!r}; `tonewire bundles` lists them")
        if name in needed:
            raise TonewireError(f"{name} {needed[name]}, so nothing was removed")
    _delete(database, names)


def prune_refreshed(database: Database, sparing: str = "") -> None:
    """Of the bundles that refreshes made, the newest stay, and those that some rollbacks in a row would lead to."""
    made = [name for name, each in read_bundles(database).items() if each.note.startswith(REFRESHED)]
    try:
        if old := sorted(set(made[:-_KEPT]) - {sparing} - _needed(database, rollbacks=_KEPT).keys()):
            _delete(database, old)
            log.info("removed the old bundles %s", ", ".join(old))
    except TonewireError as error:
        log.warning("old bundles are left for the next refresh: %s", error)


def _needed(database: Database, rollbacks: int) -> dict[str, str]:
    """By id, why."""
    line, runs = lineage(read_promotions(database)), read_runs(database)
    needed = {run.bundle: f"is that of the unfinished replay {run.run}" for run in runs if run.state == "unfinished"}
    needed |= {worker.bundle: f"is served by {worker.worker}" for worker in read_workers(database)}
    return (
        needed | dict.fromkeys(line[: 1 + rollbacks], "is where a rollback leads") | dict.fromkeys(line[:1], "is live")
    )


def _delete(database: Database, names: Collection[str]) -> None:
    """Files first, so that doing it again finishes what was cut short.

    There is no lock. This puts back what came to be needed while it ran, and adding and promoting put back what they
    find gone once their own row is written. Whichever ends last sees the other.
    """
    rows = [
        row | {"bundle": name}
        for name in names
        for row in database.rows("bundle_manifest", dict[str, str], bundle=name)
    ]
    others = (row for row in database.rows("bundle_manifests", dict[str, str]) if row["bundle"] not in names)
    files = {sha256: read_file(database, sha256) for sha256 in _files(rows) - _files(others)}
    delete(database, "bundle_file_rows", "of_bundle_files", files=sorted(files))
    delete(database, "bundle_rows", "of_bundles", bundles=sorted(names))
    needed = _needed(database, rollbacks=1)
    database.insert("bundle_rows", (row for row in rows if row["bundle"] in needed))
    for sha256 in files.keys() & _files(database.rows("bundle_manifests", dict[str, str])):
        write_file(database, sha256, files[sha256])


def _files(rows: Iterable[Mapping[str, str]]) -> set[str]:
    return {sha256 for row in rows for sha256 in msgspec.json.decode(row["manifest"], type=Manifest).sha256.values()}
