"""Reading content as a file whose name says nothing of its kind."""

import json

from tonewire.transcripts import read_turns
from tonewire.transcripts.settings import ReadSettings


def refusals(folder, content, **settings):
    """The turns, and the errors of the rows that were left out. A dict or a list is written as JSON."""
    content = content if isinstance(content, str | bytes) else json.dumps(content)
    (path := folder / "turns").write_bytes(content if isinstance(content, bytes) else content.encode())
    errors = []
    return list(read_turns(path, ReadSettings(**settings), on_invalid=errors.append)), errors


def read(folder, content, **settings):
    turns, errors = refusals(folder, content, **settings)
    assert not errors
    return turns
