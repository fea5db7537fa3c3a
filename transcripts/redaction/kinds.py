"""What can be asked for or volunteered: its names in English and Korean, and the size of its value."""

import re
from typing import NamedTuple

from tonewire.transcripts.redaction.harmless import REFERENCES
from tonewire.transcripts.redaction.masks import Mask


class Kind(NamedTuple):
    mask: Mask
    digits: range
    """How many one turn may hold."""
    complete: int
    """How many make a whole answer."""
    names: str


_NUMBER = r"(?: number| no|(?=:| is \d))"
# Each name starts with a plain letter, which lets the regex engine reject it without entering it.
KINDS = {
    "code": Kind("CODE", range(3, 5), 3, r"cv[vc]2?|csc|security (?:code|number)|digits on the back|보안 ?코드"
        r"|뒷면.{0,6}[세3] ?자리"),
    "otp": Kind("CODE", range(3, 9), 6, r"otp|one.time (?:pass)?(?:code|word|pin)|verification code|digit code"
        r"|auth\w{0,10} code|2fa code|sms code|login code|access code|sent (?:you )?a code|인증 ?(?:번호|코드)"
        r"|code (?:that )?(?:we|i|you)(?:'ve| have)?(?: just)? (?:sent|texted|got|received)|보안 ?카드 ?번호"
        r"|the code(?= is \d{6}\b)"),
    "pin": Kind("SECRET", range(3, 9), 4, "pin(?: ?code)?|pass ?code|핀 ?번호"),
    "password": Kind("SECRET", range(3, 21), 4, "pass ?(?:word|phrase)|pwd?|비밀 ?번호|비번|암호|패스워드"),
    "card": Kind("CARD", range(3, 25), 16, r"card(?: number| no| num| details| ?#)|long number|16.digits?|카드 ?번호"
        r"|number on (?:the front of )?(?:the|your|my) (?:credit |debit )?card|digits o[nf] (?:the|your|my) card"
        r"|read (?:me |out )?(?:the|your) card"),
    "id": Kind("ID", range(3, 14), 13, r"ssn|social(?: security|(?= is|\?))|resident (?:registration )?number"
        r"|주민 ?(?:등록 ?)?번호"),
    "iban": Kind("IBAN", range(3, 33), 25, "iban"),
    "phone": Kind("PHONE", range(3, 16), 10, f"phone{_NUMBER}|telephone{_NUMBER}|mobile{_NUMBER}|cell{_NUMBER}"
        r"|contact number|callback number|best number|my number|call (?:me|you)(?: back)? (?:at|on)"
        r"|reach (?:me|you) (?:at|on)|전화 ?번호|휴대폰 ?번호|핸드폰 ?번호|폰 ?번호|연락처"),
    "dob": Kind("DOB", range(4, 9), 5, r"date of birth|birth ?date|birthday(?! party)|dob|d\.o\.b|born|생년월일|생일"),
}  # fmt: skip
REFERENCE = "ref"
"""Asked for like the others, but its answer stays."""
_NAMES = {kind: KINDS[kind].names for kind in KINDS} | {REFERENCE: rf"(?:{REFERENCES}) ?(?:number|no|id|code|번호)"}
NAMES = "|".join(_NAMES.values())
# One flat choice is several times faster to search than a group for each kind.
NAME = re.compile(rf"(?<![a-z])(?:{NAMES})(?![a-z])")
_KIND = re.compile("|".join(f"(?P<{kind}>{names})(?![a-z])" for kind, names in _NAMES.items()))


def kind_named(name: re.Match[str]) -> str:
    match = _KIND.match(name.string, name.start())
    assert match and match.lastgroup
    return match.lastgroup
