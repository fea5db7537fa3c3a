"""Reading what a store holds."""

import json
import os
from contextlib import suppress
from pathlib import Path


def ask(store, sql):
    return [json.loads(line) for line in store.database.ask(sql, "JSONEachRow").splitlines()]


def every_row(query):
    """Pairs of a table or view and one of its rows as JSON. `query` gives the rows for some SQL."""
    tables = query(
        "SELECT name FROM system.tables WHERE database = currentDatabase() AND empty(parameterized_view_parameters)"
    )
    reads = (f"SELECT '{row['name']}' AS place, toJSONString(tuple(*)) AS row FROM `{row['name']}`" for row in tables)
    return [(row["place"], row["row"]) for row in query(" UNION ALL ".join(reads))]


def places_with(written, *values):
    return [(place, value) for place, text in written for value in values if value in text]


def tables_with(store, *values):
    return {place for place, _ in places_with(every_row(lambda sql: ask(store, sql)), *values)}


def files_with(folder, *values):
    """Compression leaves a short, unrepeated text as it is, which a test must confirm by finding it first."""
    found = []
    for path in (Path(root, name) for root, _, names in os.walk(folder) for name in names):
        with suppress(FileNotFoundError):
            found += [path for value in values if value.encode() in path.read_bytes()]
    return found
