"""How often search finds a question's own paragraph among all those of a SQuAD-format set."""

import gzip
import json
import random
import time
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import rich
from rich.table import Table

from tonewire.models.knowledge.documents import passages_of
from tonewire.models.knowledge.folder import Knowledge
from tonewire.models.knowledge.index import Index

FIRST, QUESTIONS, TARGET = 5, 2_000, 0.90
HELPDESK = Path(__file__).parent / "helpdesk" / "dev"


class Retrieval(NamedTuple):
    passages: int
    paragraph: float
    """The share of questions with a passage of their own paragraph among the first five."""
    answer: float
    """The share for which that passage also holds an answer."""
    search_ms: float
    """Mean CPU time."""


def retrieval(data: Path, name: str, split: str = "test", count: int = QUESTIONS) -> Retrieval:
    """Each paragraph is a text file, named after its article. That name is its heading."""
    passages, questions = [], []
    for article in json.loads(gzip.decompress((data / name / f"{split}.json.gz").read_bytes()))["data"]:
        for paragraph in article["paragraphs"]:
            file = f"{len(passages)}/{article['title'].replace('/', ' ')}.txt"
            passages += passages_of(file, paragraph["context"].encode())
            questions += [(file, question) for question in paragraph["qas"]]
    index, start = Index(passages), time.process_time()
    found, held = [], []
    for file, question in random.Random(0).sample(questions, min(count, len(questions))):
        own = [passage.text for passage in index.search(question["question"], FIRST) if passage.file == file]
        found.append(bool(own))
        held.append(any(answer["text"] in text for answer in question["answers"] for text in own))
    return Retrieval(len(passages), fmean(found), fmean(held), 1000 * (time.process_time() - start) / len(found))


def helpdesk() -> list[float]:
    """For customers' own words: the shares of questions whose answer is in the first passage, and in the first five."""
    knowledge, hits = Knowledge(HELPDESK / "knowledge"), []
    for turn in map(json.loads, (HELPDESK / "turns.jsonl").read_bytes().splitlines()):
        if turn["kind"] == "answer":
            found = knowledge.search(turn["text"], FIRST)
            hits.append([passage.file == turn["file"] and turn["answer"] in passage.text for passage in found])
    return [fmean(any(each[:first]) for each in hits) for first in (1, FIRST)]


def main(data: Path) -> bool:
    results = {name: retrieval(data, name) for name in ("squad1", "korquad1")}
    table = Table("", "passages", f"paragraph in the first {FIRST}", "with the answer", "ms a search", box=None)
    for name, each in results.items():
        table.add_row(
            name, f"{each.passages:,}", f"{each.paragraph:.1%}", f"{each.answer:.1%}", f"{each.search_ms:.0f}"
        )
    rich.print(table)
    print("help desk: the answer is in the first passage for {:.0%}, and in five for {:.0%}".format(*helpdesk()))
    met = (share := results["squad1"].paragraph) >= TARGET
    print(f"{'met' if met else 'MISSED'}: the right paragraph for {share:.1%} of squad1 (target {TARGET:.0%})")
    return met


if __name__ == "__main__":
    from benchmarks.ablation import run

    run(main, __doc__)
