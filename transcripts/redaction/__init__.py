"""Masks personal data in a turn, from that turn and a short memory of the ones before. See docs/redaction.md."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import islice

from tonewire.transcripts.redaction.digits import ENGLISH, GAP, KOREAN, digits_of, folded, in_figures
from tonewire.transcripts.redaction.emails import find_emails
from tonewire.transcripts.redaction.formats import find_card_starts, find_ibans, find_numbers
from tonewire.transcripts.redaction.kinds import KINDS, NAME, NAMES, REFERENCE
from tonewire.transcripts.redaction.masks import MASK, Draft, Span, blanked
from tonewire.transcripts.redaction.patterns import Finder
from tonewire.transcripts.redaction.requests import Awaiting
from tonewire.transcripts.redaction.values import Value, find_answers, find_volunteered
from tonewire.transcripts.turn import Role

__all__ = ["MASK", "redact"]

MAX_PASSES = 4
MAX_DIGITS = 500
MAX_NAMES = 200
"""Judging a number is slow, so a turn with more digits, or more words such as "PIN", loses every number unjudged."""

_WITH_A_DIGIT = re.compile(rf"(?<![a-z])[a-z]*+\d[a-z\d\x00]*+(?:{GAP}[a-z]*+\d[a-z\d\x00]*+)*+")
# Whatever a rule can mask matches this. It starts with a character class, which the engine scans for quickly.
_SUSPECT = re.compile(
    rf"[^a-z](?:{NAMES}|골뱅이|dot|com\b|co\.|net\b|(?<=@)|(?<=\d)(?:\W{{0,3}}\d){{3}}|(?:{ENGLISH})\W{{1,3}}(?:{ENGLISH})\b"
    rf"|(?:{KOREAN})(?:\W{{0,2}}(?:{KOREAN})){{2}})"
)
_RESTATES = re.compile(
    r"\b(?:sorry|actually|i mean|oops|that'?s|that is|that was|confirm|correct|right\?)|맞|아니|죄송"
)
_WHOLE = 99


def redact(text: str, role: Role, awaiting: str, own: Finder | None = None) -> tuple[str, str]:
    """The masked text, and the `awaiting` to pass with the conversation's next turn ("" at its start). Pure."""
    if own:
        text, awaiting = redact(text, role, awaiting)
        (draft := Draft(text, text)).mask(own(blanked(text)))
        return draft.text, awaiting
    view = folded(blanked(text) if "[" in text else text)
    if not (awaiting or _SUSPECT.search(" " + view)):
        return text, ""
    state = Awaiting.parse("" if role == "system" else awaiting)
    given: Counter[str] = Counter()
    # A mask can set its neighbour apart, as with a date run into a card number, so a changed turn is read again.
    for _ in range(MAX_PASSES):
        draft = Draft(text, in_figures(view))
        names = list(islice(NAME.finditer(draft.view), MAX_NAMES))
        draft.mask(emails := find_emails(draft.view))
        if flooded := len(names) == MAX_NAMES or len(digits_of(draft.view)) > MAX_DIGITS:
            draft.mask([(*word.span(), "ID") for word in _WITH_A_DIGIT.finditer(draft.view)])
        given.update(_mask(draft, state, role, names))
        if flooded or len(emails) > MAX_NAMES or draft.text == text:
            break
        text, view = draft.text, folded(blanked(draft.text))
    if role == "system":
        return draft.text, awaiting
    return draft.text, str(state.after_customer(given) if role == "customer" else state.after_agent(view, names))


def _mask(draft: Draft, state: Awaiting, role: Role, names: list[re.Match[str]]) -> Counter[str]:
    """Surest rules first. Returns how many digits of each kind the turn gave."""
    given: Counter[str] = Counter()
    begun = [kind for kind, left in state.digits.items() if kind in KINDS and 0 < left < KINDS[kind].complete]
    long = len(digits_of(draft.view)) >= 8  # No format is shorter.
    draft.mask(ibans := list(find_ibans(draft.view)) if long else [])
    numbers = list(find_numbers(draft.view, REFERENCE in state.digits)) if long else []
    if "card" in begun or "iban" in begun:  # Their ends can pass for phone numbers.
        numbers = [number for number in numbers if number[2] != "PHONE"]
    draft.mask(numbers)
    given.update({kind: _WHOLE for _, _, mask in ibans + numbers if (kind := mask.lower()) in state.digits})

    def take(values: Iterable[Value]) -> None:
        spans: list[Span] = []
        for start, end, kind in sorted(values):
            value = draft.view[max(start, spans[-1][1] if spans else 0) : end]  # An overlap counts once.
            given[kind] += _WHOLE if kind == "password" and re.search("[a-z]", value) else len(digits_of(value))
            spans += [(start, end, KINDS[kind].mask)] if value else []
        draft.mask(spans)

    if names and draft.view is not names[0].string:  # Masks have moved them.
        names = list(islice(NAME.finditer(draft.view), MAX_NAMES))
    take(find_volunteered(draft.view, names))
    # An agent's numbers are mostly its own, unless it reads back what the customer gave.
    unanswered = [kind for kind, left in state.digits.items() if left or kind == REFERENCE]
    expected = unanswered if role == "customer" else begun
    if state.digits and len(draft.view) < 64 and _RESTATES.search(draft.view):
        expected = list(state.digits)
    if expected:
        take(find_answers(draft.view, expected))
    if long and REFERENCE not in state.digits:
        take((start, end, "card") for start, end in find_card_starts(draft.view))
    return given
