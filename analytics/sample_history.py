"""A past for the demo: labelled sample conversations, copied to many earlier times."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple

from tonewire.analytics.database import query_text
from tonewire.analytics.store import Delivered, Place, Store, turn_row
from tonewire.analytics.summaries import refresh
from tonewire.models.label import Labelled
from tonewire.transcripts.addressing import conversation_key


class Play(NamedTuple):
    """One copy of a sample conversation."""

    name: str
    script: str
    agent: str
    start: float


def spread(store: Store, samples: Iterable[Labelled], plays: Iterable[Play], pause_seconds: float) -> None:
    database = store.database
    database.command("CREATE TABLE sample_rows AS turn_rows")
    database.command(
        "CREATE TABLE sample_plays (number UInt64, key UInt64, name String, script String, agent String, start Float64)"
        " ENGINE = Memory"
    )
    place, now = Place("sample history", 0, 0), datetime.now(UTC)
    database.insert("sample_rows", (turn_row(Delivered(place, now, labelled)) for labelled in samples))
    keyed = (play._asdict() | {"key": conversation_key(play.name, store.key)} for play in plays)
    database.insert("sample_plays", (play | {"number": number} for number, play in enumerate(keyed)))
    database.command(query_text("spread_samples"), pause=pause_seconds)
    for table in ("sample_rows", "sample_plays"):
        database.command(f"DROP TABLE {table}")
    refresh(database)
