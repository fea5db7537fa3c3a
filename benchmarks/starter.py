"""The shipped bundle, on conversations that it never learnt from."""

import tomllib
from pathlib import Path

import rich
from rich.table import Table

from benchmarks.ablation import read, run
from tonewire.models import Labeller
from tonewire.training.examples import read_dialogues
from tonewire.training.judging import judge
from tonewire.training.measures import Figure, topic_diversity
from tonewire.training.scores import score, score_by_language
from tonewire.transcripts.files import read_rows

TEST = Path("training/starter/test.jsonl")
OPENINGS = Path(__file__).with_name("abcd_openings.toml")


def openings_right(labeller: Labeller, data: Path) -> float:
    truths = {turn: top for top, turns in tomllib.loads(OPENINGS.read_text()).items() for turn in turns}
    rows = {f"{r.turn.conversation_id}/{r.fields['turn']}": r for r in read_rows(data / "abcd_sample/train.jsonl.gz")}
    said = labeller.stream(rows[turn].turn for turn in truths)
    return sum(one.label.intent[:1] == (top,) for one, top in zip(said, truths.values(), strict=True)) / len(truths)


def main(data: Path) -> bool:
    labeller, table, missed = Labeller(device="cpu"), Table("set", "measure", "found", "95%", "target", box=None), []

    def report(name: str, measure: str, found: Figure | float | None, low: float = 0, high: float = 1) -> None:
        value, interval = (found.value, found.interval) if isinstance(found, Figure) else (found, None)
        assert value is not None
        target = f"≥ {low}" if low else f"≤ {high}" if high < 1 else ""
        table.add_row(name, measure, f"{value:.4f}", "{:.3f} to {:.3f}".format(*interval) if interval else "", target)
        if not low <= value <= high:
            missed.append(f"{measure} on {name}")

    for name in ("maia_en", "maia"):
        train, dev = (judge(labeller, read(data, name, split)) for split in ("train", "dev"))
        whole, unseen = score(train + dev), score(dev).sentiment
        assert whole.sentiment and unseen
        report(name, "macro-F1", whole.sentiment.macro_f1, low=0.62)
        report(name, "negative AP", whole.sentiment.negative_average_precision, low=0.55)
        report(name, "negative recall", whole.sentiment.negative_recall)
        report(name, "others flagged", whole.sentiment.others_flagged_negative, high=0.1)
        report(name, "macro-F1, dev alone", unseen.macro_f1)
        report(name, "negative AP, dev alone", unseen.negative_average_precision)
        report(name, "largest topic", whole.leading_topic_share, high=0.3)
        report(name, "unknown tokens", whole.unknown_token_share)
    for language, scores in score_by_language(judge(labeller, read_dialogues([TEST]))).items():
        assert scores.sentiment and scores.intent
        name, first_class = f"test, {language}", language in ("all", "en", "ko")
        report(name, "macro-F1", scores.sentiment.macro_f1)
        report(name, "top intent", scores.intent.right_to_level[0], low=0.85 * first_class)
        report(name, "whole path", scores.intent.path_right)
        report(name, "others left without", scores.intent.others_left_without)
        report(name, "largest topic", scores.leading_topic_share, high=0.3 if first_class else 1)
        report(name, "unknown tokens", scores.unknown_token_share)
    report("abcd openings", "top intent", openings_right(labeller, data), low=0.85)
    report("topics", "diversity", topic_diversity(labeller.description.topics.overall), low=0.7)
    rich.print(table)
    print(f"MISSED: {', '.join(missed)}" if missed else "met: every target")
    return not missed


if __name__ == "__main__":
    run(main, __doc__)
