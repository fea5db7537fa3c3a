"""`tonewire replay`, and `tonewire runs` with its commands"""

import sys
from contextlib import closing
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer
from msgspec.structs import asdict

from tonewire.analytics.settings import StoreSettings
from tonewire.analytics.trial import tried_labeller
from tonewire.app import logs
from tonewire.app.ranges import Since, Spans, Until, chosen_range
from tonewire.app.tables import show_json, show_rows, show_table
from tonewire.app.terminal import printable, progress, say
from tonewire.models.bundle import Bundle
from tonewire.models.labeller import Labeller
from tonewire.models.settings import ModelSettings
from tonewire.streams.settings import KafkaSettings
from tonewire.transcripts.errors import TonewireError
from tonewire.transcripts.settings import ReadSettings

if TYPE_CHECKING:
    from tonewire.analytics.comparison import Comparison

RunName = Annotated[str, typer.Argument(help="As `tonewire runs` lists it.")]
_ROWS_SHOWN = 15


def replay(
    context: typer.Context,
    models: ModelSettings,
    kafka: KafkaSettings,
    storing: StoreSettings,
    reading: ReadSettings,
    since: Since = None,
    until: Until = None,
    spans: Spans = None,
    resume: Annotated[str | None, typer.Option(metavar="RUN", help="Go on with a run that was stopped.")] = None,
    processes: Annotated[int, typer.Option(min=1, max=256, help="Each takes a core and some partitions.")] = 1,
) -> None:
    """Label stored turns again from the topic, as a run that changes nothing until it is promoted. Prints its id."""
    from tonewire.analytics.bundles import named_bundle, read_bundles
    from tonewire.analytics.comparison import coverage
    from tonewire.analytics.promotions import live_bundle
    from tonewire.analytics.runs import find_run
    from tonewire.analytics.store import Store
    from tonewire.streams.replay import Replay, check_resumable, start_run
    from tonewire.streams.replay_processes import run_to_its_end
    from tonewire.streams.topic_reader import TopicReader

    if resume is not None and (since or until or spans):
        raise typer.BadParameter(
            "a run keeps its range, so leave out --from, --to and --offsets", param_hint="--resume"
        )
    chosen = chosen_range(since, until, spans, reading)
    # Only the flag chooses for this run. A variable or the settings file gives way to a promotion, as everywhere.
    flagged = getattr(context.get_parameter_source("bundle"), "name", "") == "COMMANDLINE"
    named = models.folder() if flagged else None
    with closing(Store(storing, create=False)) as store:
        with closing(TopicReader(kafka)) as reader:
            if resume is None:
                bundle = named_bundle(store.database, named) if named else live_bundle(store.database, models)
                folder = None if bundle.id in read_bundles(store.database) else models.folder()
                run, gone = start_run(store, reader, chosen, bundle.id, folder, reading)
                if gone:
                    say(f"{gone:,} turns of this range have left Kafka; they keep their labels, and serve as context")
            else:
                check_resumable(run := find_run(store.database, resume), store, reader, reading)
                stored = run.bundle if run.bundle in read_bundles(store.database) else None
                bundle = named_bundle(store.database, named or stored or run.folder or "starter")
        print(run.run, flush=True)
        offsets, total = run.progress()
        say(f"bundle {bundle.id}: {offsets:,} of {total:,} offsets done; if it stops, go on with --resume {run.run}")
        prepare = partial(logs.configure, logs.LogSettings("json" if logs.is_json() else "text"))
        with progress("replay") as report:
            job = Replay(run, kafka, storing, reading)
            load = partial(_open_labeller, bundle, models, reading)
            run_to_its_end(store.database, job, processes, prepare, load, report)
        done = coverage(store.database, run)
    if done.relabelled < done.turns:
        raise TonewireError(
            f"run {run.run} relabelled only {done.relabelled:,} of {done.turns:,} turns: the others have left Kafka, "
            "or the worker read them with other settings, such as --map or --timezone"
        )
    say(f"relabelled {done.turns:,} turns; see what changed with `tonewire runs compare {run.run}`")


