"""Listing, renaming and moving intents."""

from tonewire.analytics.corrections import known_intents
from tonewire.analytics.database import Database
from tonewire.analytics.renames import Renames, read_renames
from tonewire.analytics.review.names import Refused, intent_path
from tonewire.models.bundle import Description
from tonewire.models.label import Intent


def list_intents(database: Database, about: Description) -> list[dict[str, object]]:
    renames = read_renames(database)
    learnt = [renames.get(path, path) for path in about.intent.paths] if about.intent else []
    return [
        {
            "intent": "/".join(path),
            "learnt": "yes" if any(other[: len(path)] == path for other in learnt) else "no",
            "formerly": ", ".join("/".join(former) for former, present in renames.items() if present == path),
        }
        for path in _in_use(database, about)
    ]


def rename_intent(database: Database, about: Description, given: str, wanted: str, *, merge: bool = False) -> Renames:
    """Moves an intent with all that is under it, and returns those moves. Raises `Refused`."""
    known = _in_use(database, about)
    old, new = (intent_path(tuple(name.split("/")), known) for name in (given, wanted))
    if old not in known:
        raise Refused(f"there is no intent {given!r}; `tonewire intents` lists them")
    if not new or new[: len(old)] == old:
        raise Refused("the new name must be neither empty, nor the old one, nor under it")
    moves = {path: new + path[len(old) :] for path in known if path[: len(old)] == old}
    earlier = read_renames(database)
    renames = {**moves, **{former: moves.get(present, present) for former, present in earlier.items()}}
    for path in moves.values():
        if (taken := renames.get(path, path)) != path:
            raise Refused(f"stored turns use {'/'.join(path)} for what would be {'/'.join(taken)}; choose another name")
        if path in known and not merge:
            raise Refused(f"{'/'.join(path)} exists; --merge makes the two one, which cannot be undone")
    changed = {former: present for former, present in renames.items() if earlier.get(former) != present}
    database.insert("rename_rows", ({"former": former, "present": present} for former, present in changed.items()))
    return moves


def _in_use(database: Database, about: Description) -> list[Intent]:
    """Also those that only earlier bundles gave."""
    known = {"/".join(path): path for path in known_intents(database, about)}
    stored = [
        row["intent"].split("/")
        for row in database.rows("stored_intents", dict[str, str])
        if row["intent"] not in known
    ]
    return sorted({*known.values(), *(tuple(path[: depth + 1]) for path in stored for depth in range(len(path)))})
