"""The knowledge folder, kept up to date as its files change. See docs/knowledge.md."""

import logging
import os
import threading
import time
import unicodedata
from collections.abc import Callable
from pathlib import Path

from tonewire.models.knowledge.documents import Document, read_document
from tonewire.models.knowledge.index import Index
from tonewire.models.knowledge.listing import Stamp, listing
from tonewire.models.knowledge.passage import Passage
from tonewire.models.knowledge.wordings import Wordings
from tonewire.transcripts.errors import TonewireError

log = logging.getLogger(__name__)

LOOK_SECONDS = 2.0
MAX_PASSAGES = 50_000
_NOTHING, _TRY_AGAIN = Document([], {}, []), Document([], {}, [])


class Knowledge:
    """Raises `TonewireError` if the folder is missing or holds nothing to quote. Later, neither raises.

    A call that finds a change blocks while those files are read and the index is built again.
    """

    def __init__(self, folder: Path, clock: Callable[[], float] = time.monotonic) -> None:
        if not folder.is_dir():
            raise TonewireError(f"{folder}: no such folder; name the folder that holds your documents")
        self._folder, self._clock = folder, clock
        self._lock = threading.Lock()
        self._stamps: dict[str, Stamp | str] = {}
        self._documents: dict[str, Document] = {}
        self._index, self._wordings = Index([]), Wordings({})
        self._look()
        if not self._index.passages:
            raise TonewireError(f"{folder}: nothing to quote; put Markdown, text or HTML files or a FAQ list in it")

    @property
    def passages(self) -> list[Passage]:
        """As of the last look."""
        return self._index.passages

    def search(self, question: str, count: int) -> list[Passage]:
        """Best first."""
        with self._lock:
            self._keep_up()
            return self._index.search(question, count)

    def entry(self, question: str) -> Passage | None:
        """The FAQ entry that lists this very question."""
        with self._lock:
            self._keep_up()
            return self._wordings.entry(question)

    def _keep_up(self) -> None:
        if self._clock() - self._looked >= LOOK_SECONDS and self._look():
            if self.passages:
                log.info("%s has changed, and now holds %d passages", self._folder, len(self.passages))
            else:
                log.warning("%s is gone or holds nothing to quote; questions go unanswered for now", self._folder)

    def _look(self) -> bool:
        """Whether the passages have changed."""
        stamps, before = listing(self._folder), self._documents
        unchanged = {name for name in before if stamps.get(name) == self._stamps[name]}
        kept = {name: before[name] for name in unchanged if before[name] is not _TRY_AGAIN}
        room = MAX_PASSAGES - sum(len(document.passages) for document in kept.values())
        documents = {}
        for name, stamp in stamps.items():
            documents[name] = kept.get(name) or self._read(name, stamp, room, told=name in unchanged)
            room -= 0 if name in kept else len(documents[name].passages)
        if changed := _content(documents) != _content(before):
            wordings = {entry: asked for each in documents.values() for entry, asked in each.wordings.items()}
            passages = [passage for each in documents.values() for passage in each.passages]
            self._index, self._wordings = Index(passages, wordings), Wordings(wordings)
        self._stamps, self._documents, self._looked = stamps, documents, self._clock()
        return changed

    def _read(self, name: str, stamp: Stamp | str, room: int, told: bool) -> Document:
        path = self._folder / name
        try:
            if isinstance(stamp, str):
                raise TonewireError(stamp)
            # A name from macOS spells Hangul letter by letter, and one from an old archive may not be UTF-8.
            document = read_document(path, unicodedata.normalize("NFC", os.fsencode(name).decode(errors="replace")))
            if len(document.passages) > room:
                raise TonewireError(f"the folder would be over its limit of {MAX_PASSAGES:,} passages")
        except TonewireError as error:
            log.warning("skipped %s: %s", path, error)
            return _NOTHING
        except OSError as error:  # A network drive may be back by the next look.
            if not told:
                log.warning("skipped %s: %s", path, error.strerror)
            return _TRY_AGAIN
        if document.problems:
            first, *others = document.problems
            log.warning("skipped part of %s: %s%s", path, first, f" (and {len(others):,} more)" if others else "")
        return document


def _content(documents: dict[str, Document]) -> list[Document]:
    return [document for document in documents.values() if document.passages]
