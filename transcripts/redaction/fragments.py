"""What passes no check and still reads as personal: a part, a mistyped card, a long number spoken digit by digit."""

import re
from collections.abc import Iterator

from tonewire.transcripts.redaction.context import Context, Value
from tonewire.transcripts.redaction.digits import digits_of, has_hangul
from tonewire.transcripts.redaction.formats import BORN, LONG, iban_length, shape_of
from tonewire.transcripts.redaction.harmless import is_labelled

_CARD_START = re.compile(r"(?:4|5[1-5]|2[2-7]|3[457]|6[025]|94)\d{6,16}")
_IBAN_START = re.compile(r"\b([a-z]{2})\d\d [a-z\d]{4}(?: \d{4}\b)++(?: \d{1,3}\b)?")
_RESIDENT_START = re.compile(rf"(?<![\d-]){BORN}-[1-8](?![\d-])")
_STRONG_PASSWORD = re.compile(r"(?=\S*\d)(?=\S*[!@$%^&*])(?!\S*://)[a-z]{2}[!-~]{5,30}")
_MOBILE_PREFIX = re.compile(r"010\x00*(?:[ -]\x00*\d{4}\x00*)?(?=이?요?\W?$)")


def find_fragments(view: str, context: Context) -> Iterator[Value]:
    if context.reference:
        return
    if password := _STRONG_PASSWORD.fullmatch(view):
        yield *password.span(), "password"
    if prefix := _MOBILE_PREFIX.match(view):
        yield *prefix.span(), "phone"
    if len(digits_of(view)) < 7:
        return
    yield from ((*start.span(), "id") for start in _RESIDENT_START.finditer(view))
    for start in _IBAN_START.finditer(view):
        if iban_length(start[1].upper()) and not is_labelled(view, *start.span()):
            yield *start.span(), "iban"
    for run in LONG.finditer(view):
        shape = shape_of(run[0])
        digits = digits_of(run[0])
        spoken = "\0" in run[0] or set(shape) == {1}
        grouped = spoken or shape in ([4, 6], [4, 6, 5]) or (set(shape[:-1]) == {4} and shape[-1] in (3, 4, 5))
        parcel = run[0].count("-") == 2 and has_hangul(view)  # Korean couriers print 4-4-4.
        if not grouped or parcel or is_labelled(view, *run.span()):
            continue
        if _CARD_START.fullmatch(digits):
            yield *run.span(), "card"
        elif spoken and len(digits) >= 9:
            yield *run.span(), "phone" if digits[0] == "0" else "id"
