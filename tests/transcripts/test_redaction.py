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
    f"20/02/1980 <{CARD}|CARD>",
    f"charge the order <{CARD}|CARD>",
    "it is <four triple one, double one double one, one one one one, eleven eleven|CARD> thanks",
    "<사일일일 일일일일 일일일일 일일일일|CARD>이요",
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
    "<공일공 일이삼사 오육칠팔|PHONE>이에요",
    "<공일공에 일이삼사에 오육칠팔|PHONE>입니다",
    "<four one five, five five five, two six seven one|PHONE>",
    "<536-90-4399|ID>",
    "<900101-1234567|ID>이고요",
]
VOLUNTEERED = [
    "my pin is <4821|SECRET> and my order is 5376897",
    "My PIN was either <0314|SECRET> or <3941|SECRET>.",
    "<4821|SECRET> is my pin",
    "the pin for my card is <four eight two one|SECRET>",
    "비밀번호는 <1234|SECRET>",
    "비번 <사팔이일|SECRET>이요",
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
    "4111 1111 1111 1112",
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
    "korean password": ["A 비밀번호 말씀해 주세요", "C 왜요 짜증나네", "C <사팔이일|SECRET>이요"],
    "code sent": ["A I've sent you a code. Can you read it back?", "C <482913|CODE>"],
    "birth date": ["A Could you provide your date of birth?", "C Great, <4 March 1988|DOB>.", "C it came on 5 May"],
    "spoken birth date": ["A Date of birth?", "C <March fourth nineteen eighty eight|DOB>"],
    "korean birth date": ["A 생년월일이 어떻게 되세요?", "C <팔십팔년 삼월 사일|DOB>이요"],
    "short birth date": ["A 생년월일 부탁드립니다", "C <880304|DOB>"],
    "phone in parts": ["A 연락처 남겨 주세요", "C <010|PHONE>", "C <1234 5678|PHONE>"],
    "iban in parts": ["A What's your IBAN?", "C <DE89 3704 0044|IBAN>", "C <0532 0130 00|IBAN>"],
    "back of the card": ["A And the three digits on the back?", "C <seven three seven|CODE>"],
    "korean code": ["A 카드 뒷면 CVC 번호 세 자리요", "C <칠삼칠|CODE>이요"],
    "two digits": ["A 카드 비밀번호 앞 두 자리 눌러주세요", "C <48|SECRET>입니다"],
    "polite": ["A If you don't mind could you give me your PIN?", "C <4821|SECRET>"],
    "read out": ["A Please read me your card", "C <4012|CARD>", "C <8888|CARD>"],
    "announced": ["C my pin is", "C <4821|SECRET>"],
    "system between": ["A PIN?", "S queue 1200", "C <4821|SECRET>"],
    "reset is no request": ["A I can send you a password reset link.", "C lovely", "C 4821"],
    "warning is no request": ["A Never share your PIN.", "C 4821"],
    "korean reset": ["A 비밀번호를 재설정해 주세요", "C 4821"],
    "another question": ["A PIN?", "C no", "A What is your order number?", "C 537689"],
    "tracking asked": ["A 운송장 번호 남겨주세요", "C 4821 3390 4417"],
    "lapsed": ["A PIN?", "C no", "C no", "C no", "C 4821"],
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
def test_harmless_turns_stay_and_leave_nothing_awaited(text):
    assert redact(text, "customer", "") == (text, "")


@pytest.mark.parametrize("lines", CONVERSATIONS.values(), ids=CONVERSATIONS)
def test_a_request_carries_over_turns_until_it_is_answered_or_dropped(lines):
    assert [text for text, _ in play(map(raw, lines))] == [masked(line) for line in lines]


def test_the_memory_holds_kinds_and_counts_only():
    for half in ["4111 1111", "5500 0099"]:
        memory = [awaiting for _, awaiting in play(["A Card number?", f"C {half}"])]
        assert memory == ["card=16 turns=3", "card=8 turns=3"]


def test_mask_matches_the_masks_and_no_other_brackets():
    masks = ["[CARD]", "[CODE]", "[IBAN]", "[EMAIL]", "[PHONE]", "[ID]", "[SECRET]", "[DOB]"]
    assert MASK.findall(" ".join([*masks, "[card]", "[NAME]", "CARD"])) == masks


def test_a_flood_of_digits_does_not_hide_a_card():
    assert redact("12345 x " * 200 + CARD, "customer", "")[0] == "[ID] x " * 200 + "[ID]"


@pytest.mark.parametrize("unit", ["@", "a.", "pin ", " at a dot", "\0", "["])
def test_hostile_text_without_personal_data_stays(unit):
    text = unit * (64 * 1024 // len(unit))
    assert redact(text, "customer", "")[0] == text


def test_redacting_again_changes_nothing():
    rng = random.Random(0)
    turns = BY_FORMAT + VOLUNTEERED + HARMLESS + [line[2:] for lines in CONVERSATIONS.values() for line in lines]
    pieces = [raw(turn) for turn in turns] + [word for turn in turns for word in raw(turn).split()]
    awaiting = ""
    for _ in range(3000):
        text = rng.choice([" ", ", ", ""]).join(rng.choices(pieces, k=rng.randint(1, 5)))
        role = rng.choice(list(ROLES.values()))
        once, following = redact(text, role, awaiting)
        assert redact(once, role, awaiting)[0] == once, (text, role, awaiting)
        if "ref" not in awaiting:  # Only the memory tells a requested tracking number from the start of a card.
            assert redact(once, role, "")[0] == once, (text, role, awaiting)
        assert re.fullmatch(r"((card|code|dob|iban|id|otp|password|phone|pin|ref)=\d\d? )+turns=[123]|", following)
        awaiting = following
