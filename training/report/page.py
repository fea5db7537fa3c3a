"""Gathers what the page shows. It is one file with no script, and loads nothing."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

import jinja2

from tonewire.models.decisions import NEGATIVE
from tonewire.models.labeller import Labeller
from tonewire.training.examples import Example
from tonewire.training.judging import Judged
from tonewire.training.measures import topic_diversity
from tonewire.training.report import tables
from tonewire.training.report.maps import Map, coloured, project
from tonewire.training.scores import SIDES, Scores, side


class Task(NamedTuple):
    levels: dict[str, list[tables.Call]]
    """Its decisions at each grain, coarsest first."""
    calibration: list[tables.Bin]
    maps: list[Map]


def render(labeller: Labeller, judged: Judged, scores: Mapping[str, Scores]) -> str:
    loader = jinja2.FileSystemLoader(Path(__file__).parent)
    environment = jinja2.Environment(loader=loader, autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    return environment.get_template("page.html").render(
        bundle=labeller.bundle,
        about=labeller.description,
        scores=scores,
        sentiment=_sentiment(labeller, judged),
        intent=_intent(labeller, judged),
        faq=_faq(judged),
        tables=tables,
        sides=SIDES,
        diversity=topic_diversity,
    )


def _sentiment(labeller: Labeller, judged: Judged) -> Task | None:
    if not (verdicts := [verdict for dialogue in judged for verdict in dialogue if verdict.example.sentiment]):
        return None
    outcomes = [(p, side(v.example.sentiment) == NEGATIVE) for v in verdicts if (p := v.label.p_negative) is not None]
    points = project(labeller, [verdict.example for verdict in verdicts], lambda encoded: encoded.vector)
    return Task(
        {f"{count} levels": tables.sentiment_calls(judged, count) for count in (3, 5)},
        tables.reliability(outcomes),
        [coloured("Turns before their context", points, lambda example: SIDES[side(example.sentiment)])],
    )


def _intent(labeller: Labeller, judged: Judged) -> Task | None:
    if not (known := [(v, path) for dialogue in judged for v in dialogue if (path := v.example.intent) is not None]):
        return None
    levels = range(1, max(1, *(len(path) for _, path in known)) + 1)
    outcomes = [
        (p, path[: len(v.label.intent)] == v.label.intent) for v, path in known if (p := v.label.intent_confidence)
    ]
    points = project(labeller, [v.example for v, path in known if path], lambda encoded: encoded.intent_features)
    return Task(
        {f"level {level}": tables.intent_calls(judged, level) for level in levels},
        tables.reliability(outcomes),
        [coloured(f"Level {level}", points, partial(_path_name, level=level)) for level in levels],
    )


def _faq(judged: Judged) -> Task | None:
    calls = tables.faq_calls(judged)
    outcomes = [(v.match.probability, v.match.entry == v.example.faq) for d in judged for v in d if v.match]
    return Task({"entries": calls}, tables.reliability(outcomes), []) if calls else None


def _path_name(example: Example, level: int) -> str:
    return " › ".join((example.intent or ())[:level])
