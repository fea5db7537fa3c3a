"""What deploy/ says of Tonewire is true. `make check-deploy` has each file's own tool read it."""

import json
import re
from pathlib import Path

import yaml
from typer.main import get_command

from tests.rig.command import json_lines, tonewire
from tests.rig.restricted import grants_of, restricted_engine
from tonewire.analytics.checkup import check_store
from tonewire.analytics.settings import StoreSettings
from tonewire.app.cli import app
from tonewire.app.options import known_variables
from tonewire.streams.assist_metrics import AssistMetrics
from tonewire.streams.beside import Beside
from tonewire.streams.metrics import Metrics

TOP = Path(__file__).parents[2]
DEPLOY = TOP / "deploy"
SERVICES = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
(RULES,) = (group["rules"] for group in yaml.safe_load((DEPLOY / "prometheus/rules.yml").read_text())["groups"])
PAGES = [TOP / "docs" / f"{name}.md" for name in ("deploy", "operations", "security")]


def launches():
    """Each command line in deploy/, with the variables that are set for it alone."""
    for service in SERVICES.values():
        if "build" in service:
            yield service["command"], service["environment"]
    for path in (DEPLOY / "kubernetes/base").glob("*.yaml"):
        for manifest in yaml.safe_load_all(path.read_text()):
            spec = manifest.get("spec", {})
            for container in (
                spec.get("jobTemplate", manifest)
                .get("spec", {})
                .get("template", {})
                .get("spec", {})
                .get("containers", [])
            ):
                if "args" in container:
                    yield container["args"], {each["name"]: each["value"] for each in container.get("env", [])}
    for line in re.findall(r"^CMD (.*)", (DEPLOY / "Dockerfile").read_text(), re.MULTILINE):
        yield json.loads(line), {}


def test_every_variable_is_a_setting():
    files = [path for path in DEPLOY.rglob("*") if path.is_file() and path.name != ".env"] + PAGES
    named = {name for path in files for name in re.findall(r"TONEWIRE_[A-Z_]+", path.read_text(encoding="utf-8"))}
    assert len(named) > 10
    assert named - known_variables() == set()


def test_every_command_and_flag_is_real_and_a_services_own_variables_are_ones_that_it_reads():
    shared = set(SERVICES["worker"]["environment"]) & set(SERVICES["alerts"]["environment"])
    found = list(launches())
    assert len(found) == 13
    for (name, *flags), variables in found:
        parameters = get_command(app).commands[name].params
        assert set(flags) <= {"--help", *(flag for parameter in parameters for flag in parameter.opts)}
        assert set(variables) - shared <= {parameter.envvar for parameter in parameters}


def test_compose_opens_ports_on_loopback_alone_and_has_no_secret_of_its_own():
    made = (DEPLOY / "make-env").read_text()
    for service in SERVICES.values():
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", []))
        for name, value in service.get("environment", {}).items():
            if name.endswith(("PASSWORD", "KEY")):
                assert f" {re.fullmatch(r'[$]{(.*):[?].*}', value)[1]}" in made


def test_every_image_drops_root():
    _, *images = (DEPLOY / "Dockerfile").read_text().split("\nFROM ")[1:]
    assert [re.findall(r"^USER (.*)", image, re.MULTILINE) for image in images] == [["10001:10001"]] * 3


def test_each_alarm_has_a_test_a_remedy_and_metrics_that_a_worker_serves(delivery):
    metrics = Metrics(delivery)
    metrics.lag = {0: 0}
    collectors = metrics.registry, AssistMetrics(delivery.health).registry, Beside(None, None)
    served = {sample.name for each in collectors for family in each.collect() for sample in family.samples}
    for rule in RULES:
        assert f'alertname="{rule["alert"]}"' in (DEPLOY / "prometheus/rules.test.yml").read_text()
        assert f"| `{rule['alert']}` |" in (TOP / "docs/operations.md").read_text(encoding="utf-8")
        assert set(re.findall(r"tonewire_\w+", rule["expr"])) <= served


def test_the_granted_rights_are_enough_to_migrate_store_read_and_erase(tmp_path):
    turns = "".join(f'{{"conversation_id": "{name}", "role": "customer", "text": "Hello"}}\n' for name in "ab")
    with restricted_engine(tmp_path, grants_of("tonewire")) as url:
        settings = {"clickhouse_url": url, "id_key": "k" * 32}
        assert {finding.status for finding in check_store(StoreSettings(**settings))} == {"ok"}
        for command in (["label", "--store", "--retention-days", "30"], ["erase", "a"]):
            result = tonewire(*command, stdin=turns, **settings)
            assert result.returncode == 0, result.stderr
        stored = tonewire("query", "SELECT conversation_id FROM conversations", **settings)
        assert json_lines(stored) == [{"conversation_id": "b"}]


def test_doctor_names_the_rights_that_a_reader_lacks(tmp_path):
    with restricted_engine(tmp_path, grants_of("reader")) as url:
        (rights,) = (each for each in check_store(StoreSettings(clickhouse_url=url)) if each.subject == "rights")
    assert rights.status == "fault"
    assert "INSERT ON tonewire.*" in rights.text and "SELECT ON tonewire.*" not in rights.text
