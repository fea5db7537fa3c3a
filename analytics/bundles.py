"""Bundles in ClickHouse. A file is stored once, under its hash, however many bundles hold it."""

import getpass
import hashlib
import os
import re
import socket
from pathlib import Path
from typing import Literal

import msgspec

from tonewire.analytics.database import Database
from tonewire.analytics.deletion import holds
from tonewire.models.bundle import (
    CARD,
    MANIFEST,
    Bundle,
    InvalidBundle,
    Manifest,
    checked_bundle,
    load_bundle,
    manifest_of,
)
from tonewire.transcripts.errors import TonewireError

Gate = Literal["", "passed", "refused"]

_PART_BYTES = 2**19


class Added(msgspec.Struct, frozen=True):
    bundle: str
    added: int
    """In microseconds since 1970."""
    author: str
    gate: Gate
    """Empty if no gate has judged it."""
    compared_with: str
    note: str


class Serving(msgspec.Struct, frozen=True):
    worker: str
    bundle: str
    fault: str


class _Part(msgspec.Struct, frozen=True):
    content: bytes


def add_bundle(
    database: Database, bundle: Bundle, *, note: str = "", gate: Gate = "", compared_with: str = "", author: str = ""
) -> None:
    """Changes no label. Safe to repeat, which also mends a damaged copy. `compared_with` is the gate's other bundle."""
    manifest = manifest_of(bundle.content)
    for name, sha256 in manifest.sha256.items():
        if hashlib.sha256(read_file(database, sha256)).hexdigest() != sha256:
            write_file(database, sha256, bundle.content[name])
    row = {"bundle": manifest.id, "manifest": msgspec.json.encode(manifest).decode(), "card": bundle.card}
    verdict = {"gate": gate, "compared_with": compared_with, "note": note}
    database.insert("bundle_rows", [row | verdict | {"author": author or this_user()}])
    for name, sha256 in manifest.sha256.items():  # Until that row, pruning could not know that they are needed.
        if not holds(database, "bundle_file_rows", "of_bundle_files", files=[sha256]):
            write_file(database, sha256, bundle.content[name])


def read_bundles(database: Database) -> dict[str, Added]:
    """By id, the oldest first."""
    return {row.bundle: row for row in database.rows("bundles", Added)}


def read_workers(database: Database) -> list[Serving]:
    return database.rows("workers", Serving)


def fetch_bundle(database: Database, name: str) -> Bundle:
    """Raises `InvalidBundle` unless it is stored and whole."""
    if not (found := database.rows("bundle_manifest", dict[str, str], bundle=name)):
        raise InvalidBundle(f"{database.name} has no bundle {name!r}; `tonewire bundles` lists them")
    manifest = found[0]["manifest"].encode()

    def read(file: str) -> bytes:
        if file == MANIFEST:
            return manifest
        return read_file(database, msgspec.json.decode(manifest, type=Manifest).sha256.get(file, ""))

    mend = "`tonewire bundles add` its folder again, or roll back"
    return checked_bundle(f"stored bundle {name}", read, found[0]["card"], mend)


def named_bundle(database: Database, name: str) -> Bundle:
    """By a stored bundle's id, a folder, or `starter`."""
    if is_id(name):
        return fetch_bundle(database, name)
    return load_bundle(None if name == "starter" and not Path(name).exists() else os.path.expanduser(name))


def export_bundle(bundle: Bundle, folder: Path) -> None:
    """The manifest comes last, so that a folder that was cut short is no bundle."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise TonewireError(f"{folder} is there already; name a new or empty folder")
    folder.mkdir(parents=True, exist_ok=True)
    card = {CARD: bundle.card.encode()} if bundle.card else {}
    manifest = {MANIFEST: msgspec.json.format(msgspec.json.encode(manifest_of(bundle.content)))}
    for name, content in (bundle.content | card | manifest).items():
        (folder / name).write_bytes(content)


def is_id(name: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{12}", name)) and not Path(name).exists()


def this_user() -> str:
    try:
        user = getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        user = str(os.getuid())
    return f"{user}@{socket.gethostname()}"


def write_file(database: Database, sha256: str, content: bytes) -> None:
    whole = memoryview(content)
    parts = enumerate(whole[start : start + _PART_BYTES] for start in range(0, len(whole), _PART_BYTES))
    database.insert("bundle_file_rows", ({"sha256": sha256, "part": n, "content": part} for n, part in parts))


def read_file(database: Database, sha256: str) -> bytes:
    """Empty if it is missing or cannot be decoded."""
    try:
        return b"".join(part.content for part in database.rows("bundle_file", _Part, sha256=sha256))
    except msgspec.DecodeError:
        return b""
