"""Finding our fields and roles in a user's record: by `--map` first, then by the usual names."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from tonewire.transcripts.errors import InvalidTurn, NoSpeaker, TonewireError
from tonewire.transcripts.names import HARMLESS_SPEAKER, RANKS, ROLE_WORDS, bare, usual
from tonewire.transcripts.turn import ROLES, Role
from tonewire.transcripts.values import Fields, as_text, inside, is_blank, opened

_OURS = {bare(name): name for name in (*RANKS, *ROLES)}
_NEXT_PAIR = re.compile(r"[,;]\s*(?=[\w. -]+=)")
_ORIGINS = ("@file", "@key")
_ANYONE = "*"
_SOLE_USE = ("conversation_id", "role", "text", "message_id", "time", "date", "sequence")
"""A column that is mapped to one of these is not also taken for what its name suggests."""
_NEVER_GUESSED = ("conversation_id", "role", "text", "time")
_FIRST_FILLED = ("role", "time")


class _Plan(NamedTuple):
    """Where each field is, in records with one set of names."""

    mapped: dict[str, tuple[str, list[str]]]
    """A name, and the path within its value."""
    usual: dict[str, list[str]]
    doubt: str | None


class FieldMap:
    """Takes `ours=theirs` pairs, and raises `TonewireError` for one that it cannot use."""

    def __init__(self, pairs: Iterable[str] = ()) -> None:
        self.sources: dict[str, str] = {}
        self._roles: dict[str, Role] = {}
        for pair in (pair for given in pairs for pair in _NEXT_PAIR.split(given)):
            self._add(pair)
        self._origins = {field: source for field, source in self.sources.items() if source in _ORIGINS}
        self._plan = lru_cache(64)(self._make_plan)
        self._role_of = lru_cache(1024)(self._find_role)

    def _add(self, pair: str) -> None:
        left, equals, theirs = (part.strip() for part in pair.partition("="))
        ours = left if left.startswith("attributes.") else _OURS.get(bare(left))
        if not equals or ours is None:
            raise TonewireError(
                f"--map {pair}: write ours=theirs, such as text=Body or agent=Advisor, where ours is one of "
                f"{', '.join(_OURS.values())} or attributes.NAME"
            )
        if ours not in ROLES:
            self.sources[ours] = theirs
            return
        for word in theirs.split(","):
            role = ROLE_WORDS[ours]
            if self._roles.setdefault(_ANYONE if word.strip() == _ANYONE else bare(word), role) != role:
                raise TonewireError(f"--map {pair}: that speaker is already mapped to another role")

    def found(self, names: Sequence[str]) -> set[str]:
        """The fields that a record with these names would give."""
        plan = self._plan(tuple(names))
        return {*plan.mapped, *plan.usual}

    def fields(self, record: Fields, origin: Mapping[str, str]) -> Fields:
        """`origin` holds `@file` or `@key`. Raises `InvalidTurn` where two names are equally likely."""
        plan = self._plan(tuple(record))
        if plan.doubt:
            raise InvalidTurn("invalid_field", plan.doubt)
        fields = {}
        for field, names in plan.usual.items():
            for name in names:
                fields[field] = value = record[name]
                if not is_blank(value):
                    break
        return fields | self.mapped(record, origin) if self.sources else fields

    def mapped(self, record: Fields, origin: Mapping[str, str]) -> Fields:
        """Only what `--map` names."""
        fields: Fields = {field: origin[source] for field, source in self._origins.items() if source in origin}
        for field, (name, path) in self._plan(tuple(record)).mapped.items():
            if (value := inside(record[name], path)) is not None or not path:
                fields[field] = value
        if extra := [field for field in fields if field.startswith("attributes.")]:
            given = opened(fields.get("attributes", record.get("attributes")))
            named = {field.partition(".")[2]: fields[field] for field in extra if not is_blank(fields[field])}
            fields["attributes"] = (given if isinstance(given, dict) else {}) | named
        return fields

    def source(self, record: Fields, field: str) -> str:
        """The name or path that gives the field in this record. Empty if none does."""
        plan = self._plan(tuple(record))
        if field in plan.mapped:
            name, path = plan.mapped[field]
            if not path or inside(record[name], path) is not None:
                return self.sources[field]
        return next((name for name in plan.usual.get(field, ()) if not is_blank(record[name])), "")

    def role(self, fields: Fields) -> Role | None:
        """None where the record has no place for a speaker. A tuple holds several names of one speaker."""
        if "role" not in fields:
            return self._roles.get(_ANYONE)
        if (given := fields["role"]) is None or given == "":
            raise NoSpeaker("missing_field", "the `role` is empty")
        words = given if isinstance(given, tuple) else (as_text(given, "role")[:200],)
        if role := self._role_of(words):
            return role
        word = next((word for word in words if HARMLESS_SPEAKER.fullmatch(bare(word))), None)
        shown, example = (f" {bare(word)!r}", bare(word)) if word else ("", "SPEAKER")
        raise InvalidTurn(
            "unknown_role", f"unknown role{shown}; say who that is with --map customer={example} or agent={example}"
        )

    def _find_role(self, words: tuple[str, ...]) -> Role | None:
        roles = [self._roles.get(bare(word)) or self._roles.get(usual(word)) for word in words]
        roles.append(ROLE_WORDS.get(usual(words[0]).rstrip("0123456789")))
        return next(filter(None, roles), self._roles.get(_ANYONE))

    def _make_plan(self, names: tuple[str, ...]) -> _Plan:
        mapped = {field: at for field, source in self.sources.items() if (at := _locate(source, names))}
        taken = {name for field, (name, path) in mapped.items() if field in _SOLE_USE and not path}
        spellings = [(name, usual(name)) for name in names if name not in taken]
        found, doubt = {}, None
        for field, ranks in RANKS.items():
            if self.sources.get(field) == "" or (field in mapped and not mapped[field][1]):
                continue
            ranked = sorted((ranks[word], name != field, name) for name, word in spellings if word in ranks)
            if not ranked:
                continue
            found[field] = [name for *_, name in ranked[: None if field in _FIRST_FILLED else 1]]
            chosen = field in mapped or field in self._origins
            if len(ranked) > 1 and ranked[0][0] == ranked[1][0] and field in _NEVER_GUESSED and not chosen:
                one, other = (usual(name) for *_, name in ranked[:2])
                doubt = f"`{one}` or `{other}` could be the {field}; rename one, or choose with --map {field}=NAME"
        return _Plan(mapped, found, doubt)


def _locate(source: str, names: Sequence[str]) -> tuple[str, list[str]] | None:
    """A name may itself hold dots, so the whole of `source` is tried before its first step."""
    if not source or source in _ORIGINS:
        return None
    if source in names:
        return source, []
    first, *path = re.sub(r"\[(\d+)\]", r".\1", source.removeprefix("$.")).split(".")
    spellings = {bare(name): name for name in reversed(names)}
    if bare(source) in spellings:
        return spellings[bare(source)], []
    return (spellings[bare(first)], path) if bare(first) in spellings else None
