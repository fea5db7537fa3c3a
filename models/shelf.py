"""Conversation state for a stream of unknown length, in bounded memory."""

import sqlite3
import zlib
from collections import OrderedDict
from collections.abc import Iterable, Mapping

import msgspec

from tonewire.models.conversation import Conversation


class Shelf:
    """Keeps recent conversations in memory and the rest in a temporary file: a file never says that one has ended."""

    def __init__(self, in_memory: int = 10_000) -> None:
        self._in_memory = in_memory
        self._recent: OrderedDict[str, Conversation] = OrderedDict()
        # The empty name asks SQLite for a private file that it deletes on closing.
        self._older = sqlite3.connect("", check_same_thread=False)
        self._older.execute("CREATE TABLE states (name TEXT PRIMARY KEY, state BLOB)")

    def fetch(self, names: Iterable[str | None]) -> dict[str, Conversation]:
        found = {}
        for name in names:
            if name is None:
                continue
            if name in self._recent:
                found[name] = self._recent[name]
            elif row := self._older.execute("SELECT state FROM states WHERE name = ?", (name,)).fetchone():
                found[name] = msgspec.msgpack.decode(zlib.decompress(row[0]), type=Conversation)
        return found

    def keep(self, conversations: Mapping[str, Conversation]) -> None:
        for name, state in conversations.items():
            self._recent[name] = state
            self._recent.move_to_end(name)
        while len(self._recent) > self._in_memory:
            name, state = self._recent.popitem(last=False)
            packed = zlib.compress(msgspec.msgpack.encode(state), level=1)
            self._older.execute("INSERT OR REPLACE INTO states VALUES (?, ?)", (name, packed))

    def close(self) -> None:
        self._older.close()
