"""Masks personal data in a turn, from that turn and a short memory of the ones before. See docs/redaction.md."""

import re

from tonewire.transcripts.redaction.context import Context
from tonewire.transcripts.redaction.digits import GAP, digits_of, folded, in_figures
from tonewire.transcripts.redaction.emails import find_emails, may_hold_an_email
from tonewire.transcripts.redaction.formats import find_ibans, find_numbers
from tonewire.transcripts.redaction.fragments import find_fragments
from tonewire.transcripts.redaction.kinds import KINDS, REFERENCE
from tonewire.transcripts.redaction.masks import MASK, Draft, Span, blanked, masked
from tonewire.transcripts.redaction.names import MAX_NAMES, Name, find_names
from tonewire.transcripts.redaction.patterns import Finder
from tonewire.transcripts.redaction.requests import Awaiting
from tonewire.transcripts.redaction.values import find_numbered, find_shaped, find_spelt
from tonewire.transcripts.turn import Role

__all__ = ["MASK", "overhear", "redact", "redact_field"]

MAX_DIGITS = 500
"""Judging a number is slow, so a turn with more digits than that loses every number unjudged."""

_WITH_A_DIGIT = re.compile(rf"(?<![a-z])[a-z]*+\d[a-z\d\x00]*+(?:{GAP}[a-z]*+\d[a-z\d\x00]*+)*+")
_LETTER = re.compile("[a-z가-힣]")
_IN_WORDS = frozenset(["password", "email", "dob"])
_WHOLE = 99
_KIND_MASKED_AS = {kind.mask: name for name, kind in reversed(KINDS.items())}


def redact(text: str, role: Role, awaiting: str, own: Finder | None = None) -> tuple[str, str]:
    """The masked text, and the `awaiting` to pass with the conversation's next turn ("" at its start). Pure."""
    spans, awaiting = _find(text, role, awaiting)
    if own:
        spans += own(blanked(text))
    return masked(text, spans) if spans else text, awaiting


def overhear(text: str, awaiting: str) -> str:
    """The `awaiting` after a turn whose speaker or place is in doubt. It only adds to what is awaited."""
    states = [Awaiting.parse(awaiting), *(Awaiting.parse(_find(text, role, "")[1]) for role in ("agent", "customer"))]
    kinds = {kind for state in states for kind in state.digits} - {REFERENCE}
    digits = {kind: max(state.digits[kind] for state in states if kind in state.digits) for kind in kinds}
    return str(Awaiting(digits, max(state.turns for state in states), max(state.last for state in states)))


def redact_field(name: str, value: str, own: Finder | None = None) -> str:
    """The value is read after its name, since only `pin` says that 4821 is a secret."""
    lead = len(name) + 2
    found, _ = _find(f"{name}: {value}", "system", "")
    spans: list[Span] = [(max(0, start - lead), end - lead, mask) for start, end, mask in found if end > lead]
    return masked(value, spans + own(blanked(value)) if own else spans)


def _find(text: str, role: Role, awaiting: str) -> tuple[list[Span], str]:
    view = folded(blanked(text))
    names = find_names(view)
    figures = in_figures(view)
    clue = digits_of(figures) or "$" in figures or may_hold_an_email(figures)
    if not (awaiting or names or clue):
        return [], ""
    state = Awaiting.parse("" if role == "system" else awaiting)
    draft, given = Draft(figures), {}
    if clue or _may_be_words(state, role, names):
        given = _mask(draft, state, role, names)
    after = state
    if role == "customer":
        after = state.after_customer(figures, names, given, _last_size(figures, draft.spans) if given else 0)
    elif role != "system":
        after = state.after_agent(view, names)
    return draft.spans, awaiting if after == state else str(after)


def _last_size(view: str, spans: list[Span]) -> int:
    numbers = [view[start:end] for start, end, _ in spans if not _LETTER.search(view, start, end)]
    return min(len(digits_of(numbers[-1])), _WHOLE) if numbers else 0


def _may_be_words(state: Awaiting, role: Role, names: list[Name]) -> bool:
    """Whether a value without digits is expected."""
    if any(name.sure and name.kind in ("password", "dob") for name in names):
        return True
    if _IN_WORDS.isdisjoint(state.digits):
        return False
    return not _IN_WORDS.isdisjoint(state.begun() + state.asked() if role == "customer" else state.begun())


def _mask(draft: Draft, state: Awaiting, role: Role, names: list[Name]) -> dict[str, int]:
    """Surest rules first. Returns how many digits of each kind the turn gave."""
    context = Context.of(draft.view, state, role, names)
    draft.mask(find_emails(draft.view, "email" in context.sure + context.likely))
    digits = len(digits_of(draft.view))
    if digits > MAX_DIGITS or len(names) >= MAX_NAMES:
        draft.mask((*word.span(), "ID") for word in _WITH_A_DIGIT.finditer(draft.view))
    elif digits >= 8:  # No format is shorter.
        draft.mask(ibans := list(find_ibans(draft.view)))
        continued = any(state.digits[kind] for kind in context.begun if kind in ("card", "iban"))
        draft.mask(find_numbers(draft.view, context.reference, continued or ("iban" in context.sure and not ibans)))
    if given := {_KIND_MASKED_AS[mask]: _WHOLE for _, _, mask in draft.spans}:
        context = context.without(given)
    for find in [find_shaped, find_spelt] + ([find_numbered, find_fragments] if digits else []):
        if values := list(find(draft.view, context)):
            for start, end, kind in values:
                size = {"email": 1, "password": end - start}.get(kind) or len(digits_of(draft.view[start:end]))
                given[kind] = given.get(kind, 0) + size
            draft.mask((start, end, KINDS[kind].mask) for start, end, kind in values)
    return given
