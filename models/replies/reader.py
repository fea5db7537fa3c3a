"""A stored reader, ready to draft from the passages that it is given."""

from collections.abc import Sequence

from msgspec.structs import replace

from tonewire.models.knowledge.passage import Passage
from tonewire.models.replies.draft import Draft, Source
from tonewire.models.replies.reading import NO_PASSAGE, Finding, SpanReader
from tonewire.models.replies.stored import GENERATOR, StoredReader
from tonewire.models.replies.wording import Wording

_RANK_COST = 1.0
"""What a span's score loses for each passage that the search put before its own."""
_READ_CHARACTERS = 1000
"""Only a FAQ entry's answer can be longer, and its beginning shows whether it fits."""


class Reader:
    def __init__(self, stored: StoredReader, threads: int) -> None:
        self.id, self.about = stored.id, stored.about
        self.spans = SpanReader(stored.content, self.about.window_tokens, threads)
        self.wording = Wording(stored.content[GENERATOR], self.about.replies)

    def draft(self, text: str, language: str, passages: Sequence[Passage]) -> Draft:
        """The passages come best first. Small talk shows on the first, and then the others are not read."""
        heard = self.spans.hear(text)
        found: list[tuple[float, Finding, Passage]] = []
        for rank, passage in enumerate(passages or [NO_PASSAGE]):
            finding = self.spans.read(text, replace(passage, text=passage.text[:_READ_CHARACTERS]), heard)
            if rank == 0 and finding.is_small_talk():
                return Draft("small_talk", self.wording.small_talk(finding, language))
            found.append((finding.score - _RANK_COST * rank, finding, passage))
        score, finding, passage = max(found, key=lambda each: each[0])
        if score < self.about.threshold:
            return Draft("unanswered")
        if passage.faq:
            return faq_draft(passage)
        reply, span = self.wording.answer(finding, language, passage.text), passage.text[finding.start : finding.end]
        return Draft("answer", reply, span, Source(passage.file, passage.heading, passage.text))


def faq_draft(entry: Passage) -> Draft:
    return Draft("faq", entry.text, source=Source(entry.file, entry.heading, entry.text, entry.faq))
