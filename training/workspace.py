"""The folder beside a bundle-to-be that holds its checkpoints, and the bundle itself until it is whole."""

import logging
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import filelock
import msgspec
import torch

from tonewire.models.bundle import MANIFEST, Manifest, manifest_of
from tonewire.transcripts.errors import TonewireError

log = logging.getLogger(__name__)


class Workspace:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def load(self, stage: str) -> dict[str, Any]:
        """Empty if the stage has not been saved."""
        path = self.folder / f"{stage}.pt"
        return dict(torch.load(path, map_location="cpu", weights_only=True)) if path.exists() else {}

    def save(self, stage: str, state: Mapping[str, Any]) -> None:
        torch.save(state, partial := self.folder / "saving")
        partial.replace(self.folder / f"{stage}.pt")


def require_free(out: Path) -> None:
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise TonewireError(f"{out} already exists; name a new folder, or remove it")


@contextmanager
def open_workspace(out: Path, fingerprint: str) -> Iterator[Workspace]:
    """It stays if the run is cut short. The next run takes it up if its files and choices have the same fingerprint."""
    root = out.absolute().with_name(f".{out.absolute().name}.training")
    try:
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        with filelock.FileLock(root / "lock", blocking=False):
            for stale in (path for path in root.iterdir() if path.is_dir() and path.name != fingerprint):
                log.info("the files or choices have changed since the unfinished run, so this one starts afresh")
                shutil.rmtree(stale)
            (root / fingerprint).mkdir(exist_ok=True)
            try:
                yield Workspace(root / fingerprint)
            except BaseException:
                if any(root.glob("*/*.pt")):
                    log.info("the same command resumes from the checkpoints in %s", root)
                else:
                    shutil.rmtree(root)
                raise
            shutil.rmtree(root)
    except filelock.Timeout:
        raise TonewireError(f"another run is training {out}; wait for it, or name another folder") from None
    except OSError as error:
        raise TonewireError(f"cannot write to {root.parent}: {error.strerror}") from None


@contextmanager
def staging(out: Path) -> Iterator[Path]:
    """A new folder that one rename turns into `out`."""
    out.absolute().parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=out.absolute().parent, prefix=".tonewire-") as hidden:
        (folder := Path(hidden) / "bundle").mkdir()
        yield folder


def write_files(folder: Path, files: dict[str, bytes]) -> Manifest:
    manifest = manifest_of(files)
    for name, data in (files | {MANIFEST: msgspec.json.format(msgspec.json.encode(manifest))}).items():
        (folder / name).write_bytes(data)
    return manifest
