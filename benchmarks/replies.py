"""Reply suggestions: reading, small talk, retrieval, whole drafts and their speed. The readers are trained once."""

import argparse
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

import rich
from rich.table import Table

from benchmarks.reply_chats import OURS, judged_chats, nearest_reply_right
from benchmarks.reply_helpdesk import outcomes
from benchmarks.reply_sets import sample, squad, trained_reader
from benchmarks.retrieval import TARGET, retrieval
from tonewire.app.terminal import progress, start_logging
from tonewire.models.replies.reader import Reader
from tonewire.models.replies.stored import load_reader
from tonewire.training.progress import shown
from tonewire.training.replies.examples import Utterance
from tonewire.training.replies.scores import Judged, judge, score

Row = tuple[str, str, bool | None]
"""What was measured, its figure, and whether it meets its target if it has one."""

MIN_F1, MIN_NO_ANSWER, MIN_KOREAN_F1, MIN_RECALL, MAX_LOST = 0.84, 0.75, 0.60, 0.99, 0.01
MAX_P95_SECONDS, MIN_SPEED = 1.0, 2.0
_DRAFTS = 100


def english() -> Iterator[Row]:
    """squad2 dev has some of squad1 test's questions, so those that choose the threshold are left out of that."""
    dev = _judged("en", tuned_on := sample(squad(given.data, "squad2", "dev"), given.questions // 2))
    chosen = max((quarter / 4 for quarter in range(-40, 41)), key=lambda threshold: _leeway(dev, threshold))
    used = {each.text for each in tuned_on}
    asked = [each for each in squad(given.data, "squad1", "test") if each.text not in used]
    impossible = [each for each in squad(given.data, "squad2", "test") if not each.answers]
    judged = _judged("en", sample(asked, given.questions) + sample(impossible, given.questions))
    scores, own = score(judged, chosen), score(judged, threshold := _reader("en").about.threshold)
    yield f"squad1 F1, at dev's threshold of {chosen}", f"{scores.f1:.1%}", scores.f1 >= MIN_F1
    yield "squad2, given no answer", f"{scores.no_answer:.1%}", scores.no_answer >= MIN_NO_ANSWER
    yield f"both, at the reader's own {threshold}", f"{own.f1:.1%}, {own.no_answer:.1%}", None
    yield _lost("squad1", judged, chosen)


def korean() -> Iterator[Row]:
    """Every question has an answer, so the best span is given whatever its score, as in KorQuAD's own scoring."""
    judged = _judged("ko", sample(squad(given.data, "korquad1", "test", "ko"), given.questions))
    scores, own = score(judged, -1e9), score(judged, threshold := _reader("ko").about.threshold)
    yield "korquad1 character F1", f"{scores.f1:.1%}", scores.f1 >= MIN_KOREAN_F1
    yield f"the same at the reader's own threshold of {threshold}", f"{own.f1:.1%}", None
    yield _lost("korquad1", judged, -1e9)


def small_talk() -> Iterator[Row]:
    for language in given.languages:
        sets = judged_chats(given.data, _reader(language), language)
        recall = score([each for judged in sets.values() for each in judged], 0).small_talk_recall
        yield f"small talk found, {language}", f"{recall:.1%}", recall >= MIN_RECALL
        for name, judged in sets.items():
            share = sum(each.small_talk for each in judged) / len(judged)
            yield f"  taken for small talk, of {len(judged):,} in {name}", f"{share:.1%}", None
        ours, nearest = score(sets[OURS], 0).reply_right, nearest_reply_right(language)
        yield "  right reply: the generator's, the nearest stored one", f"{ours:.1%}, {nearest:.1%}", None


def search() -> Iterator[Row]:
    for name, target in ("squad1", TARGET), ("korquad1", None):
        found = retrieval(given.data, name, count=given.questions)
        yield f"{name}: its paragraph among the first 5", f"{found.paragraph:.1%}", target and found.paragraph >= target
        yield "  and the answer in that passage", f"{found.answer:.1%}", None


def drafts() -> Iterator[Row]:
    readers = [trained_reader(given.data, language) for language in given.languages]
    for (language, kind), counts in outcomes(readers, "test", given.threads).items():
        figures = ", ".join(f"{count} {name}" for name, count in counts.most_common())
        yield f"help centre, {language}: {counts.total()} of kind {kind}", figures, None


def timing() -> Iterator[Row]:
    from benchmarks.reply_speed import speed

    found = speed(given.data, trained_reader(given.data, "en"), _DRAFTS)
    p95 = found.p95_seconds
    yield f"a draft over {found.passages:,} passages, p95", f"{p95:.2f} s", p95 < MAX_P95_SECONDS
    yield "  start", f"{found.start_seconds:.1f} s", None
    yield "  times the stock model's speed", f"{found.times_the_peer:.2f}", found.times_the_peer >= MIN_SPEED


@cache
def _reader(language: str) -> Reader:
    return Reader(load_reader(trained_reader(given.data, language)), given.threads)


def _judged(language: str, questions: list[Utterance]) -> list[Judged]:
    return list(judge(_reader(language).spans, None, shown("reading", questions, progress), []))


def _leeway(judged: list[Judged], threshold: float) -> float:
    scores = score(judged, threshold)
    return min(scores.f1 - MIN_F1, scores.no_answer - MIN_NO_ANSWER)


def _lost(name: str, judged: list[Judged], threshold: float) -> Row:
    scores = score(judged, threshold)
    lost = scores.f1_without_small_talk - scores.f1
    return f"{name}: points of F1 lost to small talk", f"{100 * lost:.1f}", lost <= MAX_LOST


if __name__ == "__main__":
    parts = {part.__name__: part for part in (english, korean, small_talk, search, drafts, timing)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--languages", nargs="+", choices=["en", "ko"], default=["en", "ko"])
    parser.add_argument("--questions", type=int, default=2000)
    parser.add_argument("--threads", type=int, default=2)
    given, table, missed = parser.parse_args(), Table("", "measured", "target", box=None), []
    start_logging()
    for name, figure, met in (row for part in given.only for row in parts[part]()):
        table.add_row(name, figure, {True: "met", False: "MISSED", None: ""}[met])
        missed += [name.strip()] if met is False else []
    rich.print(table)
    print(f"MISSED: {'; '.join(missed)}" if missed else "met: every target")
    sys.exit(bool(missed))
