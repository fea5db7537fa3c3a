import random
import uuid

import pytest

from tonewire.transcripts.addressing import conversation_key, stored_id

PERSONAL = """+14155552671; whatsapp:+821012345678; 14155552671; 821012345678@c.us; 447911123456; 4155552671
sms-4155552671-20260304; 010-1234-5678; (415) 555-2671; 415.555.2671; +44 20 7946 0958; 06 12 34 56 78; 07911 123456
tel:%2B14155552671; 004915112345678; kim@example.co.kr; 123-45-6789; 880304-1234567; 4111111111111111
01012345678; 4111 1111 1111 1111; DE89370400440532013000"""
HARMLESS = """c-1; 5376897; chat-000123; 2026-03-04-00012; case-20260304001; 1772445600; 1772445600123; 상담-17
CH0f3a415555267100aa00bb00cc00dd00; 2026-03-04T09:30:00+09:00; 01ARZ3NDEKTSV4RRFFQ69G5FAV"""


def listed(text):
    return text.replace("\n", "; ").split("; ")


@pytest.mark.parametrize("given", listed(PERSONAL))
def test_an_id_laid_out_as_personal_data_gets_a_keyed_pseudonym_with_the_same_tombstone(given):
    name = stored_id(given, b"key")
    assert name.startswith("anon-")
    assert name == stored_id(name, b"key") != stored_id(given, b"other")
    assert conversation_key(name, b"key") == conversation_key(given, b"key") != conversation_key(given, b"other")


def test_other_ids_stay_as_they_are():
    seeded = random.Random(0)
    names = listed(HARMLESS) + [str(uuid.UUID(int=seeded.getrandbits(128))) for _ in range(5000)]
    assert [name for name in names if stored_id(name, b"key") != name] == []


def test_the_pseudonym_never_changes_since_stored_conversations_go_by_it():
    assert stored_id("+14155552671", b"key") == "anon-2241a54f9c0f60e0762e572a257e4d97"
