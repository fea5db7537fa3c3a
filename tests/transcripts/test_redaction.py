import random
import re

import pytest

from tonewire.transcripts.redaction import MASK, redact

ROLES = {"A": "agent", "B": "bot", "C": "customer", "S": "system"}
CARD = "4111 1111 1111 1111"

# <value|MASK> marks what is masked; all else must stay as it is.
MARKED = re.compile(r"<([^|<]+)\|([A-Z]+)>")

BY_FORMAT = [
    f"use <{CARD}|CARD> please",
    "<4111-1111-1111-1111|CARD>, <5555555555554444|CARD> and <3782 822463 10005|CARD>",
    "<4111/1111/1111/1111|CARD>",
    "<four one one one uh one one one one|CARD>",
    "<4111.1111.1111.1111|CARD>",
    "<４１１１　１１１１　１１１１　１１１１|CARD>입니다",
    f"<{CARD}|CARD> 12/26 <737|CODE>",
    f"<{CARD}|CARD> <5555 5555 5555 4444|CARD>",
    f"order 5376897, <{CARD}|CARD>",
    f"20/02/2026 <{CARD}|CARD>",
    f"charge the order <{CARD}|CARD>",
    "it is <four triple one, double one double one, one one one one, eleven eleven|CARD> thanks",
    "<사일일일 일일일일 일일일일 일일일일이|CARD>요",
    "to <DE89 3704 0044 0532 0130 00|IBAN> today",
    "<gb82west12345698765432|IBAN>",
    "İ wrote to <some.one+x@example.co.uk|EMAIL>.",
    "메일은 <user1@example.com|EMAIL>입니다",
    "it's <blue dot fox at example dot com|EMAIL> thanks",
    "<b l u e four two at gmail dot com|EMAIL>",
    "<bluefox at gmail.com|EMAIL>",
    "주소는 <bluefox 골뱅이 네이버 닷컴|EMAIL>이에요",
    "<파랑 골뱅이 example 점 co 점 kr|EMAIL>",
    "try <(415) 555-2671|PHONE> or <+44 20 7946 0958|PHONE>",
    "<415-555-2671|PHONE>, <415-555-2672|PHONE>",
    "<010-1234-5678|PHONE>로 주세요, <01012345678|PHONE>, <02-345-6789|PHONE>",
    "<공일공 일이삼사 오육칠팔이|PHONE>에요",
    "<공일공에 일이삼사에 오육칠팔|PHONE>입니다",
    "<four one five, five five five, two six seven one|PHONE>",
    "<536-90-4399|ID>",
    "<900101-1234567|ID>이고요",
    "<9001011234567|ID> 입니다",
    "<900101-1|ID>******",
    "<4111 1111 1111 1112|CARD>",
    "<4532_0151_1283_0366|CARD>",
    "<٤١١١ ١١١١ ١١١١ ١١١١|CARD>",
    "<4532015112830366|CARD>|12|26|<123|CODE>",
    "it's <n l nine one a b n a zero four one seven one six four three zero zero|IBAN>",
    "send to <DE89 3704 0044 0532 0130 01|IBAN>",
    "<mary(at)example(dot)com|EMAIL> or <will dot may at example dot com|EMAIL>",
    "<케이 아이 엠 일이삼 골뱅이 네이버 닷컴|EMAIL>입니다",
    "ring <oh seven seven double oh nine double oh one two three|PHONE>",
    "김민수/<700503|DOB>/<010-1234-5678|PHONE>",
    "<Tulip!77|SECRET>",
    "<0044 7700 900123|PHONE>",
    "<공1공 일2삼4 오6칠8|PHONE>",
    "<공이에 삼사오에 육칠팔구|PHONE>번이요",
]
VOLUNTEERED = [
    "my pin is <4821|SECRET> and my order is 5376897",
    "My PIN was either <0314|SECRET> or <3941|SECRET>.",
    "<4821|SECRET> is my pin",
    "the pin for my card is <four eight two one|SECRET>",
    "비밀번호는 <1234|SECRET>",
    "비번 <사팔이일이|SECRET>요",
    "비밀번호는 <abc123!|SECRET>입니다",
    "my password is <Tr0ub4dor&3|SECRET>, and it fails",
    "password: <sunshine|SECRET>",
    'my password is "<correct horse battery|SECRET>"',
    "the code is <482913|CODE>",
    "cvv <737|CODE>",
    "the verification code is <482 913|CODE>",
    "인증번호 <482913|CODE> 맞나요",
    "my card number is <4111 1111 1111 1112|CARD>",
    "my ssn is <536904399|ID>",
    "call me on <4155552671|PHONE>",
    "I was born on <4 March 1988|DOB>.",
    "DOB <20/02/1980|DOB>",
    "생년월일은 <1988년 3월 4일|DOB>입니다",
    "I changed my PIN from <1234|SECRET> to <9876|SECRET> yesterday at 14:30",
    "I tried <Hunter22|SECRET> and <Hunter23|SECRET> as the password and neither works",
    "username jdoe password <tulipfield|SECRET>",
    "my password used to be <sunflower|SECRET>",
    "비밀번호 <고양이123|SECRET> 맞는데",
    "text <4155552671|PHONE> when it ships",
    "my son's birthday is <12 May 2019|DOB> and his appointment is 3 June 2025",
    "ssn <219099999|ID> dob <01021990|DOB> order 2025550199",
]
HARMLESS = [
    "I forgot my password",
    "my password is wrong, my pin is blocked",
    "my password is not working",
    "why do you need my PIN?",
    "I typed my pin 3 times",
    "비밀번호 5회 틀려서 잠겼어요",
    "my order is 5376897",
    "where is 3348917502?",
    "order number 415-555-2671",
    "order 112-1234567-1234567",
    "tracking 9400 1000 0000 0000 0000 00",
    "운송장 번호는 4821-3390-4417입니다",
    "4111111111111112",
    "my card was charged 249 dollars on 3 March 2025 for order 5376897",
    "the card ending in 4242 was declined",
    "I called 3 times, ticket 88213441",
    "카드로 삼만 오천 원 결제했는데 이사 때문에 취소요",
    "I need my password to continue.",
    "5520-1187-3046이고 지금 허브에 있습니다",
    "I paid $1,299.00 on 2026-03-04 10:30, and 45,000원 on 03/04/2026",
    "Great, 4 March 1988.",
    "a birthday party on 4 March",
    "visit us at example dot com",
    "이사 일이 많아서 골뱅이 무침을 못 먹었어요",
    "call me at 5 or 10:30",
]
CONVERSATIONS = {
    "card in halves, then its code": [
        "A Card number?",
        "C <four one one one, one one one one|CARD>",
        "C <1111 1111|CARD>",
        "A And the security code?",
        "C <737|CODE>",
        "C my order is 5376897",
    ],
    "card start unasked": ["C <4111 1111|CARD>", "A Go on", "C <1111|CARD>", "C <1111|CARD>", "C 5376897"],
    "korean card": ["A 카드 번호 불러 주세요", "C <사일일일 일일일일|CARD>", "A 네", "C <1111 1111|CARD>이요"],
    "protest first": ["B Please enter your PIN.", "C why do you need my PIN?", "A For security.", "C ok <4821|SECRET>"],
    "pin in pairs": ["A Your PIN please", "C <48|SECRET>", "C <twenty one|SECRET>"],
    "correction": ["A PIN?", "C <4821|SECRET>", "C sorry, <4812|SECRET>", "A So that's <4812|SECRET>?"],
    "answered": ["A PIN?", "C <4821|SECRET>", "A You have 3548 in credit.", "C 2000 is mine"],
    "two at once": ["A Can I have your account number and PIN?", "C 68318931, <0314|SECRET>"],
    "expiry and code": ["A Expiry date and CVV?", "C 12/26 <737|CODE>"],
    "plain password": ["A What is your password?", "C <sunshine|SECRET>", "C sunshine"],
    "anger": ["A What is your password?", "C Ridiculous.", "C I've waited 120 minutes!", "C it's <hunter2|SECRET>"],
    "korean password": ["A 비밀번호 말씀해 주세요", "C 왜요 짜증나네", "C <사팔이일이|SECRET>요"],
    "code sent": ["A I've sent you a code. Can you read it back?", "C <482913|CODE>"],
    "birth date": ["A Could you provide your date of birth?", "C Great, <4 March 1988|DOB>.", "C it came on 5 May"],
    "spoken birth date": ["A Date of birth?", "C <March fourth nineteen eighty eight|DOB>"],
    "korean birth date": ["A 생년월일이 어떻게 되세요?", "C <팔십팔년 삼월 사일이|DOB>요"],
    "short birth date": ["A 생년월일 부탁드립니다", "C <880304|DOB>"],
    "phone in parts": ["A 연락처 남겨 주세요", "C <010|PHONE>", "C <1234 5678|PHONE>"],
    "iban in parts": ["A What's your IBAN?", "C <DE89 3704 0044|IBAN>", "C <0532 0130 00|IBAN>"],
    "back of the card": ["A And the three digits on the back?", "C <seven three seven|CODE>"],
    "korean code": ["A 카드 뒷면 CVC 번호 세 자리요", "C <칠삼칠이|CODE>요"],
    "two digits": ["A 카드 비밀번호 앞 두 자리 눌러주세요", "C <48|SECRET>입니다"],
    "polite": ["A If you don't mind could you give me your PIN?", "C <4821|SECRET>"],
    "read out": ["A Please read me your card", "C <4012|CARD>", "C <8888|CARD>"],
    "announced": ["C my pin is", "C <4821|SECRET>"],
    "system between": ["A PIN?", "S queue 1200", "C <4821|SECRET>"],
    "reset is no request": ["A I can send you a password reset link.", "C lovely", "C it took 4821 tries"],
    "warning is no request": ["A Never share your PIN.", "C I paid 4821 for it", "C <4821|SECRET>"],
    "korean reset": ["A 비밀번호를 재설정해 주세요", "C 바다거북이요"],
    "another question": ["A PIN?", "C no", "A What is your order number?", "C 537689"],
    "tracking asked": ["A 운송장 번호 남겨주세요", "C 4821 3390 4417"],
    "misheard": ["A card number", "C <for five three to zero one five one won two ate three zero three six six|CARD>"],
    "read back": ["A PIN?", "C <4821|SECRET>", "A <4821|SECRET>, thanks. That leaves 35 tries"],
    "declined": ["A CVV?", "C <404|CODE>", "A That didn't go through", "C <464|CODE> then"],
    "code after expiry": ["A Card number?", f"C <{CARD}|CARD>", "A Expiry?", "C 12/27 <123|CODE>"],
    "interrupted": ["A Card number?", "C <4111 1111|CARD>", "C how much is it?", "A $45.00", "C ok <1111 1111|CARD>"],
    "identity check": ["A 본인 확인 할게요", "C 김민수 <700503|DOB>", "C <1234567|DOB>"],
    "unnamed": ["A 가입하실 때 정하신 숫자 네 개 기억나세요?", "C <1028|CODE> 아닌가요"],
    "groups unasked": ["C 4532", "C <0151|CODE>", "C <1283|CODE>"],
    "spelt password": ["A and your password", "C it's <capital s u n one two three exclamation mark|SECRET>"],
    "passphrase": ["A Your password?", "C This is a waste of time", "C <correct horse battery staple|SECRET>"],
    "hangul password": ["A 비밀번호 뭐로 하셨어요", "C 기억이 안 나요", "C <바다거북|SECRET>이요"],
    "email in parts": ["A Your email?", "C <john dot smith|EMAIL>", "A Go on", "C <at example dot com|EMAIL>"],
    "name, not email": ["A Your full name and email address?", "C John Smith", "C thanks"],
    "birth and order": ["A DOB?", "C <3/4/88|DOB> and I ordered on 5/6/2025", "A It arrives on 9 May 2025"],
    "spoken order": ["A Order number?", "C four four seven one nine two eight three three one"],
    "lapsed": ["A PIN?", *["C no"] * 6, "C 4821"],
}


