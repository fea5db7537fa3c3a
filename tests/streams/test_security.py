"""TLS, logins and access rules, on Apache Kafka."""

import gc
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import psutil
import pytest
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, errors
from kafka.admin import ACL, ACLOperation, ACLPermissionType, ResourcePattern, ResourceType

from tests.rig.broker import free_port, wait_until
from tests.rig.command import tonewire, write_lines
from tests.rig.pipeline import Pipeline, metrics, probe
from tests.rig.secure import PASSWORD, secure_kafka, tls_front
from tests.rig.service import Service
from tonewire.streams.checkup import check_kafka
from tonewire.streams.settings import KafkaSettings
from tonewire.streams.topics import BrokerUnavailable, current_source
from tonewire.transcripts.errors import TonewireError

SECRET = "s3cret-Pa55"


@pytest.fixture(scope="module")
def kafka(java, certificates):
    with secure_kafka(certificates, SECRET) as listeners:
        yield listeners


@pytest.fixture
def ways(kafka, certificates):
    """The settings for each way in."""
    trusting = {"kafka_ca": str(certificates / "ca.pem")}
    client = {"kafka_cert": str(certificates / "client.pem"), "kafka_key": str(certificates / "client.key")}
    user = {"kafka_user": "tonewire", "kafka_password": SECRET}
    return {
        "TLS": {"broker": kafka.tls, **trusting},
        "certificate": {"broker": kafka.mutual, **trusting, **client},
        "SCRAM-SHA-512": {"broker": kafka.login, **trusting, **user},
        "SCRAM-SHA-256": {"broker": kafka.login, **trusting, **user, "kafka_mechanism": "SCRAM-SHA-256"},
        "PLAIN": {"broker": kafka.login, **trusting, **user, "kafka_mechanism": "PLAIN"},
        "login without TLS": {"broker": kafka.open_login, **user, "kafka_tls": False},
    }


def grant(kafka, topics, groups, rights=("CREATE", "READ", "WRITE")):
    """The rights that docs/security.md lists, and no more."""
    rules = [(ResourceType.GROUP, group, "READ") for group in groups]
    rules += [(ResourceType.TOPIC, topic, right) for topic in topics for right in rights]
    acls = [
        ACL("User:tonewire", "*", ACLOperation[right], ACLPermissionType.ALLOW, ResourcePattern(kind, name))
        for kind, name, right in rules
    ]
    with closing(KafkaAdminClient(bootstrap_servers=kafka.plain)) as admin:
        assert not admin.create_acls(acls)["failed"]


def said(number, text, time):
    return {"conversation_id": f"c{number}", "role": "customer", "text": text, "time": time}


@pytest.mark.parametrize("way", ["certificate", "SCRAM-SHA-256", "PLAIN", "login without TLS"])
def test_turns_go_from_send_to_the_worker_by_each_way_in(way, ways, kafka, clickhouse_url, tmp_path):
    with closing(Pipeline(kafka.plain, tmp_path, clickhouse_url=clickhouse_url, id_key="k" * 32)) as pipeline:
        pipeline.settings |= ways[way] | {"partitions": 1}
        grant(kafka, [pipeline.name], [pipeline.name])
        pipeline.send(write_lines(tmp_path / "turns.jsonl", [said(1, "Where is my parcel?", 1767225600)]))
        worker = pipeline.start_worker()
        pipeline.drain()
        assert pipeline.query("SELECT text FROM turns") == [{"text": "Where is my parcel?"}]
        assert SECRET not in worker.log()


