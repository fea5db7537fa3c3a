"""What a run says differently from the worker."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

import msgspec

from tonewire.analytics.database import Database
from tonewire.analytics.ranges import Offsets, Range
from tonewire.analytics.runs import Run
from tonewire.models.label import SENTIMENTS

FIELDS = ("sentiment", "intent", "faq")
_MOVES_WITH_EXAMPLES = 10
"""Of each field."""


class Coverage(msgspec.Struct, frozen=True):
    turns: int
    """Those that the worker stored in the run's range."""
    relabelled: int


class Group(msgspec.Struct, frozen=True):
    """The customers' turns of a class, intent or queue. The name is empty for those that have none."""

    name: str
    live_turns: int
    run_turns: int
    changed: int
    """Of `live_turns`, those that get another sentiment, intent or FAQ entry."""
    live_negative_share: float | None
    run_negative_share: float | None


class Example(msgspec.Struct, frozen=True):
    turn_id: str
    conversation_id: str
    text: str


class Move(msgspec.Struct, frozen=True):
    field: str
    live: str
    run: str
    turns: int
    examples: list[Example]


class Comparison(msgspec.Struct, frozen=True):
    run: str
    bundle: str
    coverage: Coverage
    overall: Group
    by_sentiment: list[Group]
    by_intent: list[Group]
    by_queue: list[Group]
    moves: list[Move]
    """For each field, the commonest first."""


class _Cell(msgspec.Struct, frozen=True):
    queue: str
    live: list[str]
    replayed: list[str]
    """Each in the order of `FIELDS`."""
    turns: int
    sample: list[tuple[str, int]]


def coverage(database: Database, run: Run) -> Coverage:
    return database.row("run_coverage", Coverage, **_parameters(run))


def compare(database: Database, run: Run, examples: int) -> Comparison:
    """Corrections and other runs play no part."""
    cells = database.rows("run_changes", _Cell, examples=max(examples, 1), **_parameters(run))
    levels = [*SENTIMENTS, ""]
    return Comparison(
        run.run,
        run.bundle,
        coverage(database, run),
        next(iter(_groups(cells, lambda *_: "all")), Group("all", 0, 0, 0, None, None)),
        sorted(_groups(cells, lambda _, label: label[0]), key=lambda group: levels.index(group.name)),
        _groups(cells, lambda _, label: label[1]),
        _groups(cells, lambda cell, _: cell.queue),
        [move for field in range(len(FIELDS)) for move in _moves(database, cells, field, examples)],
    )


def _parameters(run: Run) -> dict[str, object]:
    chosen = Range(run.since, run.until, tuple(Offsets(*span) for span in run.spans))
    return chosen.parameters() | {"run": run.run, "source": run.source}


def _groups(cells: Sequence[_Cell], name_of: Callable[[_Cell, list[str]], str]) -> list[Group]:
    """The most changed first."""
    live: defaultdict[str, Counter[str]] = defaultdict(Counter)
    run: defaultdict[str, Counter[str]] = defaultdict(Counter)
    changed: Counter[str] = Counter()
    for cell in cells:
        live[name_of(cell, cell.live)][cell.live[0]] += cell.turns
        run[name_of(cell, cell.replayed)][cell.replayed[0]] += cell.turns
        changed[name_of(cell, cell.live)] += cell.turns * (cell.live != cell.replayed)
    return [
        Group(name, live[name].total(), run[name].total(), changed[name], _share(live[name]), _share(run[name]))
        for name in sorted({*live, *run}, key=lambda name: (-changed[name], name))
    ]


def _share(levels: Counter[str]) -> float | None:
    scored = levels.total() - levels[""]
    return round((levels["negative"] + levels["very_negative"]) / scored, 4) if scored else None


def _moves(database: Database, cells: Sequence[_Cell], field: int, examples: int) -> list[Move]:
    turns: Counter[tuple[str, str]] = Counter()
    samples: defaultdict[tuple[str, str], list[tuple[str, int]]] = defaultdict(list)
    for cell in cells:
        if cell.live[field] != cell.replayed[field]:
            turns[move := (cell.live[field], cell.replayed[field])] += cell.turns
            samples[move] += cell.sample
    moves = sorted(turns, key=lambda move: (-turns[move], move))
    shown = {move: dict(sorted(samples[move])[:examples]) for move in moves[:_MOVES_WITH_EXAMPLES]}
    times = {identity: time for sample in shown.values() for identity, time in sample.items()}
    found = database.rows("run_examples", Example, ids=list(times), times=list(times.values())) if times else []
    return [
        Move(FIELDS[field], *move, turns[move], [each for each in found if each.turn_id in shown.get(move, ())])
        for move in moves
    ]
