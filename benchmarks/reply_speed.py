"""The time of a whole draft over 10,000 passages, beside that of the stock model merely reading the same passages."""

import tempfile
import time
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
import transformers

from benchmarks.reply_sets import sample, squad
from tonewire.models import Labeller
from tonewire.models.replies.drafter import PASSAGES, Drafter
from tonewire.models.replies.settings import ReplySettings
from tonewire.training.replies.recipe import ReaderRecipe
from tonewire.transcripts import Turn

_THREADS = 2
_SIZE = 10_000


class Speed(NamedTuple):
    passages: int
    start_seconds: float
    p95_seconds: float
    times_the_peer: float


def speed(data: Path, reader: Path, drafts: int) -> Speed:
    """The peer reads every fourth question's passages, right after us, and one by one, which spares it padding."""
    test = squad(data, "squad1", "test")
    paragraphs = dict.fromkeys(each.passage for each in chain(test, squad(data, "squad1", "train")))
    torch.set_num_threads(_THREADS)
    tokenizer = transformers.AutoTokenizer.from_pretrained(ReaderRecipe().encoder)
    model = transformers.AutoModelForQuestionAnswering.from_pretrained(ReaderRecipe().encoder)
    with tempfile.TemporaryDirectory() as folder:
        for number, paragraph in enumerate(paragraphs):
            Path(folder, f"{number}.txt").write_text(paragraph.text, encoding="utf-8")
        start = time.perf_counter()
        drafter = Drafter(ReplySettings(folder, [str(reader)], _THREADS), Path(folder))
        started, labeller = time.perf_counter() - start, Labeller(device="cpu")
        assert len(drafter.knowledge.passages) >= _SIZE
        ours, theirs = [], 0.0
        for number, question in enumerate(sample(test, drafts)):
            start = time.perf_counter()
            draft = drafter.draft(Turn(None, "customer", question.text), labeller)
            ours.append(time.perf_counter() - start)
            read = drafter.knowledge.search(question.text, 1 if draft.kind == "small_talk" else PASSAGES)
            if number % 4 == 0:
                start = time.perf_counter()
                for passage in read:
                    with torch.inference_mode():
                        model(**tokenizer(question.text, f"{passage.heading}\n{passage.text}", return_tensors="pt"))
                theirs += time.perf_counter() - start
        return Speed(len(drafter.knowledge.passages), started, float(np.percentile(ours, 95)), theirs / sum(ours[::4]))
