"""A topic, a database and worker processes between them."""

import json
import os
import re
import signal
import uuid
from contextlib import closing
from pathlib import Path

import urllib3
from kafka import KafkaProducer
from prometheus_client.parser import text_string_to_metric_families

from tests.rig.broker import lag_of, wait_until
from tests.rig.command import TONEWIRE, environment, json_lines, start, tonewire

COMPARED = "conversation_id, role, text, sentiment, p_negative, score, intent, intent_confidence, faq, topic, bundle"


class Pipeline:
    def __init__(self, broker, folder, **settings):
        self.name = f"t{uuid.uuid4().hex[:12]}"
        self.broker, self.folder, self.workers = broker, folder, []
        names = {"topic": self.name, "group": self.name, "database": self.name}
        own = {"broker": broker, "data_dir": folder / "data", "session_timeout_s": 6, "dashboard_port": 0}
        own["metrics_port"] = 0
        self.settings = own | names | settings

    def send(self, *files):
        result = tonewire("send", *files, **self.settings)
        assert result.returncode == 0, result.stderr

    def produce(self, records):
        """Raw (key, value) pairs; a value that is not bytes or None is sent as JSON."""
        with closing(KafkaProducer(bootstrap_servers=self.broker)) as producer:
            for key, value in records:
                raw = value if value is None or isinstance(value, bytes) else json.dumps(value).encode()
                producer.send(self.name, raw, key=key).get(30)

    def start_worker(self, fault=None, wait=True, cold=False, **settings):
        """Returns once it has its partitions. `fault` names some of faulty_worker.py, and its `order` adds one.

        One with ClickHouse inside it always starts cold.
        """
        log = self.folder / f"{self.name}-{len(self.workers)}.log"
        orders = log.with_suffix(".faults")
        orders.write_text(fault or "")
        program = [Path(__file__).with_name("faulty_worker.py"), orders] if fault else [TONEWIRE]
        settings = self.settings | settings
        cold = cold or "clickhouse_url" not in settings
        with Path(os.devnull).open() as nothing, log.open("w") as output:
            files = {"stdin": nothing, "stdout": output, "stderr": output}
            worker = start([*program, "worker"], environment(**settings), cold, **files)
        worker.log = log.read_text
        worker.order = lambda fault: orders.write_text(f"{orders.read_text()} {fault}")
        self.workers.append(worker)
        if wait:
            wait_until(lambda: "reading partitions" in worker.log() or worker.poll() is not None, "the worker to start")
            assert "reading partitions" in worker.log(), worker.log()
        return worker

    def lag(self):
        return lag_of(self.broker, self.settings["topic"], self.settings["group"])

    def drain(self, leaving=0, seconds=90):
        with self.lag() as lag:
            wait_until(lambda: lag() <= leaving, "the workers to commit every record", seconds)

    def query(self, sql):
        return json_lines(tonewire("query", sql, **self.settings))

    def stored(self):
        return self.query(f"SELECT {COMPARED} FROM turns ORDER BY conversation_id, position")

    def close(self):
        for worker in self.workers:
            worker.send_signal(signal.SIGKILL)
            worker.wait()


def probe(worker, path):
    """The status and the text of `healthz`, `readyz` or `metrics`."""
    answer = urllib3.request("GET", re.search(r"health and metrics at (\S+)", worker.log())[1] + f"/{path}", timeout=60)
    return answer.status, answer.data.decode()


def metrics(worker):
    """By name, with any label's value after a colon."""
    families = text_string_to_metric_families(probe(worker, "metrics")[1])
    return {":".join([each.name, *each.labels.values()]): each.value for family in families for each in family.samples}


def labelled(*files):
    """What `tonewire label` prints, in the shape of `Pipeline.stored`."""
    rows = sorted(json_lines(tonewire("label", *files)), key=lambda row: row["conversation_id"].encode())
    return [{name: row[name] for name in COMPARED.split(", ")} for row in rows]