def runs(storing: StoreSettings) -> None:
    """List the replays' runs, or compare, promote, undo or drop one."""
    from tonewire.analytics.database import Database
    from tonewire.analytics.marks import moment
    from tonewire.analytics.runs import read_runs

    with closing(Database(storing)) as database:
        found = read_runs(database)
    rows = []
    for run in found:
        done, total = run.progress()
        about = {"run": run.run, "state": run.state, "done": round(done / total, 4), "bundle": run.bundle}
        rows.append(about | {"from": moment(run.since), "to": moment(run.until), "started": moment(run.started)})
    show_rows(rows)
    if not rows:
        say("there are no runs; `tonewire replay` makes one")


def compare(
    storing: StoreSettings,
    run: RunName,
    examples: Annotated[int, typer.Option(min=0, max=20, help="Turns to quote for each common change.")] = 2,
) -> None:
    """Show how a run's labels differ from the worker's: by class, intent and queue, with examples."""
    from tonewire.analytics import comparison
    from tonewire.analytics.database import Database
    from tonewire.analytics.runs import find_run

    with closing(Database(storing)) as database:
        found = comparison.compare(database, find_run(database, run), examples)
    if sys.stdout.isatty():
        _show_comparison(found)
    else:
        show_json([found])


def promote(storing: StoreSettings, run: RunName) -> None:
    """Make a run's labels the ones that every figure shows. Corrections still stand above them."""
    from tonewire.analytics import runs
    from tonewire.analytics.database import Database

    with closing(Database(storing)) as database, progress("summaries") as report:
        runs.promote(database, run, report)
    say(f"every figure now goes by run {run}; `tonewire runs undo {run}` takes that back")


def undo(storing: StoreSettings, run: RunName) -> None:
    """Take a promotion back. The run stays, and can be promoted again."""
    from tonewire.analytics import runs
    from tonewire.analytics.database import Database

    with closing(Database(storing)) as database, progress("summaries") as report:
        runs.undo(database, run, report)
    say(f"no figure goes by run {run} any more")


def drop(storing: StoreSettings, run: RunName) -> None:
    """Delete a run that is not promoted, and stop its replay."""
    from tonewire.analytics import runs
    from tonewire.analytics.database import Database

    with closing(Database(storing)) as database, progress("summaries") as report:
        runs.drop(database, run, report)
    say(f"dropped run {run}")


def _open_labeller(bundle: Bundle, models: ModelSettings, reading: ReadSettings, key: bytes) -> Labeller:
    return tried_labeller(bundle, models, key, reading.redactor())


def _show_comparison(found: "Comparison") -> None:
    overall, coverage = found.overall, found.coverage
    print(f"Run {found.run}, by bundle {found.bundle}, has {coverage.relabelled:,} of {coverage.turns:,} turns.")
    print(f"Of the customers' {overall.live_turns:,}, {overall.changed:,} get another sentiment, intent or FAQ entry.")
    tables = {"sentiment": [*found.by_sentiment, overall], "intent": found.by_intent, "queue": found.by_queue}
    for heading, groups in tables.items():
        print()
        rows = [asdict(group) for group in groups[:_ROWS_SHOWN]]
        show_table([{heading: row.pop("name") or "(none)"} | row for row in rows])
        if len(groups) > _ROWS_SHOWN:
            print(f"and {len(groups) - _ROWS_SHOWN:,} more that changed less; pipe the output for all")
    for move in found.moves:
        if move.examples:
            print()
            print(printable(f"{move.field}: {move.live or '(none)'} -> {move.run or '(none)'} ({move.turns:,})"))
            for example in move.examples:
                print(printable(f"  {example.conversation_id}: {example.text}"))
