"""How much personal data the redactor masks, how much else it costs, and how its time grows."""

import argparse
import gzip
import json
import re
import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import rich
from rich.table import Table

from benchmarks.sets import find_sets
from tonewire.transcripts import Turn, read_turns
from tonewire.transcripts.entry import redacted, redactor
from tonewire.transcripts.redaction import MASK

MIN_MASKED = 0.98
MAX_HARMED = 0.005
MAX_GROWTH = 2
"""Of the time for each character, from a 4 KiB turn to one of 64 KiB. A quadratic rule would give 16."""

MARKED = Path(__file__).with_name("personal_data")
REAL = ["maia", "maia_en", "star", "abcd_sample", "uss_jddc", "uss_mwoz", "uss_sgd"]
HOSTILE = [
    "1",
    "1 ",
    "4111 1111 ",
    "one ",
    "일",
    "일 ",
    "a",
    "a ",
    "a.",
    "@",
    "a@a.",
    " at a dot",
    "x at gmail ",
    "pin ",
    "pin 1 ",
]
HOSTILE += [
    "password is ",
    "de89 ",
    "march ",
    "first ",
    "1년",
    "가",
    "골뱅이 ",
    '"',
    " ",
    "\0",
    "[",
    "a1",
    "1,",
    "um 1 ",
]
ALL_ASKED = "card=8 code=3 dob=5 email=2 iban=20 id=13 password=4 phone=10 pin=4 turns=6"

# The measure shares no word list with the rules.
_FIGURE = re.compile(
    r"\d|[공영빵일이삼사오육륙칠팔구십백천둘셋넷]|하나|다섯|여섯|여덟|아홉|\b(?:oh?|zero|nought|one|two|three|four|five"
    r"|six|seven|eight|nine|ten|eleven|twelve|\w+teen|\w+ty|hundred|thousand|double|triple|first|second|third|\w{3,}th"
    r"|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)\w*)\b",
    re.IGNORECASE,
)
_CONTACT = re.compile(r"\S+@\S+\.\w+|\+?(?:[ ().-]*\d){10,13}")
_STAR_SECRET = re.compile(r"0314|1596|3100|3941|5380|7402|9431|9503|\d\d?/\d\d?/19\d\d")
_STATED = re.compile(r"\b(?:password|pin) is:? $", re.IGNORECASE)

Row = dict[str, Any]


def played(path: Path) -> Iterator[tuple[Row, list[tuple[int, int]]]]:
    """Each row, with the stretches of its text that are gone, found by comparing what went in and came out."""
    awaited: defaultdict[str, str] = defaultdict(str)
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        for row in map(json.loads, filter(str.strip, lines)):
            name = row["conversation_id"]
            turn, awaited[name] = redacted(Turn(name, row["role"], row["text"]), awaited[name])
            kept = MASK.split(turn.text)
            match = len(kept) > 1 and re.fullmatch("(.+?)".join(map(re.escape, kept)), row["text"], re.DOTALL)
            yield row, [match.span(group) for group in range(1, len(kept))] if match else []


def remains(row: Row, gone: list[tuple[int, int]], value: str) -> list[str]:
    """What is left of the value, at each place where it is not just a part of a longer number."""
    left = list(row["text"])
    for start, end in gone:
        left[start:end] = " " * (end - start)
    places = list(re.finditer(rf"(?<!\d){re.escape(value)}(?!\d)", row["text"]))
    return ["".join(left[slice(*place.span())]) for place in places or re.finditer(re.escape(value), row["text"])]


def is_masked(row: Row, gone: list[tuple[int, int]], secret: Row) -> bool:
    telling = re.compile(r"[^\W_]") if secret["kind"] in ("email", "password") else _FIGURE
    left = remains(row, gone, secret["value"])
    return bool(left) and not any(telling.search(part) or part == secret["value"] for part in left)


def share(results: Iterable[bool]) -> str:
    counted = list(results)
    return f"{sum(counted)}/{len(counted)} {sum(counted) / len(counted):.1%}" if counted else ""


