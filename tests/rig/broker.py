"""A real Apache Kafka broker on loopback, from its Maven Central jars."""

import os
import shutil
import socket
import subprocess
import time
import uuid
from base64 import urlsafe_b64encode
from contextlib import closing, contextmanager, suppress
from hashlib import sha256
from itertools import count
from pathlib import Path

from filelock import FileLock
from kafka import KafkaAdminClient, KafkaConsumer, TopicPartition, errors

POM = Path(__file__).with_name("pom.xml")
JARS = Path(__file__).parents[2] / "build" / f"kafka-{sha256(POM.read_bytes()).hexdigest()[:8]}"
_THRIFT = "+UseSerialGC TieredStopAtLevel=1 -UsePerfData +UnlockDiagnosticVMOptions -BytecodeVerificationRemote"
JAVA = ["java", "-Xms256m", "-Xmx512m", *(f"-XX:{flag}" for flag in _THRIFT.split()), "-cp", f"{JARS}/*"]
_PORTS = count(10_000 + os.getpid() % 200 * 100)

PROPERTIES = """
process.roles=broker,controller
node.id=1
controller.quorum.voters=1@127.0.0.1:{controller}
listeners={listeners},CONTROLLER://127.0.0.1:{controller}
controller.listener.names=CONTROLLER
log.dirs={folder}/log
auto.create.topics.enable=false
group.initial.rebalance.delay.ms=0
broker.heartbeat.interval.ms=500
broker.session.timeout.ms=6000
metadata.max.idle.interval.ms=0
log.cleaner.dedupe.buffer.size=2097152
# Records with a fixed date would be deleted at the first check, half a minute after the start.
log.retention.hours=876000
offsets.topic.num.partitions=1
offsets.topic.replication.factor=1
transaction.state.log.num.partitions=1
transaction.state.log.replication.factor=1
transaction.state.log.min.isr=1
"""


def missing_tools():
    return [tool for tool in ("java", *([] if JARS.exists() else ["mvn"])) if not shutil.which(tool)]


def free_port():
    """Never the same twice, and below those that the kernel hands out, since its user may bind it much later."""
    for port in _PORTS:
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port


def wait_until(condition, what, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)
    return result


def fetch_jars():
    JARS.parent.mkdir(exist_ok=True)
    with FileLock(JARS.with_suffix(".lock")):
        if not JARS.exists():
            partial = JARS.with_suffix(".partial")
            goal = ["dependency:copy-dependencies", f"-DoutputDirectory={partial}"]
            subprocess.run(["mvn", "--quiet", "--batch-mode", "--file", POM, *goal], check=True)
            partial.rename(JARS)


def kafka_tool(name, *arguments):
    """Runs the class behind one of Kafka's scripts, and returns what it prints."""
    result = subprocess.run([*JAVA, name, *map(str, arguments)], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


class Broker:
    """Keeps its `address` and its data from one start to the next. A `with` block starts it and kills it.

    `properties` are further lines of its configuration, which may name `{address}`. `listeners` are those beside the
    plain one, and `formatting` is further arguments for `kafka-storage.sh format`. A `lasting` one gets Java's full
    compiler, as in production, which costs CPU for the first minutes and halves it afterwards.
    """

    def __init__(self, folder, properties="", listeners=(), formatting=(), lasting=False):
        fetch_jars()
        self._java = [word for word in JAVA if not (lasting and "TieredStop" in word)]
        self._port, self._process = free_port(), None
        self.address = f"127.0.0.1:{self._port}"
        self._log, self._properties = folder / "kafka.log", folder / "server.properties"
        all_listeners = ",".join([f"PLAINTEXT://{self.address}", *listeners])
        own = PROPERTIES.format(listeners=all_listeners, controller=free_port(), folder=folder)
        self._properties.write_text(own + properties.replace("{address}", self.address))
        cluster = urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        arguments = f"--cluster-id={cluster}", "--config", self._properties, *formatting
        kafka_tool("kafka.tools.StorageTool", "format", *arguments)

    def start(self):
        """Returns once it coordinates groups."""
        with self._log.open("a") as log:
            self._process = subprocess.Popen([*self._java, "kafka.Kafka", self._properties], stdout=log, stderr=log)
        wait_until(lambda: _listening(self._port) or self._process.poll() is not None, f"Kafka; see {self._log}", 180)
        assert self._process.poll() is None, self._log.read_text()
        wait_until(lambda: _coordinating(self.address), "Kafka to coordinate groups", 180)

    def stop(self):
        """An orderly shutdown."""
        self._process.terminate()
        self._process.wait(120)

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()

    def __enter__(self):
        try:
            self.start()
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *_):
        self.kill()


@contextmanager
def apache_kafka(folder, lasting=False):
    """Yields the broker's host:port."""
    with Broker(folder, lasting=lasting) as broker:
        yield broker.address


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


def _coordinating(address):
    try:
        with closing(KafkaAdminClient(bootstrap_servers=address)) as admin:
            return admin.list_group_offsets("any")
    except errors.KafkaError:
        return False


def _listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
