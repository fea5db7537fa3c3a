"""Numbers that the words around them show to be references, prices or quantities."""

import re

REFERENCES = (
    "zip|order|tracking|invoice|account|booking|ticket|reference|confirmation|serial|주문|송장|운송장|계좌|예약|접수"
)
_BEFORE = re.compile(
    rf"(?:(?:(?<![a-z])(?:ref|case|parcel|package|imei|balance|total|price|since|room|error)|{REFERENCES})"
    r"(?:[ :#=는은가이]|number|no\b\.?|id|code|is|was|'s|번호){0,8}+(?:[a-z]{1,4}-?)?|[$€£₩] ?|\d[/:])$"
)
_AFTER = re.compile(
    r"[/:]\d|(?:st|nd|rd|th)\b| ?(?:%|(?:dollar|euro|pound|buck|won|usd|eur|time|minute|hour|day|week|month|year)s?\b"
    rf"|[만천]? ?원|[년월일분개회]|시간|번째|자리|is (?:my|the) (?:{REFERENCES}))"
)
DATE_OR_PRICE = re.compile(
    r"(?:(?:19|20)\d\d[.-]\d\d?[.-]\d\d?|\d\d?[.-]\d\d?[.-](?:19|20)\d\d|\d{1,3}(?:,\d{3})+|\d+\.\d\d(?!\.\d))(?!\d)"
)


def is_labelled(view: str, start: int, end: int) -> bool:
    return bool(_AFTER.match(view, end) or _BEFORE.search(view, max(0, start - 32), start))
