import re
import time
from contextlib import closing

from tests.rig.broker import wait_until
from tests.rig.command import tonewire, write_lines
from tests.rig.service import Service
from tests.rig.web import export, get


def test_the_demo_has_days_of_history_and_announces_and_explains_a_billing_incident(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    with closing(Service(tmp_path / "log", "demo", "--speed", 8, dashboard_port=0)) as demo:
        url = demo.dashboard()
        assert len({point["start"][:10] for point in export(f"{url}/?range=all") if int(point["conversations"])}) >= 4
        demo.wait_for(r"#1 Negative conversations are up .*billing.*\n.*\n  Intents: billing.*\n  Words: \w")
        assert "Incident 1" in get(url)
        assert demo.stop() == 0
    assert re.search(r"^chat-\d+ .*[가-힣]", demo.log(), re.MULTILINE)
    assert "Read back from ClickHouse" in demo.log()
    assert not list(tmp_path.glob("tonewire-*"))


def test_a_users_file_is_shown_at_its_own_times_with_suggested_replies_until_ctrl_c(tmp_path, reader, knowledge):
    rows = [{"text": "When does the shop close?", "time": f"2024-0{month}-05T10:00:00Z"} for month in (1, 4)]
    settings = {"dashboard_port": 0, "knowledge": knowledge, "data_dir": reader.parents[1]}
    with closing(Service(tmp_path / "log", "demo", write_lines(tmp_path / "old.jsonl", rows), **settings)) as demo:
        demo.wait_for("stored all 2 turns")
        listed = export(demo.dashboard().replace("/?", "/conversations?"))
        assert [row["started"][:10] for row in listed] == ["2024-01-05", "2024-04-05"]
        transcript = demo.dashboard().replace("/?", f"/conversation?id={listed[0]['conversation_id']}&")
        wait_until(lambda: "<mark>at five</mark>" in get(transcript) or time.sleep(1), "its draft")
        assert demo.stop() == 0


def test_the_demo_ends_after_its_seconds_and_shows_a_files_text_as_text(tmp_path):
    rows = [{"text": "[bold red]hello[/]"}, {"text": "\x1b[2Jgoodbye"}, {"role": "customer"}]
    result = tonewire("demo", write_lines(tmp_path / "mine.jsonl", rows), "--seconds", 5, dashboard_port=0)
    assert result.returncode == 1
    assert "line 3" in result.stderr
    assert "2 turns in 2 conversations" in result.stdout
    assert "[bold red]hello[/]" in result.stdout
    assert "\x1b" not in result.stdout
