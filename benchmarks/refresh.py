"""A supervisor, played by maia_en's labels, corrects the starter in five folds by conversation."""

import hashlib
import json
import os
import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from itertools import compress
from pathlib import Path

import numpy as np
import rich
import torch
from rich.table import Table

from benchmarks.ablation import run
from benchmarks.sets import find_sets
from tonewire.analytics.corrections import Verdict, record
from tonewire.analytics.database import Database
from tonewire.analytics.review.choosing import choose
from tonewire.analytics.review.turns import Candidate, is_held_out
from tonewire.analytics.settings import StoreSettings
from tonewire.models.bundle import Bundle, load_bundle
from tonewire.models.labeller import Labeller
from tonewire.training.encoding import Frozen
from tonewire.training.examples import Dialogue, Example, every, read_dialogues
from tonewire.training.judging import Judged, judge
from tonewire.training.measures import interval, macro_f1, resampled
from tonewire.training.refresh.candidate import with_corrections
from tonewire.training.refresh.gate import as_stored, decide
from tonewire.training.refresh.originals import uncorrected
from tonewire.training.scores import count_sentiment, tally

FOLDS, COUNTS, PAGE = 5, (100, 300), 20
TARGET_POINTS, TARGET_SECONDS = 4, 300
OWN_TEST = Path("training/starter/test.jsonl")


def by_the_review_page(pool: Judged, labeller: Labeller) -> list[Example]:
    """Page after page. The supervisor skips a turn that the data set has no label for."""
    said = [(str(n), v) for n, dialogue in enumerate(pool) for v in dialogue if v.example.turn.role == "customer"]
    fields = "sentiment", "p_negative", "score", "intent", "intent_confidence"
    turns = [
        Candidate(conversation_id=name, text=v.example.turn.text, **{f: getattr(v.label, f) for f in fields})
        for name, v in said
    ]
    done: list[int] = []
    while len(chosen := [said[place][1].example for place in done if said[place][1].example.sentiment]) < max(COUNTS):
        done += [choice.place for choice in choose(turns, PAGE, labeller, done)]
    return chosen


def at_random(pool: Judged, _: Labeller) -> list[Example]:
    examples = [v.example for dialogue in pool for v in dialogue if v.example.sentiment and v.label.sentiment]
    return random.Random(0).sample(examples, max(COUNTS))


CHOOSERS: dict[str, Callable[[Judged, Labeller], list[Example]]] = {
    "review page": by_the_review_page,
    "at random": at_random,
}


def only(chosen: Sequence[Example], dialogues: Sequence[Dialogue]) -> list[Dialogue]:
    """With no other label."""
    kept = set(map(id, chosen))
    return [[Example(e.turn, e.place, e.sentiment if id(e) in kept else None) for e in each] for each in dialogues]


def fold_of(dialogue: Dialogue) -> int:
    return hashlib.sha256(str(dialogue[0].turn.conversation_id).encode()).digest()[-1] % FOLDS


def timed_refresh(files: Sequence[Path], dialogues: Sequence[Dialogue], labeller: Labeller) -> tuple[float, str]:
    """The whole command on embedded ClickHouse, with the gate on every held-out turn."""
    with tempfile.TemporaryDirectory() as folder:
        program = Path(sys.executable).with_name("tonewire")
        environment = {name: value for name, value in os.environ.items() if not name.startswith("TONEWIRE_")}
        environment |= {"TONEWIRE_DATA_DIR": folder, "TONEWIRE_CONFIG": os.devnull}
        subprocess.run([program, "label", "--store", *files], env=environment, check=True)
        with closing(Database(StoreSettings(data_dir=folder))) as database:
            stored = database.ask("SELECT conversation_id, position, turn_id FROM live_turns", "JSONCompactEachRow")
        ids = {(name, position): turn for name, position, turn in map(json.loads, stored.splitlines())}
        held_out = [d for d in dialogues if is_held_out(d[0].turn.conversation_id or "")]
        pool = judge(labeller, [d for d in dialogues if d not in held_out])
        chosen = set(map(id, [*by_the_review_page(pool, labeller)[: max(COUNTS)], *every(held_out)]))
        verdicts = [
            Verdict(name, ids[name, position], "sentiment", (e.sentiment,))
            for dialogue in dialogues
            for position, e in enumerate(dialogue)
            if id(e) in chosen and e.sentiment and (name := e.turn.conversation_id)
        ]
        with closing(Database(StoreSettings(data_dir=folder))) as database:
            for held in (False, True):
                own = [each for each in verdicts if is_held_out(each.conversation) == held]
                record(database, labeller.description, str(held), "benchmark", "audit" if held else "review", own)
        began, before = time.monotonic(), sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        result = subprocess.run([program, "refresh"], env=environment, stdout=subprocess.DEVNULL)
        seconds, cpu = time.monotonic() - began, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    if result.returncode not in (0, 3, 4):
        sys.exit("the refresh failed")
    return seconds, f"{seconds:.0f} s ({cpu:.0f} CPU-seconds, exit status {result.returncode})"