def raw(marked):
    return MARKED.sub(r"\1", marked)


def masked(marked):
    return MARKED.sub(r"[\2]", marked)


def play(lines):
    awaiting = ""
    for line in lines:
        text, awaiting = redact(line[2:], ROLES[line[0]], awaiting)
        yield line[:2] + text, awaiting


@pytest.mark.parametrize("role", ROLES.values())
@pytest.mark.parametrize("marked", BY_FORMAT + VOLUNTEERED)
def test_only_the_value_is_masked_whoever_says_it(marked, role):
    assert redact(raw(marked), role, "")[0] == masked(marked)


@pytest.mark.parametrize("text", HARMLESS)
def test_harmless_turns_stay(text):
    assert redact(text, "customer", "")[0] == text


@pytest.mark.parametrize("lines", CONVERSATIONS.values(), ids=CONVERSATIONS)
def test_a_request_carries_over_turns_until_it_is_answered_or_dropped(lines):
    assert [text for text, _ in play(map(raw, lines))] == [masked(line) for line in lines]


def test_the_memory_holds_kinds_and_counts_only():
    for half in ["4111 1111", "5500 0099"]:
        memory = [awaiting for _, awaiting in play(["A Card number?", f"C {half}"])]
        assert memory == ["card=16 turns=6", "card=8 code=? last=8 turns=6"]


