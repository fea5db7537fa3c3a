import json
import time
from contextlib import ExitStack, closing

from kafka import KafkaConsumer

from tests.rig.broker import wait_until
from tests.rig.command import write_lines
from tests.rig.receiver import webhook
from tests.rig.service import Service
from tests.rig.web import export


def test_two_evaluators_announce_one_incident_once_across_a_kill(embedded_pipeline, tmp_path):
    pipeline, now = embedded_pipeline, time.time()
    calm = [(now - 3600 + 10 * n, "Could you send me my invoice, please?") for n in range(330)]
    angry = [(now - 120 + 2 * n, "You charged me twice. This is outrageous, I am furious!") for n in range(50)]
    rows = [{"conversation_id": f"c{at}", "role": "customer", "time": at, "text": text} for at, text in calm + angry]
    worker = pipeline.start_worker()
    dashboard = wait_until(lambda: worker.log().partition("dashboard at ")[2].split(), "the dashboard")[0]

    with ExitStack() as stack:
        hook = stack.enter_context(webhook())
        hook.down = True
        own = {"alert_topic": f"{pipeline.name}.alerts", "check_seconds": 1, "notify": f"json://{hook.address}/s3cret"}
        first = stack.enter_context(closing(Service(tmp_path / "1.log", "alerts", **pipeline.settings | own)))
        first.wait_for("is elected")
        second = stack.enter_context(closing(Service(tmp_path / "2.log", "alerts", **pipeline.settings | own)))
        second.wait_for("this evaluator is")  # A notice that is under way at a handover may come twice.
        pipeline.send(write_lines(tmp_path / "turns.jsonl", rows))
        told = wait_until(lambda: [each for each in (first, second) if "told Kafka" in each.log()], "a notice")
        wait_until(lambda: hook.refused, "a first attempt")
        told[0].close()
        hook.down = False
        wait_until(lambda: hook.taken, "the other evaluator to deliver")
        survivor = second if told[0] is first else first
        survivor.wait_for("told JSON")
        assert survivor.stop() == 0

    consumer = KafkaConsumer(
        own["alert_topic"], bootstrap_servers=pipeline.broker, auto_offset_reset="earliest", consumer_timeout_ms=60_000
    )
    with closing(consumer):
        notice = json.loads(next(consumer).value)
        assert list(consumer.end_offsets(list(consumer.assignment())).values()) == [1]
    assert [message["incident"]["id"] for message in hook.taken] == [notice["id"]]
    assert [row["number"] for row in export(f"{dashboard}/incidents")] == ["1"]
    assert "elected" in survivor.log()
    assert "s3cret" not in first.log() + second.log()
