"""Intents that were renamed or moved. No stored label changes: the views show each old path under its present name."""

from collections.abc import Mapping

from tonewire.analytics.database import Database
from tonewire.models.label import Intent

Renames = Mapping[Intent, Intent]
"""From each former path to the present one, which is never a former one itself."""


def read_renames(database: Database) -> Renames:
    return {row["former"]: row["present"] for row in database.rows("renames", dict[str, Intent])}
