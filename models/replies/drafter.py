"""From a customer's turn to a draft."""

import logging
import os
import unicodedata
from pathlib import Path

from msgspec.structs import replace

from tonewire.models.knowledge.folder import Knowledge
from tonewire.models.labeller import Labeller
from tonewire.models.languages import likely_language
from tonewire.models.replies.draft import Draft, Source
from tonewire.models.replies.reader import Reader, faq_draft
from tonewire.models.replies.settings import ReplySettings
from tonewire.models.replies.stored import load_reader, reader_folders
from tonewire.transcripts.entry import Entry
from tonewire.transcripts.errors import TonewireError
from tonewire.transcripts.turn import Turn

log = logging.getLogger(__name__)

PASSAGES = 5


class Drafter:
    """Raises `TonewireError` for a folder with no documents, or a reader that is missing or damaged."""

    def __init__(self, settings: ReplySettings, data_folder: Path) -> None:
        if not settings.knowledge:
            raise TonewireError("name the folder of your documents with --knowledge")
        self.knowledge = Knowledge(Path(os.path.expanduser(settings.knowledge)))
        self.readers: dict[str, Reader] = {}
        for folder in reader_folders(settings, data_folder):
            reader = Reader(load_reader(folder), settings.reader_threads)
            log.info("reader %s reads %s", reader.id, ", ".join(reader.about.replies))
            self.readers |= {language: reader for language in reader.about.replies if language not in self.readers}
        self._unread: set[str] = set()

    def draft(self, turn: Turn, labeller: Labeller) -> Draft:
        """For a customer's turn, already redacted. `labeller` matches its bundle's FAQ. Blocks for up to a second."""
        turn = replace(turn, text=unicodedata.normalize("NFC", turn.text))  # As documents are; macOS may not.
        if entry := self.knowledge.entry(turn.text):
            return faq_draft(entry)
        if faq := labeller.description.faq:
            name = labeller.advance([Entry(turn, b"", "")], {})[0][0].label.faq
            if name and faq.answers[name]:
                return Draft("faq", faq.answers[name], source=Source(faq=name))
        language = likely_language(turn, list(self.readers))
        if language in self.readers:
            return self.readers[language].draft(turn.text, language, self.knowledge.search(turn.text, PASSAGES))
        if language not in self._unread:
            self._unread.add(language)
            log.warning("no reader reads the language %r, so only the FAQ answers it; see docs/replies.md", language)
        return Draft("unanswered")
