import time

import pytest
import urllib3
from prometheus_client import CollectorRegistry

from tonewire.streams.health import Health
from tonewire.streams.probes import serve_probes
from tonewire.streams.worker_settings import WorkerSettings
from tonewire.transcripts.errors import TonewireError


def serve(**settings):
    return serve_probes(WorkerSettings(**settings), Health(), CollectorRegistry())


def test_workers_on_one_machine_share_the_default_port_but_not_a_chosen_one():
    with serve() as first, serve() as second, serve(metrics_port=0) as chosen:
        assert first != second and first.startswith("http://127.0.0.1:")
        assert urllib3.request("GET", f"{second}/healthz").status == 200
        assert urllib3.request("GET", f"{second}/readyz").data == b"waiting to join the consumer group\n"
        with pytest.raises(TonewireError, match="--metrics-port"), serve(metrics_port=int(chosen.rpartition(":")[2])):
            pass


def test_waiting_for_an_outage_to_end_is_no_stall(monkeypatch):
    exits, health = [], Health()
    monkeypatch.setattr("os._exit", exits.append)
    health.joined, health.unreachable = True, {"ClickHouse"}
    with health.watched(WorkerSettings(stall_timeout_s=1)):
        time.sleep(1.6)
        assert (exits, health.illness(), health.unreadiness()) == ([], None, "waiting for ClickHouse")