def show_other_languages(starter: Bundle, served: Frozen, taught: list[Dialogue], traffic: list[Dialogue]) -> None:
    """Half of the starter's own test file joins the traffic, uncorrected, and the other half is scored."""
    own = read_dialogues([OWN_TEST])
    bundle = with_corrections(uncorrected(starter), served, taught, traffic + only([], own[::2]), {})
    for each in decide(starter, bundle, own[1::2], {}).comparisons:
        if each.part.startswith("in "):
            print(f"{OWN_TEST}: {each}")


def gain_of(before: Judged, after: Judged) -> tuple[float, str]:
    old, new = (tally(each, count_sentiment) for each in (before, after))
    gain = 100 * (macro_f1(new.sum(axis=0)) - macro_f1(old.sum(axis=0)))
    low, high = interval(100 * np.subtract(resampled(new, macro_f1), resampled(old, macro_f1)))
    return gain, f"{gain:+.1f} ({low:+.1f} to {high:+.1f})"


def main(data: Path) -> bool:
    torch.set_num_threads(1)
    sets, starter = find_sets(data), load_bundle()
    dialogues, labeller, served = read_dialogues(sets["maia_en"]), as_stored(starter), Frozen(starter.content)
    dialogues.sort(key=fold_of)
    judged = judge(labeller, dialogues)
    after: dict[tuple[str, int], Judged] = {(way, count): [] for way in CHOOSERS for count in COUNTS}
    passed = dict.fromkeys(after, 0)
    for fold in range(FOLDS):
        test, pool = ([d for d in dialogues if (fold_of(d) == fold) == side] for side in (True, False))
        for way, chooser in CHOOSERS.items():
            chosen = chooser([said for said, d in zip(judged, dialogues, strict=True) if fold_of(d) != fold], labeller)
            for count in COUNTS:
                bundle = with_corrections(uncorrected(starter), served, only(chosen[:count], pool), only([], pool), {})
                after[way, count] += judge(as_stored(bundle), test)
                passed[way, count] += decide(starter, bundle, test, {}).outcome == "passed"

    # The method was chosen with the train split in view, and never the dev split.
    names = {each[0].turn.conversation_id for each in read_dialogues(sets["maia_en"][1:])}
    dev = [each[0].turn.conversation_id in names for each in dialogues]
    table, gains = Table("chosen", "judged", "F1", "gain (95%)", "in the dev split", "pass", box=None), {}
    table.add_row("", "0", f"{macro_f1(tally(judged, count_sentiment).sum(axis=0)):.3f}")
    for (way, count), verdicts in after.items():
        found = macro_f1(tally(verdicts, count_sentiment).sum(axis=0))
        gains[way, count], in_all = gain_of(judged, verdicts)
        _, in_dev = gain_of(list(compress(judged, dev)), list(compress(verdicts, dev)))
        table.add_row(way, str(count), f"{found:.3f}", in_all, in_dev, str(passed[way, count]))
    rich.print(table)
    show_other_languages(starter, served, only(chosen, pool), only([], pool))
    seconds, took = timed_refresh(sets["maia_en"], dialogues, labeller)
    met = (gain := gains["review page", max(COUNTS)]) >= TARGET_POINTS and seconds < TARGET_SECONDS
    verdict = "met" if met else "MISSED"
    print(f"{verdict}: {gain:+.1f} points (target +{TARGET_POINTS}), in {took} (target {TARGET_SECONDS} s)")
    return met


if __name__ == "__main__":
    run(main, __doc__)
