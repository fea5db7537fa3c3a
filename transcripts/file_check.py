"""Signs, over a whole file, that its rows are being misread although each could be right."""

import logging
import re
from collections.abc import Mapping

from tonewire.transcripts.decode import Part
from tonewire.transcripts.errors import InvalidTurn, TonewireError
from tonewire.transcripts.names import RANKS

log = logging.getLogger(__name__)

_HOPELESS_ROWS = 1000
_LIKE_A_TIME = re.compile(r"\d{1,4}[-/.] ?\d\d?[-/.] ?\d{1,4}\D{1,6}\d\d?:\d\d")
_NEEDED_IF_MAPPED = ("conversation_id", "time", "date", "sequence")


class FileCheck:
    """Raises `TonewireError`. Rows that use only our names are taken at their word."""

    def __init__(self, name: str, sources: Mapping[str, str]) -> None:
        self._name = name
        self._unseen = {field: source for field, source in sources.items() if source and not source.startswith("@")}
        self._alone_on_purpose = sources.get("conversation_id") == ""
        self._wants_time = "time" not in sources and "sequence" not in sources
        self._good = self._bad = 0
        self._foreign = self._lone_agent = self._worded = False

    def see(self, part: Part | InvalidTurn, place: str) -> None:
        if isinstance(part, InvalidTurn):
            self._bad += 1
            if self._bad >= _HOPELESS_ROWS and not self._good:
                raise TonewireError(f"{self._name}: none of its first {_HOPELESS_ROWS:,} rows could be read")
            return
        self._good += 1
        if self._good == 1 and part.turn.time is None and self._wants_time:
            self._mention_unused_time(part)
        self._worded = self._worded or bool(part.turn.text)
        if self._unseen:
            self._foreign |= _is_foreign(part)
            self._unseen = {field: source for field, source in self._unseen.items() if field not in part.fields}
        if part.turn.conversation_id is None and not self._alone_on_purpose:
            # Read alone, the customer's answer would lose its context, and a PIN that was asked for would stay.
            if self._lone_agent and part.turn.role == "customer":
                raise TonewireError(
                    f"{place}: a dialogue's rows have no conversation id; fill it in on every row, unmerging cells, "
                    "or use --map conversation_id=COLUMN, =@file for one conversation a file, or = for none"
                )
            if part.turn.role in ("agent", "bot"):
                self._lone_agent |= "conversation_id" in part.fields or _is_foreign(part)

    def _mention_unused_time(self, part: Part) -> None:
        """Only a hint: it may as well be the time of the export."""
        for name, value in part.fields.items():
            if name not in RANKS and _LIKE_A_TIME.match(str(value)[:40]):
                log.warning("%r: its turns have no time; if %r is theirs, name it with --map time=", self._name, name)
                return

    def finish(self) -> None:
        if self._good > 1 and not self._worded:
            raise TonewireError(f"{self._name}: every message is empty; name their column with --map text=COLUMN")
        for field, source in self._unseen.items() if self._foreign else ():
            if field in _NEEDED_IF_MAPPED:
                raise TonewireError(f"{self._name}: no row has {source!r}, which --map names for `{field}`")
            log.warning("%r: no row has %r, which --map names for `%s`", self._name, source, field)


def _is_foreign(part: Part) -> bool:
    """Vendors' turns, which have a `speaker_id`, are in our names too."""
    return not part.fields.keys() <= {*RANKS, "speaker_id"}
