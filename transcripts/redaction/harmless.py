"""Numbers that the words around them show to be references, prices, quantities or dates."""

import re

_THING = (
    "zip|post(?:al)?|order|tracking|invoice|account|booking|reservation|ticket|ref(?:erence)?|confirmation|serial|case"
    "|claim|policy|member(?:ship)?|customer|model|flight|room|error|promo|discount|coupon|voucher|sort|routing|product"
    "|item|transaction|receipt|meter|purchase|parcel|package|imei|sku|rma|user(?:name)?"
    "|주문|운?송장|계좌|예약|접수|우편|승인|고객|회원|증권|쿠폰|오류|에러|모델|상품|일련|사업자|사번|학번|티켓|아이디"
)
REFERENCES = _THING.split("|")
MONTH = r"(?:jan|feb|ma[ry]|apr|ju[nl]|aug|sep|oct|nov|dec)(?:r?uary|ch|il|[ey]|ust|t|t?ember|ober)?(?![a-z])"
_LINK = r"(?:[ :#=는은가이]|number|no\b\.?|id|code|is|was|'s|번호|코드){0,8}+"
_REFERENCE = re.compile(
    rf"(?<![a-z])(?:(?:{_THING}){_LINK}(?:[a-z]{{1,4}}-?)?"
    r"|(?!pin|cv[vc]|csc|ssn|dob|tel|p[hw]|cell|card|mob|i[st]|no)[a-z]{1,4}-?)$"
)
_SOME_NUMBER = re.compile(
    r"(?:\b(?!the|that|this|your|other|new|old|her|his|work|home|cell|[a-z]*phone|mobile|contact|office|direct|best"
    r"|long|full|card|visa|correct|right)[a-z]{3,} (?:number|no\.|id|#)|[가-힣](?<![집폰화드새제내])번호)(?: is"
    r"|[ :는은])*$"
)
# In "the PIN for my account is 4821" the account is not what the number is.
_OWNER = re.compile(r"\b(?:on|for|to|of|with|under) (?:the|my|your|this|that|our|his|her) [a-z]+(?: is| was|'s|:) $")
_AMOUNT = re.compile(
    r"(?:(?:(?<![a-z])(?:balance|total|price|amount|fee|bill|costs?|paid|charged?|refund(?:ed)?|owe|stole|withdr[ae]w"
    r"|least|ext(?:ension)?|exp(?:ir[a-z]+)?(?: date)?|apt|apartment|suite|unit|usd|eur|gbp|krw|pounds|dollars|euros)"
    r"|금액|잔액|요금|유효 ?기간)(?:[ :.는은가이]|is|was|of|me){0,6}+|[$€£₩] ?|\d[/:]|[*x•]{2}[ -]?"
    r"|card (?:that )?end(?:s|ing)(?: in| with)? )$"
)
_YEAR = re.compile(rf"(?:\b(?:in|since|from|until)|{MONTH}(?: \d\d?[a-z]{{0,2}})?,?) (?:19|20)\d\d$")
_UNIT = re.compile(
    r"[/:]\d|(?:st|nd|rd|th)\b| ?(?:%|(?:dollar|euro|pound|buck|quid|won|usd|eur|(?:time|sec|second|min|minute|hour|day"
    r"|week|month|year|digit|character|point|mile|item)s|[gm]b|[ap]m|in credit|[a-z]+ (?:street|st|road|rd|avenue"
    r"|ave))s?\b"
    rf"|[만천]? ?원|만 |달러|p\b|구간|포인트|[년월분개회호동층시건명권장]|일(?![가-힣])|번[째지]|자리"
    rf"|is (?:my|the) (?:{_THING}))"
)
FIGURE = re.compile(
    r"(?:(?:19|20)\d\d[.-]\d\d?[.-]\d\d?|\d\d?[.-]\d\d?[.-](?:19|20)\d\d|\d{1,3}(?:[,.]\d{3})*[.,]\d\d(?![.,]\d)"
    r"|\d{1,3}(?:,\d{3})+|\d+\.\d\d(?!\.\d)|1[568]\d\d-\d{4}(?!-))(?!\d)"
)
"""A date, a price or a Korean company's service line."""


def is_reference(view: str, start: int) -> bool:
    window = max(0, start - 40), start
    return bool(_REFERENCE.search(view, *window)) and not _OWNER.search(view, *window)


def is_named_otherwise(view: str, start: int) -> bool:
    """As in "citation number 208841736": some other thing's number, where no one asked for a secret."""
    return bool(_SOME_NUMBER.search(view, max(0, start - 24), start))


def is_labelled(view: str, start: int, end: int) -> bool:
    near = max(0, start - 32)
    return bool(
        _UNIT.match(view, end)
        or is_reference(view, start)
        or _AMOUNT.search(view, near, start)
        or (end - start == 4 and _YEAR.search(view, near, end))
    )
