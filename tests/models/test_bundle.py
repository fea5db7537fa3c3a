import json
import shutil

import pytest

from tonewire.models import InvalidBundle, Labeller
from tonewire.models.bundle import CARD, MANIFEST, STARTER, load_bundle

CONTENT = sorted(load_bundle().content)


@pytest.fixture
def copy(tmp_path):
    return shutil.copytree(STARTER, tmp_path / "bundle")


def test_the_starter_is_small_and_holds_only_what_the_format_names():
    assert {path.name for path in STARTER.iterdir()} == {*CONTENT, MANIFEST, CARD}
    assert sum(path.stat().st_size for path in STARTER.iterdir()) < 40_000_000
    assert load_bundle().id in (STARTER / CARD).read_text(encoding="utf-8")


def test_a_bundles_id_comes_from_its_content_alone(copy):
    (copy / CARD).write_text("Our own notes.")
    assert load_bundle(copy).id == load_bundle().id


@pytest.mark.parametrize("name", [*CONTENT, MANIFEST])
def test_a_cut_or_missing_file_is_refused(copy, name):
    (copy / name).write_bytes((copy / name).read_bytes()[:-2])
    with pytest.raises(InvalidBundle, match="damaged"):
        Labeller(copy)
    (copy / name).unlink()
    with pytest.raises(InvalidBundle, match=name):
        Labeller(copy)


def test_a_later_format_asks_for_an_upgrade(copy):
    (copy / MANIFEST).write_text(json.dumps({"format": 99}))
    with pytest.raises(InvalidBundle, match="upgrade Tonewire"):
        Labeller(copy)
