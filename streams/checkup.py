"""What `tonewire doctor` finds in Kafka. It only reads, and joins no group."""

from collections.abc import Iterator
from contextlib import closing
from typing import Any

from kafka import KafkaAdminClient, TopicPartition, errors
from kafka.admin import ConfigResource, OffsetSpec

from tonewire.analytics.checkup import Finding
from tonewire.streams.diagnosis import probe
from tonewire.streams.settings import KafkaSettings
from tonewire.streams.topics import kafka_errors

_HOUR_MS = 3_600_000
_SHORT_RETENTION_HOURS = 24


def check_kafka(kafka: KafkaSettings, group: str, alert_topic: str) -> Iterator[Finding]:
    """Raises what stops it from going on."""
    with kafka_errors(kafka), closing(KafkaAdminClient(**kafka.client_options(), request_timeout_ms=10_000)) as admin:
        yield _connection(kafka)
        # From the first answer, since any further request goes to the addresses in question.
        advertised = [f"{broker.host}:{broker.port}" for broker in admin._manager.cluster.brokers()]
        faults = [fault for server in advertised if (fault := _listener(kafka, server))]
        yield from faults or [Finding("ok", "listeners", f"the brokers advertise {', '.join(advertised)}")]
        if len(faults) == len(advertised):
            return
        topics = {topic["name"]: topic for topic in admin.describe_topics([kafka.topic, alert_topic])}
        yield _topic(topics[kafka.topic], "topic")
        if partitions := topics[kafka.topic]["partitions"]:
            yield _replication(partitions)
            yield from _keeping(admin, kafka.topic)
            if all(partition["leader_id"] >= 0 for partition in partitions):
                yield _group(admin, group, [TopicPartition(kafka.topic, p["partition_index"]) for p in partitions])
        if alert_topic == kafka.topic:
            yield Finding("fault", "alert topic", "it is the topic of turns; choose another --alert-topic")
        else:
            yield _topic(topics[alert_topic], "alert topic")


def check_assist(kafka: KafkaSettings, group: str) -> Iterator[Finding]:
    """For the topic of drafts and the assistants' group, whose lag does no lasting harm."""
    with kafka_errors(kafka), closing(KafkaAdminClient(**kafka.client_options(), request_timeout_ms=10_000)) as admin:
        yield _topic(admin.describe_topics([kafka.topic])[0], "draft topic")
        try:
            members = len(admin.describe_groups([group])[group]["members"])
        except errors.GroupAuthorizationFailedError:
            yield Finding("fault", "assistants", f"this user may not use {group}; grant it Read on that group")
        else:
            yield Finding("ok", "assistants", f"{group} has {_counted(members, 'assistant')}")


def _connection(kafka: KafkaSettings) -> Finding:
    text = f"{kafka.broker} answers, {'over' if kafka.tls() else 'without'} TLS"
    if not kafka.kafka_user:
        return Finding("ok", "Kafka", text)
    text += f", to {kafka.kafka_user} by {kafka.kafka_mechanism}"
    if kafka.tls():
        return Finding("ok", "Kafka", text)
    return Finding("warning", "Kafka", f"{text}; the network can read the login and the turns, so turn TLS on")


def _listener(kafka: KafkaSettings, server: str) -> Finding | None:
    try:
        fault = probe(kafka, server)
    except OSError:
        fault = "cannot be reached from here; start that broker, or correct its advertised.listeners"
    return Finding("fault", "listeners", f"Kafka advertises {server}, which {fault}") if fault else None


def _topic(topic: dict[str, Any], subject: str) -> Finding:
    name, error = topic["name"], errors.for_code(topic["error_code"])
    if error is errors.UnknownTopicOrPartitionError:
        return Finding("ok", subject, f"{name} does not exist yet; it is created on first use, if this user may")
    if error is errors.TopicAuthorizationFailedError:
        return Finding("fault", subject, f"this user may not see {name}; grant it Read and Write")
    if error is not errors.NoError:
        return Finding("fault", subject, f"{name}: {error.message}; see the brokers' logs")
    if (allowed := topic.get("authorized_operations")) is not None:
        if "READ" not in allowed:
            return Finding("fault", subject, f"this user may not read {name}; grant it Read")
        if "WRITE" not in allowed:
            return Finding("warning", subject, f"this user may not write to {name}; grant it Write if it is to send")
    return Finding("ok", subject, f"{name} has {_counted(len(topic['partitions']), 'partition')}")


def _replication(partitions: list[dict[str, Any]]) -> Finding:
    if leaderless := sum(partition["leader_id"] < 0 for partition in partitions):
        return Finding("fault", "replication", f"no leader for {_counted(leaderless, 'partition')}; start the brokers")
    if behind := sum(len(partition["isr_nodes"]) < len(partition["replica_nodes"]) for partition in partitions):
        return Finding("warning", "replication", f"a copy lags on {_counted(behind, 'partition')}; see the brokers")
    if (copies := min(len(partition["replica_nodes"]) for partition in partitions)) == 1:
        return Finding("warning", "replication", "one copy, so a lost disk loses unread turns; use 3 in production")
    return Finding("ok", "replication", f"{copies} copies")


def _keeping(admin: KafkaAdminClient, topic: str) -> Iterator[Finding]:
    configs = admin.describe_configs([ConfigResource("topic", topic)], config_filter="all")["topic"][topic]
    if not configs:
        yield Finding("warning", "retention", f"unknown; grant this user DescribeConfigs on {topic} to check it")
        return
    if "compact" in configs["cleanup.policy"]["value"]:
        text = "compact, so Kafka keeps only each conversation's last record; set cleanup.policy=delete"
        yield Finding("fault", "cleanup policy", text)
    else:
        yield Finding("ok", "cleanup policy", "delete")
    hours, size = int(configs["retention.ms"]["value"]) / _HOUR_MS, int(configs["retention.bytes"]["value"])
    text = ("no time limit" if hours < 0 else f"{hours:.4g} h") + (f", {size:,} bytes a partition" if size >= 0 else "")
    if 0 <= hours < _SHORT_RETENTION_HOURS:
        yield Finding("warning", "retention", f"{text}; a longer outage loses turns, so raise retention.ms")
    else:
        yield Finding("ok", "retention", text)


def _group(admin: KafkaAdminClient, group: str, partitions: list[TopicPartition]) -> Finding:
    try:
        committed = admin.list_group_offsets(group)[group]
        workers = len(admin.describe_groups([group])[group]["members"])
    except errors.GroupAuthorizationFailedError:
        return Finding("fault", "group", f"this user may not use {group}; grant it Read on that group")
    starts, ends = (
        {partition: found.offset for partition, found in admin.list_partition_offsets(asked).items()}
        for asked in (dict.fromkeys(partitions, spec) for spec in (OffsetSpec.EARLIEST, OffsetSpec.LATEST))
    )
    at = starts | {tp: done.offset for tp, done in committed.items() if tp in starts and done.offset >= 0}
    if lost := sum(max(starts[tp] - at[tp], 0) for tp in partitions):
        text = f"Kafka removed {_counted(lost, 'record')} that {group} had not read; send them again from their source"
        return Finding("fault", "group", text)
    lag = sum(max(ends[tp] - at[tp], 0) for tp in partitions)
    text = f"{group} has {_counted(workers, 'worker')} and {_counted(lag, 'record')} to read"
    if lag and not workers:
        return Finding("warning", "group", f"{text}; start `tonewire worker`")
    if workers > len(partitions):
        return Finding("warning", "group", f"{text}; workers beyond one a partition stay idle, so stop them")
    return Finding("ok", "group", text)


def _counted(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"
