"""From the name of an intent, as a person types it, to its path."""

import re
import unicodedata
from collections.abc import Collection, Sequence

from tonewire.models.label import Intent
from tonewire.transcripts.errors import TonewireError
from tonewire.transcripts.redaction import redact

_LEVELS, _CHARACTERS = 6, 120
_NONE = (("none",), ("no_intent",), ("없음",))


class Refused(TonewireError):
    """A label that cannot be stored. Show the message to the person who gave it."""


def intent_path(given: Sequence[str], known: Collection[Intent]) -> Intent:
    """Case, spaces and the sign between levels make no new intent: `Billing > Late fee` is `billing/late_fee`."""
    if not given or tuple(given) in known:
        return tuple(given)
    typed = re.split("[/>›]", "/".join(given))
    names = tuple(filter(None, map(_plain, typed)))
    if not names or not "".join(names).isprintable():
        raise Refused("Name the intent in words, such as “billing / late fee”.")
    if len(names) > _LEVELS or len("/".join(names)) > _CHARACTERS:
        raise Refused(f"An intent may have {_LEVELS} levels and {_CHARACTERS} characters. Choose a shorter name.")
    # A name reaches alerts and bundles, where no erasure follows it.
    if any(redact(level, "customer", "")[0] != level for level in typed):
        raise Refused("This name seems to hold personal data. Name the kind of request, such as “billing / late fee”.")
    if names in _NONE:
        return ()
    spelling = {tuple(map(_plain, path[: depth + 1])): name for path in known for depth, name in enumerate(path)}
    return tuple(spelling.get(names[: depth + 1], name) for depth, name in enumerate(names))


def _plain(name: str) -> str:
    return "_".join(unicodedata.normalize("NFKC", name).lower().replace("_", " ").split())
