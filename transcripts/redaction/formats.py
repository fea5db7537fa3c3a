"""Numbers that give themselves away by their format. The libraries load on first use: they take 0.1 s."""

import re
from collections.abc import Iterator
from functools import cache

from tonewire.transcripts.redaction.digits import GAP, digits_of
from tonewire.transcripts.redaction.harmless import FIGURE, is_labelled, is_reference
from tonewire.transcripts.redaction.masks import Mask, Span

LONG = re.compile(rf"\d{{4}}(?:/\d{{4}}){{3}}|(?:\+ ?|plus |플러스 ?|\((?=\d+\)))?\d(?:{GAP}\d){{7,}}+\x00*+")
# Numbers run together, such as a card and its expiry date. The lookahead lets candidates overlap.
_PARTS = (
    re.compile(rf"(?<![\d+])(?=((?:3{GAP}[47](?:{GAP}\d){{13}}|[2-6](?:{GAP}\d){{15}})(?!\d)\x00*))"),
    re.compile(
        r"(?<![\d+-])(?=(((\+\d{1,3}[ -])?\(?\d{2,3}(?:\) ?|[ .-])\d{2,4}[ .-]\d{4}|\d{6}-\d{7}|01\d{9})(?!-?\d)))"
    ),
)
_PARCEL = re.compile(r"9[1-5](?: ?\d){18,20}")  # Long enough to hold a valid card number by chance.
_CARD = re.compile(r"4\d{12}|3[068]\d{12}|3[47]\d{13}|[2-69]\d{15}|[3-6]\d{16,18}")
_IBAN = re.compile(
    r"(?:\b|(?<=iban))(?=(([a-z] ?[a-z])[ -]?\d[ \x00]{0,8}\d(?:[ ,.\x00-]{0,12}+[a-z\d]){8,30}+\x00*))", re.ASCII
)
_PRINTED = re.compile(r"[a-z]{2}\d\d ?[a-z\d]{4}(?: ?\d{1,4})++")
BORN = r"\d\d(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01])"
_SYMBOL = re.compile(r"[a-z\d]\x00*")


def find_numbers(view: str, reference_expected: bool, in_parts: bool) -> Iterator[Span]:
    """The end of a card or an IBAN that comes `in_parts` can pass for a phone number, and is left to other rules."""
    for run in LONG.finditer(view):
        spans = [run.span()]
        if not _PARCEL.fullmatch(run[0]):
            spans += [part.span(1) for pattern in _PARTS for part in pattern.finditer(view, *run.span())]
        done = 0
        # Either of two overlapping matches may be the true one, so both go, unless the overlap is with a next card.
        for start, end in sorted(spans, key=lambda span: (span[0], -span[1])):
            if end <= done or (start < done and _PARTS[0].match(view, done + 1)):
                continue
            mask = _format(view[start:end], is_labelled(view, start, end), reference_expected)
            if mask and not (in_parts and mask == "PHONE" and view[start].isdigit()):
                yield start, (done := end), mask


def find_ibans(view: str) -> Iterator[Span]:
    """Valid ones however they are spaced, and mistyped ones of the right length."""
    for match in _IBAN.finditer(view):
        from stdnum import iban

        if not (length := iban_length(match[2].replace(" ", "").upper())):
            continue
        symbols = list(_SYMBOL.finditer(view, *match.span(1)))[:length]
        start, end, compact = match.start(), symbols[-1].end(), "".join(symbol[0][0] for symbol in symbols)
        printed = len(compact) == length and _PRINTED.fullmatch(view, start, end) and not is_reference(view, start)
        if printed or iban.is_valid(compact, check_country=False):
            yield start, end, "IBAN"


@cache
def iban_length(country: str) -> int:
    from stdnum import numdb

    layout = numdb.get("iban").info(country)[0][1].get("bban")
    return 4 + sum(map(int, re.findall(r"\d+", layout))) if layout else 0


def shape_of(number: str) -> list[int]:
    return [len(group) for group in re.findall(r"\d+", number)]


def _format(number: str, labelled: bool, reference_expected: bool) -> Mask | None:
    from stdnum import luhn
    from stdnum.kr import rrn
    from stdnum.us import ssn

    digits, shape = digits_of(number), shape_of(number)
    if len(digits) > 19 or FIGURE.match(number):
        return None
    if number[0] in "+p플" or (digits.startswith("00") and len(shape) > 1 and not labelled):
        return "PHONE" if _is_phone(f"+{digits.lstrip('0')}", loosely=True) else None
    # A card of the usual length is masked whatever it is called: a leak costs more than a lost order number.
    usual = len(digits) in (15, 16) or not (labelled or reference_expected)
    if usual and (shape[0] >= 4 or max(shape) <= 4) and _CARD.fullmatch(digits) and luhn.is_valid(digits):
        return "CARD"
    if labelled:
        return None
    if len(shape) > 3 and shape[0] == 2 and digits[0] != "0" and _is_phone(f"+{digits}", loosely=False):
        return "PHONE"
    spoken = set(shape) == {1}
    if shape == [3, 2, 4] or (spoken and not reference_expected and ssn.is_valid(digits)):
        return "ID"
    # Resident numbers issued since 2020 have no check digit, so the layout is enough.
    laid_out = shape == [6, 7] or (shape == [13] and not reference_expected)
    if (laid_out and re.match(f"{BORN}[1-8]", digits)) or rrn.is_valid(digits):
        return "ID"
    # Ten bare digits are as often an order number, so only a trunk prefix or a phone's layout counts.
    trunk = digits[0] == "0" and digits[1] != "0" and len(digits) in range(9, 13)
    printed = shape in ([3, 3, 4], [1, 3, 3, 4], [3, 7]) or (trunk and (len(shape) > 1 or not reference_expected))
    dialled = printed or digits[0] == "0" or (spoken and not reference_expected)
    return "PHONE" if dialled and _is_phone(digits, loosely=printed) else None


def _is_phone(number: str, loosely: bool) -> bool:
    import phonenumbers

    check = phonenumbers.is_possible_number if loosely else phonenumbers.is_valid_number
    try:
        regions = ("KR", "GB") if number[0] == "0" else ("US",)
        return len(number) > 8 and any(check(phonenumbers.parse(number, region)) for region in regions)
    except phonenumbers.NumberParseException:
        return False
