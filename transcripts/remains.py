"""What can still be made out in broken JSON. It never becomes a turn, and only tells the redactor what to await."""

import re

from tonewire.transcripts.limits import MAX_RECORD_BYTES

_NAME = re.compile(r"""["']([^"'\\:,]{1,64})["']\s{0,8}:""")
_ESCAPE = re.compile(r"\\u(?![dD][89a-fA-F])([0-9a-fA-F]{4})|\\.")
_AROUND = "\"',{}[] \t\r\n"


def remains(text: str) -> dict[str, object]:
    """Each name with all that stands between it and the next, whatever became of its quotes."""
    _, *pieces = _NAME.split(text[:MAX_RECORD_BYTES])
    return {name: _plain(value) for name, value in zip(pieces[::2], pieces[1::2], strict=True)}


def _plain(text: str) -> str:
    return _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)) if escape[1] else " ", text.strip(_AROUND))
