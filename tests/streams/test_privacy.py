"""Personal data goes in through Apache Kafka, and is then looked for in all that the worker wrote."""

import json

from tests.rig.database import every_row, places_with

DIALOGUE = [
    ("agent", "Card number?", "Card number?"),
    ("customer", "four one one one, one one one one", "[CARD]"),
    ("customer", "1111 1111", "[CARD]"),
    ("agent", "And the security code?", "And the security code?"),
    ("customer", "737", "[CODE]"),
    ("customer", "my order is 5376897", "my order is 5376897"),
]
CARD, EMAIL, PHONE, MEMBER = "5555 5555 5555 4444", "blue.fox@example.com", "+1 415 555 2671", "MB-204817"


def everything_written(pipeline):
    """The rows of every table and view as JSON, and the workers' logs."""
    return every_row(pipeline.query) + [("log", worker.log()) for worker in pipeline.workers]


def test_a_card_in_halves_and_its_code_are_masked_everywhere(pipeline):
    pipeline.start_worker(partitions=1)
    pipeline.produce((b"c", {"conversation_id": "c", "role": role, "text": text}) for role, text, _ in DIALOGUE)
    pipeline.drain()

    assert [row["text"] for row in pipeline.stored()] == [stored for *_, stored in DIALOGUE]
    written = everything_written(pipeline)
    # 737 is quoted, or it would turn up by chance in a time or an id.
    assert places_with(written, "four one", "one one", "1111 1111", '"737"', "'737'", " 737 ") == []
    assert {"turn_rows", "history_rows"} <= {place for place, _ in places_with(written, "5376897")}


def test_rejected_records_attributes_and_other_fields_leave_no_personal_data(pipeline):
    pipeline.start_worker(partitions=1, mask=json.dumps([r"MB-\d{6}"]))
    turn = {"conversation_id": "c", "role": "customer", "text": f"{CARD}, {EMAIL}, {MEMBER}"}
    rejected = [
        (CARD.encode(), f'{{"text": "{CARD}", {EMAIL}'.encode()),
        (None, turn),
        (b"c", turn | {"role": EMAIL}),
        (b"c", turn | {"time": PHONE}),
        (b"c", turn | {"text": {EMAIL: CARD}}),
        (b"c", turn | {"text": CARD * 4000}),
        (b"c", {EMAIL: CARD}),
    ]
    fields = {"message_id": f"sms:{PHONE}", "agent_id": PHONE, "queue": CARD, "channel": EMAIL, "language": PHONE}
    attributes = {"note": CARD, EMAIL: "sender", "member": MEMBER, "login": {"password": "tulip77"}, "plan": "gold"}
    pipeline.produce([*rejected, (b"c", turn | fields | {"attributes": attributes, "unknown": CARD})])
    pipeline.drain()

    assert len(pipeline.query("SELECT * FROM rejections")) == len(rejected)
    [row] = pipeline.query("SELECT text, attributes['plan'] AS plan FROM turns")
    assert row == {"text": "[CARD], [EMAIL], [CUSTOM]", "plan": "gold"}
    written = everything_written(pipeline)
    assert {"skipped_rows", "rejections"} <= {place for place, _ in places_with(written, "unknown_role")}
    assert places_with(written, "5555 ", "blue.fox", "555 2671", MEMBER, "tulip77") == []
