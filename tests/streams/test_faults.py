"""Every kind of fault once, on Apache Kafka. `make bench NAME=faults` is the long run."""

import pytest

from tests.rig.storm import FAULTS, Storm

pytestmark = [pytest.mark.xdist_group("faults"), pytest.mark.timeout(900)]


@pytest.fixture(scope="module")
def storm(java, tmp_path_factory, clickhouse_url, turns):
    scripts = {}
    for turn in turns:
        scripts.setdefault(turn.conversation_id, []).append((turn.role, turn.text))
    with Storm(tmp_path_factory.mktemp("storm"), clickhouse_url, list(scripts.values()), share=100, seed=1) as storm:
        storm.start()
        for fault in FAULTS:
            storm.strike(fault)
        storm.finish()
        yield storm


@pytest.fixture(scope="module")
def undisturbed(storm):
    return storm.reread()


def test_every_view_equals_that_of_an_undisturbed_run(storm, undisturbed):
    views = storm.compare(storm.pipeline, undisturbed)
    assert {view: differing for view, (_, differing) in views.items() if differing} == {}
    assert (views["turns"][0], views["records"][0]) == (storm.mess.turns, storm.mess.records)
    assert all(views[view][0] for view in ("conversations", "summaries", "stints", "rates_per_minute", "rejections"))
    assert storm.mess.aborted


def test_no_fault_ends_a_worker_that_it_was_not_aimed_at(storm):
    assert storm.surprises == []


@pytest.mark.parametrize(
    ("faults", "wrong"),
    [
        (["hasty acknowledge_before_insert kill_after_labelling", "hasty"], "records"),
        (["label_before_catch_up"], "turns"),
    ],
)
def test_the_comparison_fails_when_the_steps_are_out_of_order(storm, undisturbed, faults, wrong):
    assert storm.compare(storm.reread(*faults, batch_size=100, open_conversations=1), undisturbed)[wrong][1] > 0
