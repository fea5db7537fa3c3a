"""Storing, promoting and following bundles, on the ClickHouse engine."""

import shutil
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Barrier

import msgspec
import pytest
from msgspec.structs import replace

from tests.rig.bundles import damage, with_threshold
from tests.rig.command import json_lines, tonewire
from tests.rig.database import ask
from tonewire.analytics import bundles, promotions, pruning
from tonewire.analytics.alerts.bundle_fault import BundleAlarm
from tonewire.analytics.alerts.receivers import Receiver
from tonewire.analytics.bundles import add_bundle, export_bundle, fetch_bundle, read_bundles
from tonewire.analytics.database import Database
from tonewire.analytics.following import Follower
from tonewire.analytics.promotions import Overtaken, live_bundle, promote_bundle, read_promotions, roll_back
from tonewire.models.bundle import CONTEXT, DESCRIPTION, InvalidBundle, load_bundle, manifest_of
from tonewire.models.settings import ModelSettings
from tonewire.transcripts.errors import TonewireError

MODELS = ModelSettings(device="cpu")


@pytest.fixture
def hollow(store, tmp_path, monkeypatch):
    """Stores a bundle with no networks, which is quick, and spares it the trial. Its folder is named by its id."""
    monkeypatch.setattr(promotions, "tried_labeller", lambda *_: None)
    starter = load_bundle()

    def add(**verdict):
        description = msgspec.json.encode(replace(starter.description, credit=uuid.uuid4().hex))
        content = dict.fromkeys(starter.content, b"shared") | {DESCRIPTION: description}
        export_bundle(replace(starter, content=content), folder := tmp_path / manifest_of(content).id)
        if verdict.pop("stored", True):
            add_bundle(store.database, load_bundle(folder), **verdict)
        return folder.name, replace(MODELS, bundle=str(folder))

    return add


def test_rollbacks_lead_back_to_the_first_bundle_though_its_folder_is_gone(store, hollow):
    database, (first, setting), (second, _), (third, _) = store.database, hollow(stored=False), hollow(), hollow()
    promote_bundle(database, second, setting, reason="why", author="who")
    promote_bundle(database, third, MODELS)
    shutil.rmtree(setting.bundle)
    assert [roll_back(database, MODELS).bundle for _ in range(2)] == [second, first]
    with pytest.raises(TonewireError, match="no promotion to roll back"):
        roll_back(database, MODELS)
    history = read_promotions(database)
    assert [step.action for step in history] == ["promote", "promote", "rollback", "rollback"]
    assert (history[0].author, history[0].reason, history[0].previous) == ("who", "why", first)
    assert ask(store, "SELECT count() AS files FROM bundle_file_rows") == [{"files": 4}]


def test_only_force_promotes_what_the_gate_refused_or_compared_with_another(store, hollow):
    database, (first, setting) = store.database, hollow()
    refused, _ = hollow(gate="refused", compared_with=first, note="worse in Korean")
    passed, _ = hollow(gate="passed", compared_with=first)
    add_bundle(database, fetch_bundle(database, refused), note="added again by hand")
    with pytest.raises(TonewireError, match=r"worse in Korean.*--force"):
        promote_bundle(database, refused, setting)
    assert promote_bundle(database, refused, setting, force=True).action == "force"
    with pytest.raises(TonewireError, match=f"with {first}, but {refused} is live"):
        promote_bundle(database, passed, setting)
    with pytest.raises(Overtaken):
        promote_bundle(database, passed, setting, replacing=first, force=True)
    assert len(read_promotions(database)) == 1


def test_a_bundle_that_matches_its_manifest_but_cannot_label_is_not_promoted(store):
    content = load_bundle().content | {CONTEXT: b"no graph"}
    add_bundle(store.database, replace(load_bundle(), content=content))
    with pytest.raises(InvalidBundle, match="cannot label"):
        promote_bundle(store.database, manifest_of(content).id, MODELS, force=True)
    assert not read_promotions(store.database)


def test_of_promotions_at_the_same_moment_exactly_one_takes_effect(store, store_settings, hollow, monkeypatch):
    names, together, (live, setting) = [hollow()[0] for _ in range(6)], Barrier(6), hollow()
    promote_bundle(store.database, live, setting)
    monkeypatch.setattr(promotions, "tried_labeller", lambda *_: together.wait(60))

    def promote(name):
        with closing(Database(store_settings)) as database:
            return promote_bundle(database, name, MODELS, replacing=live)

    with ThreadPoolExecutor(6) as pool:
        tries = [pool.submit(promote, name) for name in names]
    (winner,) = (each.result().bundle for each in tries if not isinstance(each.exception(), Overtaken))
    store.database.command("OPTIMIZE TABLE promotion_rows FINAL")
    assert [step.bundle for step in read_promotions(store.database)] == [live, winner]


def test_a_setting_gives_way_to_a_promotion_only_if_its_bundle_was_live(store, hollow, caplog):
    (first, old), (new, _), (_, other) = hollow(stored=False), hollow(), hollow()
    assert live_bundle(store.database, old).id == first
    promote_bundle(store.database, new, old)
    assert live_bundle(store.database, old).id == new
    assert "remove the setting" in caplog.text
    with pytest.raises(TonewireError, match=f"bundles promote {other.bundle}"):
        live_bundle(store.database, other)


