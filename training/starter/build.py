"""Rebuilds the starter bundle: python training/starter/build.py DATA_FOLDER OUT_FOLDER

Only the public sets' train splits are read.
"""

import gzip
import json
import random
import subprocess
import sys
import tempfile
import tomllib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from tonewire.models.label import SENTIMENTS

Row = dict[str, Any]

HERE = Path(__file__).parent
PER_INTENT = 30
OFF_TOPIC_COPIES = 6
PER_SENTIMENT = {
    "goemotions": {"very_negative": 300, "negative": 400, "neutral": 700, "positive": 200, "very_positive": 150},
    "cebab": {"very_negative": 100, "negative": 200, "positive": 100, "very_positive": 100},  # Three stars is mixed.
    "kote": {"very_negative": 150, "negative": 200, "neutral": 70, "positive": 100, "very_positive": 50},
    "nsmc": {"negative": 200, "positive": 200},
}
"""Few enough that reviews and comments add real people's wording without outweighing the support conversations."""
UNLABELLED = (
    *("star", "goemotions", "cebab", "kote", "nsmc", "banking77", "clinc150", "massive_en", "massive_ko"),
    *("bitext_support", "smalltalk_ms_en", "smalltalk_ms_ko", "smalltalk_songys_ko"),
)
"""Their words alone are more for the student to imitate the teacher on."""


def read(data: Path, name: str) -> list[Row]:
    with gzip.open(data / name / "train.jsonl.gz", "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def sample(rows: list[Row], count: int) -> list[Row]:
    return random.Random(0).sample(rows, min(count, len(rows)))


def sentiments(data: Path) -> Iterator[Row]:
    for name, counts in PER_SENTIMENT.items():
        rows = read(data, name)
        for level, count in counts.items():
            yield from sample([row for row in rows if row["sentiment"] == level], count)


def intents(data: Path, table: str) -> Iterator[Row]:
    for name, mapping in tomllib.loads((HERE / table).read_text()).items():
        by_intent = defaultdict(list)
        for row in read(data, name):
            by_intent[(row["intent"] or [""])[-1]].append(row)
        for ours, theirs in mapping.items():
            for intent in theirs:
                path = ours.split("/") if ours else []
                yield from (row | {"intent": path} for row in sample(by_intent[intent], PER_INTENT))


def off_topic(data: Path) -> Iterator[Row]:
    yield from intents(data, "off_topic.toml")
    chat = (HERE / "off_topic.txt").read_text(encoding="utf-8").strip().replace("\n", "|").split("|")
    yield from ({"text": text, "intent": []} for text in chat * OFF_TOPIC_COPIES)


def star(data: Path) -> Iterator[Row]:
    lines = (HERE / "star_sentiment.jsonl").read_text().splitlines()
    labelled = {row["conversation_id"]: row["levels"] for row in map(json.loads, lines)}
    for row in read(data, "star"):
        if (levels := labelled.get(row["conversation_id"])) is not None:
            # STAR's intent describes the whole conversation, so it says nothing of this turn.
            yield row | {"intent": None, "sentiment": SENTIMENTS[levels.get(str(row["turn"]), 3) - 1]}


def texts(data: Path) -> Iterator[Row]:
    found = (row["text"] for name in UNLABELLED for row in read(data, name))
    return ({"text": text} for text in dict.fromkeys(found) if text.strip())


def train(rows: Iterable[Row], recipe: str, out: Path, *options: str | Path) -> None:
    """On the project's conversations and these public rows. A finished step is not run again."""
    if not out.exists():
        with tempfile.TemporaryDirectory() as folder:
            public = Path(folder) / "public.jsonl"
            public.write_text("".join(json.dumps(row | {"borrowed": True}) + "\n" for row in rows))
            files = [*sorted((HERE / "conversations").glob("*.jsonl")), public]
            tonewire = Path(sys.executable).with_name("tonewire")
            subprocess.run([tonewire, "train", *files, "--recipe", HERE / recipe, "--out", out, *options], check=True)


def main(data: Path, out: Path) -> None:
    labelled = [*sentiments(data), *intents(data, "intents.toml"), *star(data)]
    train(chain(labelled, texts(data)), "recipe.toml", first := out.with_name(f"{out.name}-encoder"))
    train(chain(labelled, off_topic(data)), "finish.toml", out, "--from", first)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