def test_an_assistant_logs_in_and_says_so_while_it_may_not_send_its_drafts(
    ways, kafka, reader, knowledge, clickhouse_url, tmp_path
):
    pipeline = Pipeline(kafka.plain, tmp_path, clickhouse_url=clickhouse_url, id_key="k" * 32, partitions=1)
    name, drafts = pipeline.name, f"{pipeline.name}.drafts"
    pipeline.settings |= ways["SCRAM-SHA-512"] | {"knowledge": knowledge, "reader": reader, "draft_topic": drafts}
    grant(kafka, [name], [f"{name}.assist"])
    grant(kafka, [drafts], [], ["CREATE", "READ"])
    with closing(Service(tmp_path / "log", "assist", draft_max_age_s=0, **pipeline.settings)) as assistant:
        assistant.wait_for("reading partitions")
        pipeline.produce([(b"c1", said(1, "hello there", 1767225600))])
        assistant.wait_for("a draft did not reach the desktops: .* denied access")
        assert probe(assistant, "readyz") == (503, "waiting for the topic of drafts\n")
        grant(kafka, [drafts], [], ["WRITE"])
        pipeline.produce([(b"c2", said(2, "thanks a lot", 1767225600))])
        wait_until(lambda: metrics(assistant)["tonewire_assist_drafts_total:small_talk"] == 2, "the second draft")
        assert (probe(assistant, "readyz")[0], metrics(assistant)["tonewire_assist_unsent_total"]) == (200, 1)
        assert assistant.stop() == 0
    assert SECRET not in assistant.log()


def test_an_incident_is_announced_with_every_link_secured_and_nothing_private_in_the_logs(
    ways, kafka, certificates, clickhouse_url, tmp_path
):
    now = time.time()
    calm = [said(n, "Could you send me my invoice, please?", now - 3600 + 10 * n) for n in range(330)]
    angry = [said(-n, "You charged me twice. This is outrageous, I am furious!", now - n) for n in range(1, 60)]
    secrets = {"kafka_password": SECRET, "clickhouse_password": PASSWORD, "id_key": "s3cret" * 6}
    for name, value in secrets.items():
        (tmp_path / name).write_text(f"{value}\n", encoding="utf-8")

    with tls_front(clickhouse_url, certificates) as front, closing(Pipeline(kafka.plain, tmp_path)) as pipeline:
        topic = f"{pipeline.name}.alerts"
        pipeline.settings |= ways["SCRAM-SHA-512"] | {f"{name}_file": tmp_path / name for name in secrets}
        pipeline.settings |= {"clickhouse_url": f"https://tonewire@{front.address}", "log_format": "json"}
        pipeline.settings |= {"clickhouse_ca": certificates / "ca.pem", "alert_topic": topic, "check_seconds": 1}
        del pipeline.settings["kafka_password"]
        grant(kafka, [pipeline.name, topic], [pipeline.name, f"{pipeline.name}.evaluators"])

        worker = pipeline.start_worker()
        pipeline.send(write_lines(tmp_path / "turns.jsonl", calm + angry))
        pipeline.produce([(b"c", b"I am furious, and this is not JSON")])
        pipeline.drain()
        with closing(Service(tmp_path / "alerts.log", "alerts", **pipeline.settings)) as alerts:
            alerts.wait_for("is elected")
            alerts.wait_for("told Kafka")
            assert alerts.stop() == 0
        doctor = tonewire("doctor", **pipeline.settings)
        assert doctor.returncode == 0, doctor.stdout + doctor.stderr
        worker.terminate()
        assert worker.wait(60) == 0

    with closing(KafkaConsumer(topic, bootstrap_servers=kafka.plain, auto_offset_reset="earliest")) as consumer:
        assert json.loads(next(consumer).value)["event"] == "opened"
    assert "reading partitions [0, 1, 2," in worker.log()
    logs = worker.log() + alerts.log()
    assert {tuple(json.loads(line)) for line in logs.splitlines()} == {("time", "level", "logger", "message")}
    assert not [word for word in ("s3cret", "furious", "invoice") if word in logs + doctor.stdout + doctor.stderr]


