"""The ClickHouse engine as a user who has only certain rights. It needs a process of its own."""

import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path
from xml.etree import ElementTree

import chdb

from tonewire.analytics.bridge import serve_bridge

USERS = Path(__file__).parents[2] / "deploy" / "clickhouse" / "users.xml"


def grants_of(user):
    return [query.text for query in ElementTree.parse(USERS).iterfind(f"users/{user}/grants/query")]


@contextmanager
def restricted_engine(folder, grants):
    """Yields its URL."""
    queries = "".join(f"<query>{grant}</query>" for grant in grants)
    (folder / "users.xml").write_text(
        "<clickhouse><profiles><default/></profiles><users><default><password/><profile>default</profile>"
        f"<grants>{queries}</grants></default></users></clickhouse>"
    )
    (folder / "config.xml").write_text(
        f"<clickhouse><users_config>{folder}/users.xml</users_config><access_control_improvements>"
        "<table_engines_require_grant>true</table_engines_require_grant></access_control_improvements></clickhouse>"
    )
    command = [sys.executable, __file__, f"{folder}/engine?config-file={folder}/config.xml"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as engine:
        yield engine.stdout.readline().strip()


if __name__ == "__main__":
    with closing(chdb.connect(sys.argv[1])), serve_bridge(sys.argv[1]) as url:
        print(url, flush=True)
        sys.stdin.read()
