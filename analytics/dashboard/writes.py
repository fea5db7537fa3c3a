"""What the pages' buttons send. Each answer has the turn's buttons as they now stand."""

from collections.abc import Callable, Sequence
from datetime import tzinfo
from typing import Annotated, Literal

import msgspec

from tonewire.analytics.corrections import Field, Origin, Target, Verdict, corrections_of, record, undo
from tonewire.analytics.dashboard.formats import spoken
from tonewire.analytics.dashboard.rendering import render
from tonewire.analytics.dashboard.said import known_labels, read_said, with_corrections
from tonewire.analytics.dashboard.visit import Site

Answer = dict[str, object]


class _Write(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    action: Annotated[str, msgspec.Meta(pattern=r"\A[A-Za-z0-9-]{16,64}\Z")]
    """Made by the sender, who may then send it again after any failure."""
    origin: Origin = "transcript"


class _Correct(_Write, frozen=True, kw_only=True):
    labels: Annotated[list[Verdict], msgspec.Meta(min_length=1, max_length=200)]
    confirming: bool = False
    """The labels are only what the page showed, so they must not replace what someone has judged since."""


class _Undo(_Write, frozen=True, kw_only=True):
    turn: str = ""
    field: Field | Literal[""] = ""


def _correct(site: Site, author: str, body: bytes, zone: tzinfo) -> Answer:
    asked = msgspec.json.decode(body, type=_Correct)
    if not (labels := _still_open(site, asked) if asked.confirming else asked.labels):
        return _answer(site, asked.labels, asked.origin, zone)
    stored = record(site.database, site.labeller().description, asked.action, author, asked.origin, labels)
    return _answer(site, stored, asked.origin, zone) | {"name": spoken("/".join(stored[0].value)) or "none"}


def _still_open(site: Site, asked: _Correct) -> list[Verdict]:
    known = corrections_of(site.database, {label.conversation for label in asked.labels})
    judged = {(each.turn_id, each.field) for each in known if each.in_force and each.action != asked.action}
    return [label for label in asked.labels if (label.turn, label.field) not in judged]


def _undo(site: Site, author: str, body: bytes, zone: tzinfo) -> Answer:
    asked = msgspec.json.decode(body, type=_Undo)
    return _answer(site, undo(site.database, asked.action, author, asked.turn, asked.field), asked.origin, zone)


def _answer(site: Site, targets: Sequence[Target], origin: Origin, zone: tzinfo) -> Answer:
    known = known_labels(site.database, site.labeller().description)
    said = [] if origin == "group" else read_said(site.database, [targets[0].conversation], characters=0)
    turns = with_corrections(site.database, [turn for turn in said if turn.turn_id == targets[0].turn])
    return {"intents": known["intent"], "html": render("buttons", turns=turns, origin=origin, known=known, zone=zone)}


WRITES: dict[str, Callable[[Site, str, bytes, tzinfo], Answer]] = {"/correct": _correct, "/undo": _undo}
