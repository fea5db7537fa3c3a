"""Signs, over a whole file, that its rows are being misread although each could be right."""

import logging
import re
from datetime import datetime

from tonewire.transcripts.decode import Part
from tonewire.transcripts.errors import InvalidTurn, TonewireError
from tonewire.transcripts.mapping import FieldMap
from tonewire.transcripts.names import RANKS, ROLE_WORDS, usual

log = logging.getLogger(__name__)

_HOPELESS_ROWS = 1000
_ROWS_FOR_SPEAKERS, _IDS_REMEMBERED = 1000, 10_000
_SPEAKERS = {**ROLE_WORDS, "user": "user"}
_LIKE_A_TIME = re.compile(r"\d{1,4}[-/.] ?\d\d?[-/.] ?\d{1,4}\D{1,6}\d\d?:\d\d")
_NEEDED_IF_MAPPED = ("conversation_id", "time", "date", "sequence")


class FileCheck:
    """Raises `TonewireError`. Rows that use only our names are taken at their word."""

    def __init__(self, name: str, mapping: FieldMap) -> None:
        self._name, sources = name, mapping.sources
        self._unseen = {
            field: source
            for field, source in sources.items()
            if source and not source.startswith("@") and field not in ("turns", "rows")  # No turn has these.
        }
        self._wants_speaker = sources.get("role") != "" and mapping.role({}) is None
        self._guesses_id = "message_id" not in sources
        self._first_roles: dict[str, str] = {}
        self._id_times: dict[tuple[str, str], datetime] = {}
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
        if self._wants_speaker and self._good <= _ROWS_FOR_SPEAKERS and "role" not in part.fields:
            self._refuse_unused_speakers(part)
        if self._guesses_id:
            self._refuse_repeated_id(part, place)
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

    def _refuse_unused_speakers(self, part: Part) -> None:
        """It takes two roles, since one word such as "support" may as well be a category."""
        used = [part.fields.get(field) for field in RANKS]
        for name, value in part.fields.items():
            role = _SPEAKERS.get(usual(value).rstrip("0123456789")) if isinstance(value, str) else None
            if role and value not in used and self._first_roles.setdefault(name, role) != role:
                raise TonewireError(
                    f"{self._name}: {name!r} seems to hold the speakers; say so with --map role=COLUMN, "
                    "or use --map 'customer=*' if every row is a customer's"
                )

    def _refuse_repeated_id(self, part: Part, place: str) -> None:
        """Taken for the message's, a speaker's id would reorder turns and make resends of repeated words."""
        turn, given = part.turn, part.fields.get("message_id")
        if not (turn.conversation_id and turn.message_id and turn.time):
            return
        if given is None or given not in map(part.fields.get, ("id", "ID", "Id")):
            return
        if len(self._id_times) >= _IDS_REMEMBERED:
            self._id_times.clear()
        if self._id_times.setdefault((turn.conversation_id, turn.message_id), turn.time) != turn.time:
            raise TonewireError(
                f"{place}: the `id` repeats at another time, so it may be a speaker's; "
                "ignore it with --map message_id=, or use --map message_id=id if it is the message's"
            )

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
