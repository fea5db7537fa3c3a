"""Scoring a stored reader on users' files. It needs no torch."""

from collections.abc import Sequence
from pathlib import Path

from tonewire.models.replies.reader import Reader
from tonewire.models.replies.stored import load_reader
from tonewire.training.progress import Progress, shown
from tonewire.training.replies.builtin import LANGUAGES, written_utterances
from tonewire.training.replies.examples import read_utterances
from tonewire.training.replies.scores import Scores, judge, score_by_language
from tonewire.transcripts.settings import ReadSettings


def evaluate_reader(
    folder: Path, paths: Sequence[Path], reading: ReadSettings, threads: int, progress: Progress
) -> dict[str, Scores]:
    """Small talk is read with the files' passages, or else with Tonewire's own."""
    reader, utterances = Reader(load_reader(folder), threads), read_utterances(paths, reading)
    languages = [language for language in LANGUAGES if language in reader.about.replies] or LANGUAGES
    passages = [each.passage for each in utterances if each.passage]
    passages = passages or [e.passage for language in languages for e in written_utterances(language) if e.passage]
    judged = judge(reader.spans, reader.wording, shown("reading", utterances, progress), passages)
    return score_by_language(list(judged), reader.about.threshold)
