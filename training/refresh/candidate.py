"""A bundle from another, corrections and traffic. It needs no database."""

from collections.abc import Container, Sequence

from tonewire.analytics.renames import Renames
from tonewire.models import bundle as layout
from tonewire.models.bundle import Bundle, manifest_of
from tonewire.models.reader import Reader
from tonewire.training.drafts import Draft
from tonewire.training.encoding import Frozen
from tonewire.training.examples import Dialogue
from tonewire.training.refresh.lessons import read_rows
from tonewire.training.refresh.requests import correct_faq, correct_intents
from tonewire.training.refresh.sentiment import correct_sentiment

_ANCHOR_CONVERSATIONS = 500


def with_corrections(
    draft: Draft,
    served: Frozen,
    taught: Sequence[Dialogue],
    traffic: Sequence[Dialogue],
    renames: Renames,
    judgeable: Container[str] | None = None,
) -> Bundle:
    """`draft` is uncorrected. `traffic` is a random sample in random order, and any labels in it are ignored.

    Only the `judgeable` languages get a habit, if they are named, so that a small one does not hold up the rest.
    """
    about = draft.about
    reader = Reader(draft.content[layout.TOKENIZER].decode(), about.words, about.languages, about.piece_tokens)
    lessons, usual = read_rows(taught, reader), read_rows(traffic[:_ANCHOR_CONVERSATIONS], reader)
    if lessons.examples and usual.examples:
        draft = correct_sentiment(draft, served, lessons, usual, about.languages if judgeable is None else judgeable)
        draft = correct_intents(draft, served, lessons, usual, renames)
        draft = correct_faq(draft, served, lessons, usual)
    return Bundle(manifest_of(files := draft.files()).id, draft.about, files)
