"""The lines of a text file."""

import re
from collections.abc import Iterable, Iterator

from tonewire.transcripts.errors import TonewireError
from tonewire.transcripts.limits import MAX_ROW_CHARACTERS

UNDECODED = re.compile("[\udc80-\udcff]")
"""What Python's `surrogateescape` leaves of a byte that the encoding lacks."""
TOO_LONG = f"over the limit of {MAX_ROW_CHARACTERS:,} characters; write one turn or one conversation a row"


class UnreadableAt(TonewireError):
    """Ends the reading of a file."""

    def __init__(self, line: int, cause: str) -> None:
        super().__init__(f"line {line}: {cause}")


def lines(raw: Iterable[str], first_number: int) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(raw, first_number):
        if len(line) > MAX_ROW_CHARACTERS:
            raise UnreadableAt(number, TOO_LONG)
        yield number, line.removeprefix("\ufeff")  # Files joined with `cat` carry a mark at each seam.


def undecoded(text: str) -> bool:
    return not text.isascii() and UNDECODED.search(text) is not None


def not_encoded(encoding: str) -> str:
    return f"not {encoding.upper()}; name the file's encoding with --encoding, such as cp949, cp1252 or utf-16"
