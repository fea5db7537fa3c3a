"""Where a turn speaks of a kind of personal data."""

import re
from itertools import groupby, islice
from typing import NamedTuple

from tonewire.transcripts.redaction.digits import has_hangul
from tonewire.transcripts.redaction.kinds import KINDS, REFERENCE, REFERENCE_NAMES

MAX_NAMES = 200


class Name(NamedTuple):
    start: int
    end: int
    kind: str
    sure: bool
    """False for a hint."""


# Where two fit at one place, the earlier wins.
_MEANINGS = [
    (pattern, kind, sure)
    for patterns, kind, sure in [
        (REFERENCE_NAMES, REFERENCE, True),
        *((known.names, kind, True) for kind, known in KINDS.items()),
        *((known.hints, kind, False) for kind, known in KINDS.items() if known.hints),
    ]
    for pattern in re.split("; *", patterns)
]
_IN_ENGLISH = sorted(
    (meaning for meaning in _MEANINGS if meaning[0][0].isalnum() and meaning[0][0].isascii()),
    key=lambda meaning: meaning[0][0],
)
_IN_KOREAN = [meaning for meaning in _MEANINGS if meaning not in _IN_ENGLISH]
# Grouped by first letter, which is several times faster. The empty group tells which pattern matched.
_BY_LETTER = "|".join(
    f"{letter}(?:{'|'.join(f'{pattern[1:]}()' for pattern, _, _ in meanings)})"
    for letter, meanings in groupby(_IN_ENGLISH, key=lambda meaning: meaning[0][0])
)
_ENGLISH = re.compile(f"[^a-z](?:{_BY_LETTER})(?![a-z])")
_KOREAN = re.compile(rf"(?=[ㄱ-힣\d])(?:{'|'.join(f'{pattern}()' for pattern, _, _ in _IN_KOREAN)})")


def find_names(view: str) -> list[Name]:
    """At most `MAX_NAMES` of each language."""
    names = [
        Name(match.start(), match.end() - 1, *_IN_ENGLISH[(match.lastindex or 0) - 1][1:])
        for match in islice(_ENGLISH.finditer(" " + view), MAX_NAMES)
    ]
    if not has_hangul(view):
        return names
    korean = islice(_KOREAN.finditer(view), MAX_NAMES)
    return sorted(names + [Name(*match.span(), *_IN_KOREAN[(match.lastindex or 0) - 1][1:]) for match in korean])
