"""Each kind of personal data: what it is called in English and Korean, and the size of its value."""

from collections.abc import Container
from typing import NamedTuple

from tonewire.transcripts.redaction.harmless import REFERENCES
from tonewire.transcripts.redaction.masks import Mask


class Kind(NamedTuple):
    mask: Mask
    digits: range
    """How many one number may hold, once it is named or asked for."""
    complete: int
    """How many make a whole answer."""
    telling: Container[int]
    """Sizes that give it away after a mere mention."""
    names: str
    """Patterns, separated by semicolons. An English one starts with a plain letter or digit."""
    hints: str = ""
    """Likewise, for words that only bring it to mind."""


UNNAMED = "digits"
"""Asked for by its size or its place, as in "the four digits on the front"."""
REFERENCE = "ref"
"""Asked for like the others, but its answer stays."""

_IS = r"(?= ?[:=#]| is\b|'s\b|\?| please| ?[\d+(])"
_NUMBER = rf"(?: ?number| no| num| ?#|{_IS})"
_YOU_CHOSE = "(?: that)? you (?:gave|chose|picked|set|use|type|enter)"

KINDS = {
    "code": Kind(
        "CODE", range(3, 5), 3, (),
        "cv[vcn]2?; ccv; cv2; csc; cid; c[ .]{1,2}v[ .]{1,2}[vc]; see vee (?:vee|see); sec(?:urity)? code; "
        "security (?:number|digits); card (?:verification|code)(?: value| code| number)?; verification value; "
        "signature; on the (?:back|reverse); back of (?:the|your|my|it); "
        "flip (?:it|the card|your card); turn (?:it|the card|your card) over; "
        "보안 ?(?:코드|숫자|번호); 뒷 ?면; 카드 ?뒤; 서명; [씨시] ?브이 ?(?:[씨시]|브이)",
    ),
    "otp": Kind(
        "CODE", range(3, 9), 6, (),
        r"otp; one.time (?:pass)?(?:code|word|pin); verification (?:code|number); auth\w{0,10} code; 2fa; digit code; "
        "sms code; login code; your code; my code; access code; atm code; door code; entry code; the code; that code; "
        "a code; 인증 ?(?:번호|코드); 보안 ?카드; 오티피",
        "code; texted; 코드",
    ),
    "pin": Kind(
        "SECRET", range(4, 9), 4, (),
        "pins?(?: ?code| ?number)?; p[ .]{1,2}i[ .]{1,2}n; tpin; pen number; pass ?code; personal identification; "
        f"secret (?:number|code); unlock code; number{_YOU_CHOSE}; 핀 ?(?:번호|코드|넘버); 핀(?=[ 은이을도])",
    ),
    "password": Kind(
        "SECRET", range(4, 21), 4, (),
        r"pass? ?w(?:or|ro|r|o)?ds?; pass ?phrase; pwd?; p/w; pass(?= ?[:=]| is\b); memorable (?:word|phrase); "
        f"sec(?:ret|urity) (?:word|phrase); code ?word; safe ?word; word on (?:the|your) account; word{_YOU_CHOSE}; "
        f"phrase{_YOU_CHOSE}; wi-?fi key; network key; 비밀 ?번호; 비번; ㅂㅂ; 암호; 패스 ?(?:워드|코드)",
        "log(?:ging)? ?in; sign(?:ing)? in; credentials; secret; 로그인; 접속",
    ),
    "card": Kind(
        "CARD", range(3, 25), 16, range(12, 20),
        f"card{_NUMBER}; card (?:details|info); cc{_NUMBER}; long number; 16.digits?; sixteen.digits?; on the front; "
        r"across the (?:front|middle); numbers? (?:o[nf]|from) (?:the|your|my) (?:\w+ )?card; "
        r"digits (?:o[nf]|from) (?:the|your|my) (?:\w+ )?card; read (?:me |out )?(?:the|your) card; "
        "카드 ?(?:번호|넘버|정보|앞); (?:16|열여섯) ?자리",
        "card; visa; master ?card; amex; debit; pay(?:ment)?; 카드; 비자; 마스터; 결제",
    ),
    "id": Kind(
        "ID", range(3, 14), 13, (9, 13),
        "ssn; ss ?#; soc sec; s[ .]{1,2}s[ .]{1,2}n; social(?! media| network); itin; tax(?:payer)? id; nine.digits?; "
        "rrn; resident (?:registration|number|id); national id; 소셜; 사회 ?보장; 납세자; (?:아홉|열세|13) ?자리; "
        r"주민 ?(?:등록|번호); 주민(?= ?[\d앞뒷뒤]); 민번; 등록 ?번호",
        "id(?:entity)?; credit check; tax; tin; ss; 신분증; 실명; 본인",
    ),
    "iban": Kind(
        "IBAN", range(3, 33), 32, range(14, 33),
        "i[ .-]?ban; eye ?ban; i b a n; international (?:bank )?account; 아이 ?[반밴]; 이반",
        "bank (?:details|account); wh(?:ich|at) account; 해외 ?(?:계좌|송금)",
    ),
    "phone": Kind(
        "PHONE", range(3, 16), 10, range(9, 16),
        f"phone{_NUMBER}; telephone{_NUMBER}; mobile{_NUMBER}; cell(?:phone)?{_NUMBER}; tel; landline; area code; "
        "contact number; call ?back number; best number; good number; my (?:new |old |work |home )?(?:number|#); "
        "wh(?:at|ich) number; number (?:to|we can|i can|can we|can i) (?:call|reach|text|contact); reach you; "
        "call (?:me|you)(?: back)? (?:at|on); r(?:ing|each) me (?:at|on); text (?:me|you) (?:at|on); "
        "(?:휴대|핸드)?폰 ?번호; 연락처; 전번; (?:제|어느|어떤) ?번호; (?:연락|통화|전화).{0,9}?번호",
        "phone; telephone; mobile; cell; call(?:er|back|ing|ed)?; ring; text; sms; whats ?app; mob; ph; "
        "reach(?:ed|able)?; get hold; in touch; contact; fax; dial; ani; msisdn; number; line; 전화; 연락; 휴대폰; "
        "핸?드?[폰펀]; 문자; 통화; 번호",
    ),
    "email": Kind("EMAIL", range(0), 4, (), "e[ -]?mail(?: add?ress?| id)?; 이?메일(?: ?주소)?"),
    "dob": Kind(
        "DOB", range(4, 9), 5, (),
        "birth(?: ?date| year| month)?; birthday(?! party| present| gift| cake); b-?day; dob; "
        "d[ ./]{1,2}o[ ./]{1,2}b; born; 생년(?: ?월일)?; 생일(?! ?(?:선물|쿠폰|파티)); 생신; 출생; 태어[나난났]; "
        "년 ?생; (?:일|칠|\\d)생(?!각)",
        "how old; age; 나이; 연세; 몇 ?살",
    ),
    UNNAMED: Kind(
        "CODE", range(3, 20), 4, (),
        r"digits?; last (?:three|four|[34]); numbers(?<=(?:the|ree|our|six|tle|all) numbers); "
        r"number(?<=(?:the|tle) number)(?! of); 숫자; [세네섯덟앞뒷뒤\d] ?자리; 번호(?<=[는신그던] 번호)",
        "go ahead; ready; read (?:it|them|that); verif[a-z]+; confirm who; authenticat[a-z]+; security; unlock; "
        "key(?:pad| in); 불러; 읽어; 눌러; 입력; 인증; 보안; 잠금",
    ),
}  # fmt: skip

REFERENCE_NAMES = "; ".join(
    [
        *(f"{thing} ?(?:number|no|id|code|#|ref(?:erence)?|번호|코드)" for thing in REFERENCES),
        "numbers? (?:on|of|from|for) (?:the|your|my) (?:order|invoice|receipt|booking|ticket|parcel|bill|box|label)",
        "how m(?:uch|any); expir[a-z]+; zip; serial; user ?name; 유효 ?기간; 금액; 사번; 학번",
    ]
)