def test_each_mistake_is_named_within_seconds(ways, kafka, certificates):
    login, stranger = ways["SCRAM-SHA-512"], str(certificates / "stranger.both")
    mistakes = [
        (login | {"kafka_password": "wrong-s3cret"}, "refused the login"),
        (ways["PLAIN"] | {"kafka_password": "wrong-s3cret"}, "refused the login"),
        (login | {"kafka_password": "wrong", "broker": f"127.0.0.1:{free_port()},{kafka.login}"}, "refused the login"),
        (ways["PLAIN"] | {"kafka_user": "guest"}, "denied access"),
        (ways["login without TLS"] | {"kafka_mechanism": "PLAIN"}, "takes no login by PLAIN"),
        (login | {"broker": kafka.tls}, "takes no login"),
        (login | {"kafka_ca": None}, "not trusted.*--kafka-ca"),
        (login | {"broker": kafka.login.replace("127.0.0.1", "localhost")}, "certificate for another name"),
        (login | {"broker": kafka.open_login}, "did not answer in TLS"),
        ({"broker": kafka.tls}, "expects TLS"),
        (ways["TLS"] | {"broker": kafka.login}, "needs no --kafka-user"),
        (ways["TLS"] | {"broker": kafka.mutual}, "--kafka-cert"),
        (ways["TLS"] | {"broker": kafka.mutual, "kafka_cert": stranger}, "--kafka-cert"),
    ]

    def attempt(settings, expected):
        with pytest.raises(BrokerUnavailable, match=expected) as raised:
            current_source(KafkaSettings(**settings))
        assert "s3cret" not in str(raised.value)

    with ThreadPoolExecutor(len(mistakes)) as pool:
        list(pool.map(attempt, *zip(*mistakes, strict=True), timeout=28))  # The client's own timeout is 30 s.


def test_a_wrong_password_ends_the_worker_with_one_line(ways, tmp_path):
    result = tonewire("worker", **ways["SCRAM-SHA-512"] | {"kafka_password": "wrong-s3cret"}, data_dir=tmp_path)
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    assert "refused the login" in line and "s3cret" not in line


def test_alerts_names_a_wrong_password_and_keeps_watching(ways, store, store_settings, tmp_path):
    storing = {"clickhouse_url": store_settings.clickhouse_url, "database": store_settings.database}
    settings = ways["PLAIN"] | {"kafka_password": "wrong-s3cret"} | storing
    with closing(Service(tmp_path / "alerts.log", "alerts", **settings)) as alerts:
        alerts.wait_for("refused the login.*the checks go on")
        assert alerts.stop() == 0


def test_doctor_finds_a_wrongly_advertised_address_and_missing_rights(ways, kafka):
    def faults(**settings):
        findings = check_kafka(KafkaSettings(topic="barred", **settings), "nobody", "barred.alerts")
        return {finding.subject: finding.text for finding in findings if finding.status == "fault"}

    assert "advertised.listeners" in faults(broker=kafka.astray)["listeners"]
    assert list(faults(**ways["PLAIN"])) == ["topic", "alert topic"]
    grant(kafka, ["barred", "barred.alerts"], [])
    assert tonewire("send", topic="barred", **ways["PLAIN"]).returncode == 0
    assert list(faults(**ways["PLAIN"])) == ["group"]


@pytest.mark.parametrize("client", [KafkaAdminClient, KafkaConsumer, KafkaProducer])
def test_failed_connections_use_up_no_threads_or_files(client, caplog):
    caplog.set_level("CRITICAL", "kafka")  # As in a service. Captured records would hold on to the sockets.
    options = KafkaSettings(broker=f"127.0.0.1:{free_port()}").client_options() | {"bootstrap_timeout_ms": 10}
    threads, files = threading.active_count(), psutil.Process().num_fds()
    for _ in range(20):
        with pytest.raises(errors.KafkaError):
            client(**options)
    gc.collect()
    assert threading.active_count() < threads + 10 and psutil.Process().num_fds() < files + 10


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({"broker": "me:s3cret@kafka:9092"}, "host:port alone"),
        ({"broker": "SASL_SSL://kafka:9093"}, "host:port alone"),
        ({"kafka_password": "s3cret"}, "go together"),
        ({"kafka_ca": __file__, "kafka_tls": False}, "needs TLS"),
        ({"kafka_ca": __file__}, "--kafka-ca: it is not a PEM file"),
        ({"kafka_cert": "-----BEGIN s3cret"}, "cannot read the file"),
        ({"kafka_key": __file__}, "needs --kafka-cert"),
    ],
)
def test_settings_that_cannot_work_are_refused_without_being_quoted(settings, expected):
    with pytest.raises(TonewireError, match=expected) as raised:
        KafkaSettings(**settings)
    assert "s3cret" not in str(raised.value)
