"""A real Apache Kafka broker on loopback, from its Maven Central jars."""

import shutil
import socket
import subprocess
import time
import uuid
from base64 import urlsafe_b64encode
from contextlib import closing, contextmanager
from hashlib import sha256
from pathlib import Path

from kafka import KafkaAdminClient, KafkaConsumer, TopicPartition, errors

POM = Path(__file__).with_name("pom.xml")
JARS = Path(__file__).parents[2] / "build" / f"kafka-{sha256(POM.read_bytes()).hexdigest()[:8]}"

PROPERTIES = """
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:{controller}
listeners=PLAINTEXT://127.0.0.1:{port},CONTROLLER://127.0.0.1:{controller}
controller.listener.names=CONTROLLER
log.dirs={folder}/log
auto.create.topics.enable=false
group.initial.rebalance.delay.ms=0
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
transaction.state.log.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
"""


def missing_tools():
    return [tool for tool in ("java", *([] if JARS.exists() else ["mvn"])) if not shutil.which(tool)]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_until(condition, what, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return result


def fetch_jars():
    if not JARS.exists():
        partial = JARS.with_suffix(".partial")
        goal = ["dependency:copy-dependencies", f"-DoutputDirectory={partial}"]
        subprocess.run(["mvn", "--quiet", "--batch-mode", "--file", POM, *goal], check=True)
        partial.rename(JARS)


@contextmanager
def apache_kafka(folder):
    """Yields the broker's host:port."""
    fetch_jars()
    port = free_port()
    properties = folder / "server.properties"
    properties.write_text(PROPERTIES.format(port=port, controller=free_port(), folder=folder))
    java = ["java", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-cp", f"{JARS}/*"]
    cluster = urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
    with (folder / "kafka.log").open("w") as log:
        storage = [*java, "kafka.tools.StorageTool", "format", f"--cluster-id={cluster}", "--config", properties]
        subprocess.run(storage, stdout=log, stderr=log, check=True)
        broker = subprocess.Popen([*java, "kafka.Kafka", properties], stdout=log, stderr=log)
    try:
        wait_until(lambda: _listening(port), f"Kafka to listen; see {folder}/kafka.log")
        with closing(KafkaAdminClient(bootstrap_servers=f"127.0.0.1:{port}")) as admin:
            wait_until(lambda: _coordinating(admin), "Kafka to coordinate groups")
        yield f"127.0.0.1:{port}"
    finally:
        broker.kill()
        broker.wait()


@contextmanager
def lag_of(broker, topic, group):
    """Yields a function that gives how many offsets the group has yet to commit."""
    with (
        closing(KafkaAdminClient(bootstrap_servers=broker)) as admin,
        closing(KafkaConsumer(bootstrap_servers=broker)) as consumer,
    ):
        partitions = [TopicPartition(topic, number) for number in consumer.partitions_for_topic(topic)]

        def lag():
            committed = admin.list_group_offsets(group)[group]
            ends = consumer.end_offsets(partitions)
            return sum(end - (committed[tp].offset if tp in committed else 0) for tp, end in ends.items())

        yield lag


def _coordinating(admin):
    try:
        return admin.list_group_offsets("any")
    except errors.BrokerResponseError:
        return False


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
