"""The readers: their share of `tonewire label`'s time, memory against file size, limits, and the public samples."""

import argparse
import csv
import json
import resource
import subprocess
import sys
import tempfile
import time
import timeit
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

import rich
from rich.markup import escape
from rich.table import Table

from benchmarks.sets import find_sets
from tests.rig.command import TONEWIRE, environment
from tests.transcripts.oversized import OVERSIZED
from tonewire.transcripts import TonewireError, read_turns
from tonewire.transcripts.files import read_rows
from tonewire.transcripts.markup import plain
from tonewire.transcripts.settings import ReadSettings

MAX_SHARE, MAX_MEMORY_MB, MAX_REFUSAL_SECONDS, MAX_GROWTH = 0.15, 2000, 1, 8
KINDS = ("jsonl", "csv", "parquet")
WIDE_TEXT = 2000
HOSTILE = ["<a ", "<a b=", "<style>", "<!--", "[a](/", "[", "*a ", " _a", "&a", "On 1:00 x\n", "\n ", "From: a\n"]
SAMPLES = {
    "amazon-connect/chat-original.json": {"customer": 13, "agent": 15, "system": 3},
    "amazon-connect/call-original.not-valid-json.txt": "line 297",
    "amazon-connect/voice-segments.json": {"agent": 1, "customer": 1},
    "amazon-connect/voice-started.json": {},
    "amazon-connect/voice-completed.json": {},
    "amazon-connect/chat-sns-message.json": {"customer": 1},
    "google-ccai/bot-then-agent.json": {"customer": 5, "agent": 5, "bot": 2},
    "google-ccai/transfer.json": {"customer": 4, "agent": 7, "bot": 2},
    "vcon/chat.vcon.json": {"customer": 4, "agent": 6},
    "vcon/no-speakers.vcon.json": "has a speaker",
    "vcon/email-thread.vcon": {"agent": 2, "customer": 1},
}
# A process of its own, so that loading pyarrow counts. It prints CPU-seconds, turns, turns out of order and peak KiB.
READ = """
import re, sys, time
import numpy  # pyarrow would load it, but the labeller already has.
from tonewire.transcripts import read_turns
from tonewire.transcripts.entry import redacted
start, awaited, last, count, late = time.process_time(), {}, {}, 0, 0
for turn in read_turns(sys.argv[1]):
    name, count = turn.conversation_id, count + 1
    if sys.argv[2] == "redact":
        awaited[name] = redacted(turn, awaited.get(name, ""))[1]
    elif name.endswith("00"):
        late, last[name] = late + (turn.time < last.get(name, turn.time)), turn.time
print(time.process_time() - start, count, late, re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""

Check = tuple[str, str, str, bool]


def write(path: Path, rows: Iterable[dict[str, object]]) -> Path:
    import pyarrow as pa
    import pyarrow.parquet as pq

    rows = iter(rows)
    chunks = iter(lambda: list(islice(rows, 20_000)), [])
    first = next(chunks)
    if path.suffix == ".parquet":
        table = pa.Table.from_pylist(first)
        with pq.ParquetWriter(path, table.schema) as writer:
            writer.write_table(table)
            for chunk in chunks:
                writer.write_table(pa.Table.from_pylist(chunk))
        return path
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".csv":
            (table := csv.DictWriter(file, list(first[0]))).writeheader()
            table.writerows(first)
            table.writerows(rows)
        else:
            file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for part in (first, rows) for row in part)
    return path


def read_apart(path: Path, then: str) -> list[float]:
    result = subprocess.run([sys.executable, "-c", READ, path, then], capture_output=True, text=True, check=True)
    return [float(figure) for figure in result.stdout.split()]


def label_seconds(path: Path) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([TONEWIRE, "label", path], capture_output=True, check=True, env=environment(device="cpu"))
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def shares(data: Path, folder: Path, turns: int) -> Iterator[Check]:
    for name, files in find_sets(data).items():
        found = islice((row.turn for file in files for row in read_rows(file)), turns)
        rows = [
            {
                "conversation_id": t.conversation_id,
                "role": t.role,
                "text": t.text,
                "time": t.time and t.time.isoformat(),
            }
            for t in found
        ]
        for kind in KINDS:
            path = write(folder / f"{name}.{kind}", rows)
            ours, whole = read_apart(path, "redact")[0], label_seconds(path)
            figure = f"{ours / whole:.1%} ({ours:.2f} of {whole:.1f} CPU-s)"
            yield "share", f"{name}, {len(rows):,} turns, {kind}", figure, ours / whole < MAX_SHARE


def shuffled(data: Path, megabytes: int, width: int) -> Iterator[dict[str, object]]:
    """Conversations of 20 turns, each scattered over the whole file. The texts are cut from real ones."""
    words = " ".join(turn.text for turn in read_turns(find_sets(data)["star"][0]))
    count = megabytes * 10**6 // (width + 40)
    for position in range(count):
        number = position * 2_147_483_647 % count
        start = number * 7919 % (len(words) - width)
        role, text = ("customer", "agent")[number % 2], words[start : start + width]
        yield {"conversation_id": f"chat-{number // 20}", "role": role, "text": text, "time": 1_700_000_000 + number}


def memory(data: Path, folder: Path, sizes: Iterable[int], kinds: Iterable[str], width: int) -> Iterator[Check]:
    for kind in kinds:
        for megabytes in sizes:
            path = write(folder / f"table.{kind}", shuffled(data, megabytes, width))
            seconds, count, late, peak = read_apart(path, "check")
            case = f"{kind}, {path.stat().st_size / 1e6:,.0f} MB, {count:,.0f} rows"
            path.unlink()
            whole = count == megabytes * 10**6 // (width + 40) and not late
            yield (
                "memory",
                case,
                f"{peak * 1024 / 1e6:,.0f} MB ({seconds:.0f} CPU-s)",
                whole and peak * 1024 / 1e6 < MAX_MEMORY_MB,
            )


def refusal(path: Path, reading: ReadSettings | None = None) -> str | dict[str, int]:
    try:
        return dict(Counter(turn.role for turn in read_turns(path, reading or ReadSettings())))
    except TonewireError as error:
        return str(error)


def limits(folder: Path) -> Iterator[Check]:
    for name, make in OVERSIZED.items():
        (path := folder / "oversized").write_bytes(make())
        start = time.perf_counter()
        refused = isinstance(refusal(path), str)
        seconds = time.perf_counter() - start
        yield "refusal", name, f"{seconds:.2f} s", refused and seconds < MAX_REFUSAL_SECONDS

    def seconds_for(unit: str, size: int) -> float:
        return min(timeit.repeat(lambda: plain(unit * (size // len(unit)) + "<b>"), number=1, repeat=3))

    growth, unit = max((seconds_for(unit, 240_000) / seconds_for(unit, 60_000), unit) for unit in HOSTILE)
    yield "markup", f"4 times the hostile text, at worst {unit!r}", f"{growth:.1f} times as long", growth < MAX_GROWTH


def samples(formats: Path) -> Iterator[Check]:
    for name, right in SAMPLES.items():
        mapped = ReadSettings(map=["agent=Alice", "customer=Bob"]) if "email" in name else None
        got = refusal(formats / name, mapped)
        good = got == right or (isinstance(got, str) and isinstance(right, str) and right in got)
        counts = "refused" if isinstance(got, str) else ", ".join(f"{count} {role}" for role, count in got.items())
        yield "sample", name.partition("/")[2], counts or "no turns", good


def main(options: argparse.Namespace) -> int:
    table, missed = Table("part", "case", "result", "", box=None), 0
    with tempfile.TemporaryDirectory() as scratch:
        data, folder = options.data, Path(scratch)
        parts = {
            "share": shares(data, folder, options.turns),
            "memory": memory(data, folder, options.megabytes, options.kinds, options.width),
            "limits": limits(folder),
            "samples": samples(options.formats or data.parent / "formats"),
        }
        for name in options.only or parts:
            for *cells, good in parts[name]:
                table.add_row(*map(escape, cells), "" if good else "MISSED")
                missed += not good
    rich.print(table)
    print(
        f"{f'MISSED {missed} of' if missed else 'met all'} {table.row_count} (share under {MAX_SHARE:.0%}, memory "
        f"under {MAX_MEMORY_MB:,} MB, refusal within {MAX_REFUSAL_SECONDS} s, samples as stated)"
    )
    return int(missed > 0)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=["share", "memory", "limits", "samples"])
    parser.add_argument("--turns", type=int, default=5000, help="the most of each set to label")
    parser.add_argument("--megabytes", type=int, nargs="+", default=[20, 100, 500], help="sizes of the tables, as CSV")
    parser.add_argument("--kinds", nargs="+", choices=KINDS, default=KINDS)
    parser.add_argument("--width", type=int, default=WIDE_TEXT, help="characters of text in a row")
    parser.add_argument("--formats", type=Path, help="the vendors' samples; by default, beside the data")
    sys.exit(main(parser.parse_args()))