def test_a_process_that_starts_while_the_live_bundle_is_damaged_serves_the_one_before(store, hollow):
    database, (first, setting), (live, _) = store.database, hollow(), hollow()
    promote_bundle(database, live, setting)
    damage(database, fetch_bundle(database, live))
    follower = Follower(database, MODELS, read_promotions(database), lambda bundle: bundle.id)
    follower.check(database)
    assert follower.loaded == first and "model.json is damaged" in follower.fault
    roll_back(database, MODELS)
    follower.check(database)
    assert (follower.loaded, follower.fault) == (first, "")


def test_a_workers_fault_reaches_a_receiver_once_and_another_evaluator_resolves_it(store):
    database, heard, answers = store.database, [], iter([False, True, True])
    receiver = Receiver("hook", lambda notice: heard.append(notice) or next(answers))

    def report(alarm, fault, checks):
        database.insert("worker_rows", [{"worker": "w", "bundle": "old", "fault": fault}])
        for job in alarm.jobs([receiver]) * checks:
            job(database)

    alarm = BundleAlarm("", lambda: True)
    report(alarm, "cannot take up new", 1)
    report(alarm, "", 1)
    assert not heard
    report(alarm, "cannot take up new", 4)
    report(BundleAlarm("", lambda: True), "", 2)
    assert [notice.event for notice in heard] == ["opened", "opened", "resolved"]
    assert len({notice.id for notice in heard}) == 1 and "1 of 1 workers cannot take up new" in heard[0].summary


def test_old_refreshes_are_deleted_but_nothing_that_is_needed_or_shared(store, hollow, monkeypatch):
    monkeypatch.setattr(pruning, "_KEPT", 1)
    database, (first, setting) = store.database, hollow()
    old, previous, live, served, newest = (hollow(note="refresh 1")[0] for _ in range(5))
    for name in old, previous, live:
        promote_bundle(database, name, setting)
    database.insert("worker_rows", [{"worker": "w", "bundle": served}])
    pruning.prune_refreshed(database, sparing=old)
    assert old in read_bundles(database)
    pruning.prune_refreshed(database)
    assert list(read_bundles(database)) == [first, previous, live, served, newest]
    for name, reason in (live, "is live"), (previous, "rollback leads"), (served, "served by w"), (old, "no bundle"):
        with pytest.raises(TonewireError, match=reason):
            pruning.remove_bundles(database, [newest, name])
    pruning.remove_bundles(database, [newest])
    assert ask(store, "SELECT count() AS files FROM bundle_file_rows") == [{"files": 5}]
    assert live_bundle(database, replace(MODELS, bundle=old)).id == live
    assert roll_back(database, MODELS).bundle == previous
    with pytest.raises(TonewireError, match=f"{old} came before, but was removed"):
        roll_back(database, MODELS)


@pytest.mark.parametrize("inner", ["removal", "use"])
@pytest.mark.parametrize("use", ["promote", "add"])
def test_a_removal_at_the_same_moment_takes_nothing_that_is_promoted_or_added(store, hollow, monkeypatch, use, inner):
    database, (doomed, _) = store.database, hollow()
    bundle = fetch_bundle(database, doomed)
    if use == "add":  # Another, which shares every file but one.
        bundle = replace(bundle, content=bundle.content | {CONTEXT: b"its own"})
    else:
        promote_bundle(database, *hollow())

    def remove():
        pruning.remove_bundles(database, [doomed])

    def make_use():
        add_bundle(database, bundle) if use == "add" else promote_bundle(database, doomed, MODELS)

    def interrupt(module, name, other):
        def both(*given, **named):
            monkeypatch.setattr(module, name, usual)
            other()
            return usual(*given, **named)

        usual = getattr(module, name)
        monkeypatch.setattr(module, name, both)

    if inner == "use":
        interrupt(pruning, "delete", make_use)
        remove()
    else:
        interrupt(bundles if use == "add" else promotions, "this_user", remove)  # Just before its row is written.
        make_use()
    assert fetch_bundle(database, manifest_of(bundle.content).id).content == bundle.content


def test_the_commands_store_labels_by_the_promoted_bundle_and_export_the_starter(store, store_settings, tmp_path):
    settings = {name: getattr(store_settings, name) for name in ("clickhouse_url", "database", "id_key")}
    keener = with_threshold(tmp_path / "keener", 0.1)
    assert tonewire("bundles", "promote", keener, "--reason", "why", **settings).returncode == 0
    assert tonewire("label", "--store", stdin='{"text": "Hello there"}', **settings).returncode == 0
    assert ask(store, "SELECT bundle FROM turns") == [{"bundle": load_bundle(keener).id}]
    assert json_lines(tonewire("bundles", "history", **settings))[0]["reason"] == "why"
    assert tonewire("bundles", "export", load_bundle().id, tmp_path / "out", **settings).returncode == 0
    assert load_bundle(tmp_path / "out") == load_bundle()
    with pytest.raises(TonewireError, match="is there already"):
        export_bundle(load_bundle(), keener)
