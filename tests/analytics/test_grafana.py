import json
import re
import time
from pathlib import Path

from tests.rig.database import ask
from tests.rig.stories import agent, customer, keep, story
from tonewire.analytics.alerts.incident import Incident, write_incidents
from tonewire.analytics.store import Place, Skipped

BOARDS = [json.loads(path.read_text()) for path in (Path(__file__).parents[2] / "deploy/grafana/dashboards").iterdir()]


def expanded(sql, **chosen):
    """As Grafana's ClickHouse plugin expands its macros, for the last day."""
    sql = re.sub(r"\$__timeFilter\((.*?)\)", r"\1 >= toDateTime(now() - 86400) AND \1 <= toDateTime(now())", sql)
    sql = re.sub(r"\$__timeInterval\((.*?)\)", r"toStartOfInterval(toDateTime(\1), INTERVAL 900 second)", sql)
    sql = re.sub(r"\$__conditionalAll\((.*?), \$(\w+)\)", lambda macro: macro[1] if macro[2] in chosen else "1=1", sql)
    return re.sub(r"\$\{(\w+):sqlstring}", lambda variable: f"'{chosen[variable[1]]}'", sql)


def test_every_query_of_every_grafana_dashboard_finds_its_rows_in_the_documented_views(store):
    now, fields = int(time.time()), {"queue": "billing", "channel": "chat", "language": "ko"}
    upset = story("upset", now - 60, customer("hi", 0.0), agent("a"), customer("no", -0.5), **fields)
    keep(store, upset, story("calm", now - 60, customer("hi", 0.0), queue="orders"))
    store.write([], [Skipped(Place("turns/1", 1, 0), upset[0].received, "not_json", "")])
    write_incidents(store.database, [Incident(number=1, kind="silence", began=now, opened=now, usual=20)])

    panels = [panel for board in BOARDS for panel in board["panels"]]
    variables = [each["query"] for board in BOARDS for each in board["templating"]["list"] if each["type"] == "query"]
    for sql in [target["rawSql"] for panel in panels for target in panel["targets"]] + variables:
        assert "_rows" not in sql
        assert ask(store, expanded(sql)) and ask(store, expanded(sql, **fields)), sql

    share = next(panel for panel in panels if (panel["type"], panel["title"]) == ("stat", "Negative share"))
    assert [ask(store, expanded(share["targets"][0]["rawSql"], **chosen)) for chosen in ({}, fields)] == [
        [{"negative_share": 0.5}],
        [{"negative_share": 1}],
    ]
