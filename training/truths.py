"""The fields of a training file that say what the right labels are."""

import re

import msgspec

from tonewire.models.label import SENTIMENTS, Intent, Sentiment
from tonewire.transcripts.files import Row
from tonewire.transcripts.labelled import given_in, names_in, refuse

_SENTIMENT_WORDS: dict[str, Sentiment] = {sentiment: sentiment for sentiment in SENTIMENTS}


def sentiment_of(row: Row) -> Sentiment | None:
    if (given := given_in(row, "sentiment")) is None:
        return None
    if (word := re.sub(r"[ -]+", "_", str(given).lower())) not in _SENTIMENT_WORDS:
        refuse(row, f"unknown sentiment {str(given)[:30]!r}; use one of {', '.join(SENTIMENTS)}")
    return _SENTIMENT_WORDS[word]


def negative_share_of(row: Row) -> float | None:
    try:
        share = msgspec.convert(given_in(row, "negative_share"), float | None)
        if share is None or 0 <= share <= 1:
            return share
    except msgspec.ValidationError:
        pass
    refuse(row, "`negative_share` must be a number from 0 to 1, such as 0.4")


def intent_of(row: Row) -> Intent | None:
    return names_in(row, "intent", r"[/>]", 'a path such as ["billing", "invoice"] or billing/invoice, or [] for none')


def is_borrowed(row: Row) -> bool:
    return row.fields.get("borrowed") is True
