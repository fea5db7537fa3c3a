import re
from datetime import UTC, datetime, timedelta
from hashlib import md5
from pathlib import Path

from msgspec.structs import replace

from tests.rig.database import ask
from tonewire.analytics.store import Delivered, Place, Skipped
from tonewire.analytics.summaries import refresh
from tonewire.models import Label, Labelled
from tonewire.transcripts import Turn
from tonewire.transcripts.entry import Entry

TEN = datetime(2026, 3, 4, 10, tzinfo=UTC)
LIKE_OTHERS = ("ongoing", "live_turns", "model_turns")
SENTIMENT = {None: None, -0.5: "negative", 0.0: "neutral", 0.5: "positive"}


def row(offset, score, conversation="c", second=0, role="customer", bundle="first", **label):
    turn = Turn(conversation, role, "words", time=TEN + timedelta(seconds=second))
    entry = Entry(turn, md5(str(offset).encode()).digest(), "")
    labelled = Labelled(entry, offset, Label(sentiment=SENTIMENT[score], score=score, bundle=bundle, **label))
    return Delivered(Place("turns/1", 0, offset), TEN, labelled)


def test_every_view_is_exact_under_redelivery_before_any_merge(store):
    for table in ("turn_rows", "summary_rows"):
        store.database.command(f"SYSTEM STOP MERGES {table}")
    rows = [row(n, -0.5 if n < 20 else 0.0, conversation=f"c{n % 10}") for n in range(100)]
    for batch in (rows, rows[:37], rows[30:]):
        store.write(batch, [])
        refresh(store.database)

    assert ask(store, "SELECT count() AS n FROM turn_rows") == [{"n": 207}]
    for sql in (
        "SELECT count() AS n, countIf(is_negative) AS negative FROM turns",
        "SELECT sum(turns) AS n, sum(negative_turns) AS negative FROM conversations",
        "SELECT sum(turns) AS n, sum(negative_turns) AS negative FROM summaries",
        "SELECT turns AS n, negative_turns AS negative FROM rates_per_minute",
    ):
        assert ask(store, sql) == [{"n": 100, "negative": 20}]
    assert ask(store, "SELECT count() AS n FROM records") == [{"n": 100}]


def test_the_first_write_wins_before_and_after_merging(store):
    store.write([row(0, -0.5)], [])
    store.write([row(0, 0.5, bundle="woken")], [])
    assert ask(store, "SELECT bundle FROM turns") == [{"bundle": "first"}]
    store.database.command("OPTIMIZE TABLE turn_rows FINAL")
    assert ask(store, "SELECT bundle FROM turns") == [{"bundle": "first"}]


def test_a_conversation_goes_by_its_turns_times_not_their_arrival(store):
    late = [
        row(0, 0.5, second=30, intent=("refunds",), topic="early"),
        row(1, -0.5, second=0, intent=("billing", "invoice"), topic="early"),
        row(2, None, second=10, role="agent", topic="latest"),
        row(3, None, second=40, topic="latest"),
    ]
    store.write(late, [])
    (conversation,) = ask(
        store, "SELECT * EXCEPT '_id|queue|channel|language|stint_|written_at|bundle' FROM conversations"
    )
    assert conversation == {
        "started": "2026-03-04 10:00:00.000000",
        "ended": "2026-03-04 10:00:40.000000",
        "turns": 4,
        "customer_turns": 3,
        "scored_turns": 2,
        "negative_turns": 1,
        "start_sentiment": "negative",
        "end_sentiment": "positive",
        "start_score": -0.5,
        "end_score": 0.5,
        "score": 0,
        "trend": "improving",
        "at_risk": 0,
        "quoted_at": "2026-03-04 10:00:00.000000",
        "intent": "billing/invoice",
        "intents": [["billing", "invoice"], ["refunds"]],
        "topic": "latest",
    }


def test_unscored_turns_lower_coverage_and_never_the_negative_share(store):
    store.write([row(0, -0.5), row(1, 0.0), row(2, None), row(3, None), row(4, None, "other", second=60)], [])
    assert ask(store, "SELECT negative_share, coverage, score FROM rates_per_minute ORDER BY minute") == [
        {"negative_share": 0.5, "coverage": 0.5, "score": -0.25},
        {"negative_share": None, "coverage": 0, "score": None},
    ]
    assert ask(store, "SELECT trend, score FROM conversations WHERE conversation_id = 'other'") == [
        {"trend": None, "score": None}
    ]


def test_a_record_is_one_row_whether_it_gave_several_turns_or_none(store):
    place = Place("turns/1", 0, 0)
    skipped = [Skipped(Place("turns/1", 0, n), TEN, why, "") for n, why in enumerate(["event", "not_json"], start=1)]
    store.write([replace(row(n, 0.0), place=place) for n in range(3)], skipped * 2)
    assert ask(store, "SELECT offset, outcome FROM records ORDER BY offset") == [
        {"offset": offset, "outcome": outcome} for offset, outcome in enumerate(["turn", "event", "rejected"])
    ]
    assert ask(store, "SELECT reason FROM rejections") == [{"reason": "not_json"}]


def test_the_manual_names_every_column_of_every_view(store):
    manual = (Path(__file__).parents[2] / "docs" / "views.md").read_text(encoding="utf-8")
    views = ask(store, "SELECT name FROM system.tables WHERE database = currentDatabase() AND engine = 'View'")
    assert len(views) > 14
    for view in {view["name"] for view in views} - {"conversation_definition", "changed_conversations", *LIKE_OTHERS}:
        section = manual.partition(f"## `{view}`")[2].partition("\n## ")[0]
        assert {column["name"] for column in ask(store, f"DESCRIBE {view}")} <= set(re.findall(r"`(\w+)`", section)), (
            view
        )
    for example in re.findall(r"```sql\n(.*?)```", manual, re.DOTALL):
        ask(store, example)
