from pathlib import Path

import msgspec

from tests.rig.command import json_lines, tonewire
from tonewire.app.groups import GROUPS

NOON = '{"text": "hi", "time": "2026-01-05T12:00:00"}'


def test_a_flag_beats_a_variable_which_beats_the_file(tmp_path):
    (config := tmp_path / "tonewire.toml").write_text('timezone = "Asia/Seoul"\nbatch-size = 10')

    def hour(*flags, **variables):
        return json_lines(tonewire("label", *flags, stdin=NOON, config=config, **variables))[0]["time"][11:13]

    assert hour() == "03"
    assert hour(timezone="Europe/Paris") == "11"
    assert hour("--timezone", "UTC", timezone="Europe/Paris") == "12"


def test_a_list_comes_from_repeated_flags_a_variable_or_the_file(tmp_path):
    row = '{"data": {"words": "see AB 12 and K9"}, "role": "Kim Lee"}'

    def read(*flags, toml="", **variables):
        (config := tmp_path / "tonewire.toml").write_text(toml)
        (line,) = json_lines(tonewire("label", *flags, stdin=row, config=config, **variables))
        return line["role"], line["text"]

    expected = "agent", "see [CUSTOM] and [CUSTOM]"
    assert (
        read("--map", "text=data.words", "--map", "agent=Kim Lee", "--mask", r"AB \d{1,3}", "--mask", "K9") == expected
    )
    assert read(map="text=data.words, agent=Kim Lee", mask="AB \\d{1,3}\nK9") == expected
    assert (
        read(toml="mask = 'see'\n[map]\ntext = 'data.words'\nagent = ['Kim Lee', 'Park']", mask='["AB 12", "K9"]')
        == expected
    )
    assert read(toml="mask = ['AB 12', 'K9']\nmap = ['text=data.words', 'agent=*']") == expected


def test_a_misspelt_setting_is_refused(tmp_path):
    (config := tmp_path / "tonewire.toml").write_text('brokers = "kafka:9092"')
    result = tonewire("label", config=config)
    assert result.returncode == 1
    assert "unknown setting 'brokers'" in result.stderr


def test_help_does_not_show_secrets_from_the_file(tmp_path):
    (config := tmp_path / "tonewire.toml").write_text(
        f'id_key = "{"s3cret" * 6}"\nclickhouse_url = "http://a:s3cret@b"'
    )
    result = tonewire("worker", "--help", config=config)
    assert "--id-key" in result.stdout
    assert "s3c" not in result.stdout


def test_the_manual_lists_every_setting_with_its_default():
    manual = "".join(page.read_text(encoding="utf-8") for page in (Path(__file__).parents[2] / "docs").glob("*.md"))
    for field in (field for group in GROUPS for field in msgspec.structs.fields(group)):
        assert f"| `{field.name}` | {'unset' if field.default is None else f'`{field.default}`'} |" in manual
