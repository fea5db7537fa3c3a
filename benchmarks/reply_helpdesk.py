"""Whole drafts for customers' turns, over a model-written help centre."""

from collections import Counter
from pathlib import Path

import msgspec

from benchmarks.reply_sets import HELPDESK
from tonewire.models import Labeller
from tonewire.models.replies.draft import Draft
from tonewire.models.replies.drafter import Drafter
from tonewire.models.replies.settings import ReplySettings
from tonewire.transcripts import Turn


class Case(msgspec.Struct):
    text: str
    language: str
    kind: str
    answer: str | None = None
    file: str | None = None


def cases(split: str) -> list[Case]:
    return msgspec.json.Decoder(Case).decode_lines((HELPDESK / split / "turns.jsonl").read_bytes())


def outcome(case: Case, draft: Draft) -> str:
    """An answer is right if it is from the right file, and the reply holds the true words or its span is in them."""
    if draft.kind != "answer":
        return draft.kind
    quoted = case.answer and (case.answer.lower() in (draft.reply or "").lower() or (draft.span or "") in case.answer)
    return "right answer" if quoted and draft.source and draft.source.file == case.file else "wrong answer"


def outcomes(readers: list[Path], split: str, threads: int) -> dict[tuple[str, str], Counter[str]]:
    """By language and true kind."""
    drafter = Drafter(ReplySettings(str(HELPDESK / split / "knowledge"), list(map(str, readers)), threads), HELPDESK)
    labeller, counts = Labeller(device="cpu"), dict[tuple[str, str], Counter[str]]()
    for case in (case for case in cases(split) if case.language in drafter.readers):
        draft = drafter.draft(Turn(None, "customer", case.text), labeller)
        counts.setdefault((case.language, case.kind), Counter())[outcome(case, draft)] += 1
    return dict(sorted(counts.items()))
