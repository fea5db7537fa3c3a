"""Values known by their context: named in the same turn, or asked for in an earlier one."""

import re
from collections.abc import Iterator

from tonewire.transcripts.redaction.context import Context, Value
from tonewire.transcripts.redaction.dates import find_dates
from tonewire.transcripts.redaction.digits import NUMBER, digits_of, has_hangul
from tonewire.transcripts.redaction.emails import find_parts
from tonewire.transcripts.redaction.formats import BORN
from tonewire.transcripts.redaction.harmless import FIGURE, is_labelled, is_named_otherwise
from tonewire.transcripts.redaction.kinds import KINDS, UNNAMED
from tonewire.transcripts.redaction.passwords import find_passwords
from tonewire.transcripts.redaction.words import find_runs

_EXPIRY = re.compile(r"\d\d?/(?:20)?\d\d(?![\d/])")
_NUMBER = re.compile(rf"{_EXPIRY.pattern}|(?:\+ ?|plus |플러스 ?|\((?=\d+\)))?{NUMBER}")
_LETTER = re.compile("[a-z가-힣]")
_BIRTH_COMES_WITH = {"dob", "id", UNNAMED}
_SHORT_BIRTH = re.compile(rf"(?<![\d-])(?!2){BORN}(?![\d-])")
_GROUP = re.compile(r"\d[\d-]{2,}(?<!-)")
_OPENS = re.compile(
    r"(?:\W|\x01|ok(?:ay)?|yes|yeah|yep|sure|so|and|then|it'?s|it is|that'?s|that is|sorry|no|wait|actually|i mean|oops"
    r"|u[hm]+|oh|right|네|예|아니?|요|음|어|그리고|그 ?다음[은에]?|그럼|죄송\w*){0,12}+"
)
_CLOSES = re.compile(
    r"[.,?!]|\s*$| (?:and|then|or|not|i think|sorry)\b| ?이?[요에고구예]| ?입니다| ?맞|번이|[으]?로| 아닌|인데|였"
)
_LONG_AGO = re.compile(r"(?<!\d)(?:19[\x00 ]*\d\d|20[01]\d|[4-9]\d)(?!\d)")
_LAST_CENTURY = re.compile(r"19\d\d")
_COUNTS = re.compile(
    r"\b(?:at|after|before|by|until|about|around|for|only|have|had|size|option|step|age|am|i'm|question) $|[a-z]$"
)


def find_shaped(view: str, context: Context) -> Iterator[Value]:
    checked = not _BIRTH_COMES_WITH.isdisjoint(context.likely)
    among_others = bool(context.likely) or "\1" in view
    if "dob" in context.sure:
        yield from ((*span, "dob") for span in find_dates(view, parts="dob" in context.asked))
    elif "dob" in context.likely or (
        _LONG_AGO.search(view) if checked else among_others and _LAST_CENTURY.search(view)
    ):
        yield from ((*span, "dob") for span in find_dates(view, parts=False) if _is_birth(view, *span, context))
    if has_hangul(view) and ("\1" in view or checked):
        short = _SHORT_BIRTH.finditer(view) if not context.reference and not context.sure else []
        yield from ((*date.span(), "dob") for date in short if not is_labelled(view, *date.span()))
    if "iban" in context.sure + context.likely:
        for run in find_runs(view, 0, len(view)):
            parts = [word for word in run if word.sort != "plain" or word.end - word.start in (2, 4)]
            start, end = (parts[0].start, parts[-1].end) if parts else (0, 0)
            enough = len(digits_of(view[start:end])) >= (2 if "iban" in context.sure else 14)
            if enough and _LETTER.search(view, start, end) and end - start > 3 and not is_labelled(view, start, end):
                yield start, end, "iban"


def find_spelt(view: str, context: Context) -> Iterator[Value]:
    if "password" in context.sure + context.likely:
        ends = {name.end for name in context.names if name.kind == "password"}
        spans = find_passwords(view, ends, "password" in context.asked, "password" in context.begun)
        yield from ((*span, "password") for span in spans)
    if "email" in context.asked and not context.reference:
        yield from ((*span, "email") for span in find_parts(view, "email" in context.begun))


def find_numbered(view: str, context: Context) -> Iterator[Value]:
    """Each number whose size suits a kind, else those of its groups that do ("12/26 737")."""
    shortest = 1 if context.sure or context.echo else 3
    for number in _NUMBER.finditer(view) if context.sure or context.likely else []:
        if len(number[0]) < shortest:
            continue
        if kind := _kind_of(view, *number.span(), context):
            yield *number.span(), kind
        elif " " in number[0]:
            for group in _GROUP.finditer(view, *number.span()):
                if kind := _kind_of(view, *group.span(), context._replace(likely=[])):
                    yield *group.span(), kind


def _kind_of(view: str, start: int, end: int, context: Context) -> str | None:
    size = len(digits_of(number := view[start:end]))
    sure = [kind for kind in context.sure if KINDS[kind].digits]
    fits = [kind for kind in sure if size in KINDS[kind].digits]
    named = [name.kind for name in reversed(context.names) if 0 <= start - name.end < 24 and name.kind in fits]
    if context.reference:  # Asked together, an account number is no PIN and a zip code is no phone number.
        fits = [kind for kind in fits if kind in named or _could_be_whole(kind, size)]
    elif not fits and size < 4 and _ends_clause(view, start, end):
        fits = [kind for kind in sure if kind in context.asked or KINDS[kind].mask == "SECRET"]
    elif not fits and size > 4 and (" " in number or "\0" in number) and not _GROUP.search(number):
        fits = sure  # Said twice, or run into the next value.
    if not fits:
        likely = [kind for kind in context.likely if not context.reference or (kind, size) == ("code", 3)]
        fits = [kind for kind in likely if _gives_away(view, start, end, kind) or size == context.echo > 1]
    if not fits or _EXPIRY.fullmatch(number) or FIGURE.fullmatch(number) or is_labelled(view, start, end):
        return None
    if not named and set(fits).isdisjoint(context.asked) and is_named_otherwise(view, start):
        return None
    return min(named or fits, key=lambda kind: (kind == UNNAMED, abs(KINDS[kind].complete - size)))


def _is_birth(view: str, start: int, end: int, context: Context) -> bool:
    """Among other personal details, a date decades back. Once a birth has come up, also one that stands alone."""
    return bool(_LONG_AGO.search(view, start, end)) or ("dob" in context.likely and _is_alone(view, start, end))


def _could_be_whole(kind: str, size: int) -> bool:
    return size in KINDS[kind].telling or size in {"dob": (6, 8), "card": (4, 8)}.get(kind, (3, 4, 6))


def _gives_away(view: str, start: int, end: int, kind: str) -> bool:
    """After a mere mention: by its size, or as all that a short reply has to say."""
    size, known = len(digits_of(view[start:end])), KINDS[kind]
    if size in known.telling or (known.telling and size >= 7 and "\0" in view[start:end]):
        return True
    if size not in known.digits or (size == 7 and end - start == 7):
        return False
    return _is_alone(view, start, end) or (
        not known.telling and len(view) - (end - start) < 32 and _ends_clause(view, start, end)
    )


def _ends_clause(view: str, start: int, end: int) -> bool:
    return bool(_CLOSES.match(view, end)) and not _COUNTS.search(view, max(0, start - 8), start)


def _is_alone(view: str, start: int, end: int) -> bool:
    return bool(_OPENS.fullmatch(view, 0, start) and _CLOSES.match(view, end))
