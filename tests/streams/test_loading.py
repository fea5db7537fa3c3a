import msgspec
import pytest

from tests.rig.command import write_lines
from tests.rig.database import ask
from tests.rig.records import deliver, records
from tests.rig.web import export
from tonewire.app.inputs import Inputs
from tonewire.streams.loading import load
from tonewire.transcripts.decode import ALREADY_READ
from tonewire.transcripts.settings import ReadSettings

ROWS = [
    {"conversation_id": "+14155552671", "role": "customer", "text": "hello?"},
    {"conversation_id": "timed", "role": "customer", "text": "<b>Late</b> again", "time": "2026-03-02T10:00:00+09:00"},
    {"conversation_id": "+14155552671", "role": "customer", "text": "hello?"},
    {"text": "I stand alone."},
    {"conversation_id": "+14155552671", "role": "agent", "text": "Here I am."},
]


@pytest.mark.parametrize("steps", ["load load send", "send load", "start load send"])
def test_a_file_counts_once_by_whichever_ways_it_comes(steps, delivery, labeller, store, dashboard, tmp_path):
    turns = list(Inputs([str(write_lines(tmp_path / "chat.jsonl", ROWS))], ReadSettings()).addressed())
    sent = [msgspec.to_builtins(turn) | {ALREADY_READ: 1} for turn in turns]
    for number, step in enumerate(steps.split()):
        if step == "load":
            assert load(labeller, store, [turns[:2], turns[2:]]).total() == len(ROWS)
        else:  # A worker that has only the start in memory must notice the load.
            deliver(delivery, records(sent[:1] if step == "start" else sent, first=10 * number))

    expected = sorted((each.turn.text, each.position, each.label.score or 0) for each in labeller.stream(turns))
    stored = ask(store, "SELECT text, position, ifNull(score, 0) FROM turns ORDER BY 1, 2")
    assert [tuple(row.values()) for row in stored] == expected
    assert sorted(row["turns"] for row in export(f"{dashboard}/conversations?range=all")) == ["1", "1", "3"]
