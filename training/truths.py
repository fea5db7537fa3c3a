"""The fields of a training file that say what the right labels are."""

import re
from typing import NoReturn

import msgspec

from tonewire.models.label import SENTIMENTS, Intent, Sentiment
from tonewire.transcripts.errors import TonewireError
from tonewire.transcripts.files import Row

NO_ENTRY = ""
_SENTIMENT_WORDS: dict[str, Sentiment] = {sentiment: sentiment for sentiment in SENTIMENTS}
_NONE = ("none", "없음")


def sentiment_of(row: Row) -> Sentiment | None:
    if (given := _given(row, "sentiment")) is None:
        return None
    if (word := re.sub(r"[ -]+", "_", str(given).lower())) not in _SENTIMENT_WORDS:
        _refuse(row, f"unknown sentiment {str(given)[:30]!r}; use one of {', '.join(SENTIMENTS)}")
    return _SENTIMENT_WORDS[word]


def negative_share_of(row: Row) -> float | None:
    try:
        share = msgspec.convert(_given(row, "negative_share"), float | None)
        if share is None or 0 <= share <= 1:
            return share
    except msgspec.ValidationError:
        pass
    _refuse(row, "`negative_share` must be a number from 0 to 1, such as 0.4")


def intent_of(row: Row) -> Intent | None:
    return _names(row, "intent", r"[/>]", 'a path such as ["billing", "invoice"] or billing/invoice, or [] for none')


def faq_of(row: Row) -> str | None:
    if isinstance(number := row.fields.get("faq"), int) and not isinstance(number, bool):
        return str(number)
    expected = "an entry's name, or [] for none"
    if (names := _names(row, "faq", "\0", expected)) is None:
        return None
    if len(names) > 1:
        _refuse(row, f"`faq` must be {expected}")
    return names[0] if names else NO_ENTRY


def answer_of(row: Row) -> str | None:
    return None if (given := _given(row, "answer")) is None else str(given)


def paraphrases_of(row: Row) -> tuple[str, ...]:
    return _names(row, "paraphrases", r"[\r\n|]", "a list of questions, or one on each line of a cell") or ()


def is_borrowed(row: Row) -> bool:
    return row.fields.get("borrowed") is True


def _given(row: Row, field: str) -> object:
    value = row.fields.get(field)
    return (value.strip() or None) if isinstance(value, str) else value


def _names(row: Row, field: str, separator: str, expected: str) -> tuple[str, ...] | None:
    """A list, or what stands for one in a table's cell."""
    if (given := _given(row, field)) is None:
        return None
    try:
        if not isinstance(given, str) or given.startswith(("['", '["')):  # A list that is not JSON is no name.
            names = msgspec.convert(given, list[str])
        else:
            names = [] if given.lower() in _NONE else list(filter(str.strip, re.split(separator, given)))
        if all(map(str.strip, names)):
            return tuple(map(str.strip, names))
    except msgspec.ValidationError:
        pass
    _refuse(row, f"`{field}` must be {expected}")


def _refuse(row: Row, problem: str) -> NoReturn:
    raise TonewireError(f"{row.place}: {problem}")
