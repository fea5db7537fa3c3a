"""The user's own regular expressions. RE2 runs them, since it never backtracks."""

from collections.abc import Callable, Sequence
from itertools import islice

from tonewire.transcripts.errors import TonewireError
from tonewire.transcripts.redaction.masks import Span

Finder = Callable[[str], list[Span]]
MAX_MATCHES = 200
"""Each search is linear, but may read to the end of the text. After this many, the rest of the turn is masked."""


def finder(patterns: Sequence[str]) -> Finder:
    """Raises `TonewireError` for a pattern that cannot be used."""
    import re2

    options = re2.Options()
    options.log_errors = False
    compiled = []
    for pattern in patterns:
        try:
            compiled.append(re2.compile(pattern, options))
        except (re2.error, UnicodeError) as error:
            why = error.args[0].decode(errors="replace") if isinstance(error, re2.error) else "not UTF-8"
            raise TonewireError(
                f"the mask pattern {pattern!r} is not valid ({why}); use RE2 syntax, without lookaround or \\1"
            ) from None
        if compiled[-1].search(""):
            raise TonewireError(f"the mask pattern {pattern!r} matches the empty text; make it need a character")

    def find(text: str) -> list[Span]:
        spans: list[Span] = []
        for pattern in compiled:
            matches = list(islice(pattern.finditer(text), MAX_MATCHES))
            part = pattern.groupindex.get("value", 0)
            spans += [(match.start(part), match.end(part), "CUSTOM") for match in matches]
            if len(matches) == MAX_MATCHES:
                spans.append((matches[-1].end(), len(text), "CUSTOM"))
        return [span for span in spans if span[0] < span[1]]

    return find
