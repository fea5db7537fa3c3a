"""The cells of a labelled row, and the FAQ list, which both training and the knowledge folder read."""

import re
from typing import NoReturn

import msgspec

from tonewire.transcripts.errors import TonewireError
from tonewire.transcripts.order import Row

NO_ENTRY = ""
_NONE = ("none", "없음")


def entry_of(row: Row, question: str, entries: dict[str, str]) -> str | None:
    """`entries` remembers the FAQ entry of each answer. One without a name goes by its first question."""
    faq = _faq_of(row)
    if (answer := answer_of(row)) and faq != NO_ENTRY:
        faq = faq or entries.get(answer) or question.strip()
        entries.setdefault(answer, faq)
    return faq


def _faq_of(row: Row) -> str | None:
    if isinstance(number := row.fields.get("faq"), int) and not isinstance(number, bool):
        return str(number)
    expected = "an entry's name, or [] for none"
    if (names := names_in(row, "faq", "\0", expected)) is None:
        return None
    if len(names) > 1:
        refuse(row, f"`faq` must be {expected}")
    return names[0] if names else NO_ENTRY


def answer_of(row: Row) -> str | None:
    return None if (given := given_in(row, "answer")) is None else str(given)


def paraphrases_of(row: Row) -> tuple[str, ...]:
    return names_in(row, "paraphrases", r"[\r\n|]", "a list of questions, or one on each line of a cell") or ()


def given_in(row: Row, field: str) -> object:
    value = row.fields.get(field)
    return (value.strip() or None) if isinstance(value, str) else value


def names_in(row: Row, field: str, separator: str, expected: str) -> tuple[str, ...] | None:
    """A list, or what stands for one in a table's cell."""
    if (given := given_in(row, field)) is None:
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
    refuse(row, f"`{field}` must be {expected}")


def refuse(row: Row, problem: str) -> NoReturn:
    raise TonewireError(f"{row.place}: {problem}")