def score_marked(name: str) -> float:
    secrets, kept = [], []
    for row, gone in played(MARKED / f"{name}.jsonl"):
        secrets += [
            (secret["kind"], row["language"], is_masked(row, gone, secret)) for secret in row.get("secrets", [])
        ]
        kept += [
            ("harmless, kept", row["language"], value in remains(row, gone, value)) for value in row.get("keep", [])
        ]
    results = sorted(secrets) + [("all, masked", *result[1:]) for result in secrets] + kept
    table = Table("kind", "English", "Korean", "both", title=f"{name} set", box=None)
    for kind in dict.fromkeys(result[0] for result in results):
        columns = (["en"], ["ko"], ["en", "ko"])
        table.add_row(
            kind, *(share(ok for of, said, ok in results if of == kind and said in shown) for shown in columns)
        )
    rich.print(table)
    return sum(ok for *_, ok in secrets) / len(secrets)


def is_harmed(row: Row, gone: list[tuple[int, int]]) -> bool:
    """The chats have no marks, so whatever is gone counts as harmless unless it is plainly personal."""
    text = row["text"]
    return not all(
        _CONTACT.fullmatch(text, start, end)
        or _STAR_SECRET.fullmatch(text, start, end)
        or (_STATED.search(text, 0, start) and re.search(r"\d", text[start:end]))
        for start, end in gone
    )


def score_real(data: Path) -> float:
    table = Table("set", "turns", "changed", "lost something harmless", title="real chats", box=None)
    worst = 0.0
    for name in REAL:
        turns = [
            (bool(gone), is_harmed(row, gone)) for path in (data / name).glob("*.gz") for row, gone in played(path)
        ]
        changed, harmed = map(sum, zip(*turns, strict=True))
        table.add_row(name, f"{len(turns):,}", f"{changed:,}", f"{harmed:,} {harmed / len(turns):.2%}")
        worst = max(worst, harmed / len(turns))
    rich.print(table)
    return worst


def seconds(turns: list[Turn], awaiting: str = "", redact: Any = redacted) -> float:
    """CPU time, the best of three."""
    times = []
    for _ in range(3):
        awaited: defaultdict[str | None, str] = defaultdict(lambda: awaiting)
        started = time.process_time()
        for turn in turns:
            _, awaited[turn.conversation_id] = redact(turn, awaited[turn.conversation_id])
        times.append(time.process_time() - started)
    return min(times)


def time_real(data: Path) -> float:
    table = Table("set", "µs a turn", title="time on real chats", box=None)
    costs = []
    for name, files in find_sets(data).items():
        turns = [turn for file in files for turn in read_turns(file)]
        costs.append(seconds(turns) / len(turns) * 1e6)
        table.add_row(name, f"{costs[-1]:.0f}")
    rich.print(table)
    return max(costs)


def time_hostile() -> float:
    """With every kind asked for, and a pattern of the user's that would hang a backtracking engine."""
    redact, rows = redactor(["(a+)+b|a1"]), []
    for unit in HOSTILE:
        turns = [Turn("c", "customer", unit * (size * 1024 // len(unit.encode()))) for size in (4, 16, 64)]
        rows.append((unit, [seconds([turn], ALL_ASKED, redact) * 1000 for turn in turns]))
    table = Table(
        "repeated", "4 KiB", "16 KiB", "64 KiB", title=f"ms, the slowest of {len(rows)} hostile turns", box=None
    )
    for unit, times in sorted(rows, key=lambda row: -row[1][-1])[:5]:
        table.add_row(repr(unit), *(f"{figure:.0f}" for figure in times))
    rich.print(table)
    return max(times[-1] / times[0] / 16 for _, times in rows)


def main(data: Path, marked: str) -> int:
    cost, growth = time_real(data), time_hostile()
    harmed, caught = score_real(data), score_marked(marked)
    met = caught >= MIN_MASKED and harmed < MAX_HARMED and growth < MAX_GROWTH
    print(
        f"{'met' if met else 'MISSED'}: {caught:.1%} of the {marked} set masked (target {MIN_MASKED:.0%}); "
        f"at most {harmed:.2%} of a real set's turns harmed (limit {MAX_HARMED:.1%}); {cost:.0f} µs a turn "
        f"at most; a hostile character costs {growth:.1f} times as much at 16 times the length "
        f"(limit {MAX_GROWTH})"
    )
    return int(not met)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--set", choices=["dev", "test"], default="test", help="tune on dev; test is for reporting")
    arguments = parser.parse_args()
    sys.exit(main(arguments.data, arguments.set))