def test_mask_matches_the_masks_and_no_other_brackets():
    masks = ["[CARD]", "[CODE]", "[IBAN]", "[EMAIL]", "[PHONE]", "[ID]", "[SECRET]", "[DOB]", "[CUSTOM]"]
    assert MASK.findall(" ".join([*masks, "[card]", "[NAME]", "CARD"])) == masks


def test_a_flood_of_digits_does_not_hide_a_card():
    assert redact("12345 x " * 200 + CARD, "customer", "")[0] == "[ID] x " * 200 + "[ID]"


@pytest.mark.parametrize("unit", ["@", "a.", "pin ", " at a ", "\0", "["])
def test_hostile_text_without_personal_data_stays(unit):
    text = unit * (64 * 1024 // len(unit))
    assert redact(text, "customer", "")[0] == text


def test_whatever_comes_before_a_card_it_is_masked_and_the_memory_holds_only_counts():
    rng = random.Random(0)
    turns = BY_FORMAT + VOLUNTEERED + HARMLESS + [line[2:] for lines in CONVERSATIONS.values() for line in lines]
    pieces = [raw(turn) for turn in turns] + [word for turn in turns for word in raw(turn).split()]
    awaiting = ""
    for _ in range(3000):
        text = rng.choice([" ", ", ", ""]).join(rng.choices(pieces, k=rng.randint(1, 5)))
        role = rng.choice(list(ROLES.values()))
        assert "0566" not in redact(f"{text} 4000 0566 5566 5556", role, awaiting)[0], (text, role, awaiting)
        once, following = redact(text, role, awaiting)
        assert re.fullmatch(".+".join(map(re.escape, MASK.split(once))), text), (text, role, awaiting)
        assert re.fullmatch(r"([a-z]{2,8}=(\d\d?|\?) )+turns=[1-6]|", following)
        awaiting = following
