"""Reading what a store holds."""

import json


def ask(store, sql):
    return [json.loads(line) for line in store.database.ask(sql, "JSONEachRow").splitlines()]
