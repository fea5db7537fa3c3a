import re

from tests.rig.command import tonewire, write_lines


def test_the_demo_shows_both_languages_and_reads_its_summary_back(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    result = tonewire("demo", "--seconds", 3, "--rate", 30)
    assert result.returncode == 0, result.stderr
    shown = re.findall(r"^chat-\d+ ", result.stdout, re.MULTILINE)
    assert f"ClickHouse: {len(shown)} turns" in result.stdout
    assert re.search("[가-힣]", result.stdout)
    assert "negative" in result.stdout
    assert not list(tmp_path.glob("tonewire-*"))


def test_the_demo_plays_a_users_file_to_its_end_and_shows_its_text_as_text(tmp_path):
    rows = [{"text": "[bold red]hello[/]"}, {"text": "\x1b[2Jgoodbye"}, {"role": "customer"}]
    result = tonewire("demo", write_lines(tmp_path / "mine.jsonl", rows))
    assert result.returncode == 1
    assert "line 3: no `text` field" in result.stderr
    assert "2 turns in 2 conversations" in result.stdout
    assert "[bold red]hello[/]" in result.stdout
    assert "\x1b" not in result.stdout
