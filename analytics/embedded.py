"""ClickHouse inside this process, or inside the Tonewire process that opened the folder first."""

import os
import secrets
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import NamedTemporaryFile

import clickhouse_connect
from clickhouse_connect.driver import Client
from clickhouse_connect.driver.exceptions import OperationalError, ProgrammingError
from filelock import FileLock, Timeout
from urllib3 import PoolManager

from tonewire.analytics.bridge import serve_bridge
from tonewire.transcripts.errors import TonewireError

_OWNER_START_SECONDS = 20
_CALLS_AT_ONCE = 3


@contextmanager
def open_embedded(folder: Path) -> Iterator[tuple[Client, Client]]:
    """A client for queries and one for inserts, since each of the engine's own does one thing at a time.

    Only one process can open the folder, so that one serves it to the others, at the address in `bridge.url`.
    """
    path = str((folder / "clickhouse").resolve())
    if "?" in path:  # chDB would take the rest for options, and write elsewhere.
        raise TonewireError(f"cannot use {folder}: its path holds a question mark; choose another --data-dir")
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = FileLock(folder / "owner.lock", thread_local=False)
        guest = _own_or_join(lock, folder / "bridge.url")
    except OSError as error:
        raise TonewireError(f"cannot use {folder}: {error.strerror}; choose another --data-dir") from None
    if guest:
        with closing(guest):
            yield guest, guest
        return
    try:
        with closing(_open_engine(path)) as client, closing(_open_engine(path)) as inserter, serve_bridge(path) as url:
            _write_private(folder / "bridge.url", url)
            yield client, inserter
    finally:
        (folder / "bridge.url").unlink(missing_ok=True)
        lock.release()


def embedded_key(folder: Path) -> str:
    """The key of the turn ids, made on first use. It stays beside the database, never in it."""
    with FileLock(folder / "id.key.lock"):
        if not (path := folder / "id.key").exists():
            _write_private(path, secrets.token_hex(32))
        return path.read_text().strip()


def _open_engine(path: str) -> Client:
    try:
        return clickhouse_connect.get_client(interface="chdb", path=path)
    except (ValueError, ProgrammingError) as error:
        raise TonewireError(f"embedded ClickHouse cannot open {path}: {error}") from None


def _own_or_join(lock: FileLock, address: Path) -> Client | None:
    """None once this process holds the lock."""
    deadline = time.monotonic() + _OWNER_START_SECONDS
    while True:
        try:
            lock.acquire(blocking=False)
        except Timeout:
            try:
                # Its own pool, or HTTP_PROXY would carry the token and the turns off this machine.
                return clickhouse_connect.get_client(
                    dsn=address.read_text(),
                    autogenerate_session_id=False,
                    compress=False,
                    pool_mgr=PoolManager(maxsize=_CALLS_AT_ONCE),
                )
            except (FileNotFoundError, OperationalError):
                if time.monotonic() > deadline:
                    raise OperationalError("its owner does not answer") from None
                time.sleep(0.2)
        else:
            address.unlink(missing_ok=True)  # A killed owner leaves its address behind.
            return None


def _write_private(path: Path, text: str) -> None:
    with NamedTemporaryFile("w", dir=path.parent, delete=False) as draft:  # Readable by its owner alone.
        draft.write(text)
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(path)
