import gc
import json
import os
import shutil
from contextlib import closing
from itertools import groupby, zip_longest
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.rig.broker import apache_kafka, missing_tools
from tests.rig.browser import CHROMIUM, chromium
from tests.rig.command import write_lines
from tests.rig.databases import Databases
from tests.rig.pipeline import Pipeline
from tests.rig.reader import tiny_reader, write_knowledge
from tests.rig.secure import make_certificates
from tonewire.analytics.dashboard.server import serve_dashboard
from tonewire.analytics.dashboard.settings import DashboardSettings
from tonewire.analytics.embedded import open_embedded
from tonewire.analytics.store import Store
from tonewire.models import Labeller
from tonewire.streams.delivery import Delivery
from tonewire.transcripts import read_turns

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

CONVERSATIONS = Path(__file__).parents[1] / "training" / "starter" / "conversations"


def pytest_collection_modifyitems(items):
    """Tests that share a costly fixture go to one process, and the slow kinds start first, so that none ends alone.

    A test on the session's broker mostly waits, and goes to whichever process is free.
    """

    def place(item):
        if item.path.parent.name == "training":
            return 0, "training"
        if "broker" in item.fixturenames:
            return 2, None
        return 1 if item.path.parent.name == "streams" or "browser" in item.fixturenames else 3, item.path.stem

    items.sort(key=lambda item: place(item)[0])
    for item in items:
        if (group := place(item)[1]) and not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group(group))


def pytest_collection_finish():
    gc.freeze()  # Or every full collection would walk through all that torch and the other imports made.


@pytest.fixture(scope="session")
def labeller():
    return Labeller(device="cpu")


@pytest.fixture(scope="session")
def reader(tmp_path_factory):
    """The folder of one that knows `knowledge`."""
    own = tmp_path_factory.getbasetemp()
    return tiny_reader(own.parent if os.environ.get("PYTEST_XDIST_WORKER") else own)


@pytest.fixture
def knowledge(tmp_path):
    return write_knowledge(tmp_path / "knowledge")


@pytest.fixture(scope="session")
def traffic(tmp_path_factory):
    """A file of 100 English and Korean conversations, all open at once."""
    scripts = []
    for name in ("en-1", "ko-1"):
        rows = map(json.loads, (CONVERSATIONS / f"{name}.jsonl").read_text(encoding="utf-8").splitlines())
        scripts += [list(script) for _, script in groupby(rows, key=lambda row: row["conversation_id"])][:50]
    rows = [row for beat in zip_longest(*scripts) for row in beat if row]
    return write_lines(tmp_path_factory.mktemp("traffic") / "traffic.jsonl", rows)


@pytest.fixture(scope="session")
def turns(traffic):
    return list(read_turns(traffic))


@pytest.fixture(scope="session")
def clickhouse_url(tmp_path_factory):
    """The real engine behind the real HTTP client: a server if one is named, else embedded in this process."""
    if url := os.environ.get("TEST_CLICKHOUSE_URL"):
        yield url
        return
    folder = tmp_path_factory.mktemp("clickhouse")
    with open_embedded(folder):
        yield (folder / "bridge.url").read_text()


@pytest.fixture(scope="session")
def databases(clickhouse_url):
    with closing(Databases(clickhouse_url)) as databases:
        yield databases


@pytest.fixture
def store_settings(databases, request):
    """Without `store`, its database does not exist. With Kafka, its name is new, since topics are named after it."""
    reusable = "store" in request.fixturenames and "java" not in request.fixturenames
    with databases.migrated() if reusable else databases.unmade() as settings:
        yield settings


@pytest.fixture
def store(store_settings):
    with closing(Store(store_settings)) as store:
        yield store


@pytest.fixture
def delivery(labeller, store):
    with closing(Delivery(labeller, store, open_conversations=1000)) as delivery:
        yield delivery


@pytest.fixture
def dashboard(store, store_settings, labeller):
    """The address of one on `store`."""
    with serve_dashboard(DashboardSettings(dashboard_port=0), store_settings, lambda: labeller) as url:
        yield url


def lacking(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="module")
def browser():
    """Not for the session: Playwright holds this thread's event loop while it runs."""
    if not CHROMIUM:
        lacking("the browser tests need chromium on PATH")
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    if not shutil.which("openssl"):
        lacking("the TLS tests need openssl on PATH")
    return make_certificates(tmp_path_factory.mktemp("certificates"))


@pytest.fixture(scope="session")
def java():
    """For a test that starts a broker of its own."""
    if missing := missing_tools():
        lacking(f"Apache Kafka needs {' and '.join(missing)} on PATH")


@pytest.fixture(scope="session")
def broker(java, tmp_path_factory):
    with apache_kafka(tmp_path_factory.mktemp("kafka")) as address:
        yield address


@pytest.fixture
def pipeline(broker, tmp_path, clickhouse_url, databases):
    """Workers that reach ClickHouse by URL."""
    with closing(Pipeline(broker, tmp_path, clickhouse_url=clickhouse_url, id_key="k" * 32, partitions=4)) as pipeline:
        yield pipeline
    databases.drop(pipeline.name)


@pytest.fixture
def embedded_pipeline(broker, tmp_path):
    """Workers with ClickHouse inside them, as by default."""
    with closing(Pipeline(broker, tmp_path)) as pipeline:
        yield pipeline
