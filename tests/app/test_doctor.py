import re
from contextlib import closing

from kafka import KafkaAdminClient, TopicPartition
from kafka.structs import OffsetAndMetadata

from tests.rig.broker import free_port
from tests.rig.command import tonewire
from tests.rig.receiver import webhook
from tonewire.analytics.checkup import check_store
from tonewire.analytics.settings import StoreSettings


def doctor(**settings):
    """The exit status, the last line on each subject, and all that it printed."""
    result = tonewire("doctor", **settings)
    assert not result.stderr
    assert "s3cret" not in result.stdout
    lines = re.findall(r"^(ok|warning|fault) +(.{15}) (.*)", result.stdout, re.MULTILINE)
    return result.returncode, {subject.strip(): f"{status}: {text}" for status, subject, text in lines}, result.stdout


def faults(found):
    return {subject for subject, line in found.items() if line.startswith("fault")}


def test_a_fresh_set_up_passes_and_is_left_as_it_was(embedded_pipeline, tmp_path):
    with webhook() as hook:
        status, found, _ = doctor(**embedded_pipeline.settings, notify=f"json://{hook.address}/s3cret")
        assert hook.taken == []
    assert status == 0
    assert all(line.startswith("ok") for line in found.values())
    assert {"settings", "bundle", "Kafka", "listeners", "topic", "ClickHouse", "receivers"} <= set(found)
    assert not (tmp_path / "data").exists()
    with closing(KafkaAdminClient(bootstrap_servers=embedded_pipeline.broker)) as admin:
        assert embedded_pipeline.name not in admin.list_topics()


def test_every_fault_is_found_in_one_run(tmp_path):
    nowhere = f"127.0.0.1:{free_port()}"
    wrong = {"broker": nowhere, "clickhouse_url": f"http://me:s3cret@{nowhere}", "notify": "https://s3cret"}
    status, found, printed = doctor(**wrong, bundle=tmp_path, dashboard_host="0.0.0.0", kafka_pasword="s3cret")
    assert status == 1
    assert faults(found) == {"settings", "bundle", "Kafka", "ClickHouse", "receivers"}
    assert "TONEWIRE_KAFKA_PASWORD is not a setting, and is ignored; write TONEWIRE_KAFKA_PASSWORD\n" in printed


def test_a_topic_that_loses_turns_and_another_id_key_are_faults(pipeline, store, store_settings):
    settings, name = pipeline.settings | {"database": store_settings.database}, pipeline.name
    configs = {"cleanup.policy": "compact,delete", "retention.ms": "3600000"}
    with closing(KafkaAdminClient(bootstrap_servers=pipeline.broker)) as admin:
        admin.create_topics({name: {"num_partitions": 1, "configs": configs}})
        admin.wait_for_topics([name])
        pipeline.produce([(b"c", b"{}")] * 5)
        admin.alter_group_offsets(name, {TopicPartition(name, 0): OffsetAndMetadata(1, "", -1)})

        status, found, _ = doctor(**settings)
        assert (status, faults(found)) == (1, {"cleanup policy"})
        assert found["retention"].startswith("warning: 1 h")
        assert found["replication"].startswith("warning: one copy")
        assert "0 workers and 4 records to read; start" in found["group"]
        assert "up to date" in found["schema"]

        admin.delete_records({TopicPartition(name, 0): 3})
        store.database.insert("migrations", [{"version": 9999}])
        _, found, _ = doctor(**settings | {"id_key": "s3cret" * 6})
        assert faults(found) == {"cleanup policy", "group", "schema", "id key"}
        assert "removed 2 records" in found["group"]


def test_a_server_is_given_no_database(store_settings, store):
    fresh = StoreSettings(clickhouse_url=store_settings.clickhouse_url, database="never_made", id_key="k" * 32)
    assert "fault" not in {finding.status for finding in check_store(fresh)}
    assert not store.database.finds("SHOW DATABASES LIKE 'never_made'")


def test_a_lost_key_file_is_found_and_not_made_again(tmp_path):
    assert tonewire("label", "--store", stdin='{"text": "hi"}', data_dir=tmp_path).returncode == 0
    (tmp_path / "id.key").unlink()
    _, found, _ = doctor(data_dir=tmp_path, broker=f"127.0.0.1:{free_port()}")
    assert "id.key is missing" in found["id key"]
    assert not (tmp_path / "id.key").exists()
