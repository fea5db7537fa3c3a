from pathlib import Path

import msgspec
import pytest

from tests.rig.command import json_lines, tonewire
from tonewire.app.groups import GROUPS

NOON = '{"text": "hi", "time": "2026-01-05T12:00:00"}'
SECRETS = {name: "s3cret" * 6 for group in GROUPS for name in group.__struct_fields__ if name.endswith("password")}
SECRETS |= {"id_key": "s3cret" * 6, "clickhouse_url": "http://a:s3cret@b", "notify": "json://b/s3cret"}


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


def test_any_setting_may_stand_in_a_file_of_its_own(tmp_path):
    (zone := tmp_path / "zone").write_bytes(b"\xef\xbb\xbfAsia/Seoul\r\n")
    (masks := tmp_path / "masks").write_text("h i\nhi\n")
    (config := tmp_path / "tonewire.toml").write_text(f"timezone = 'Europe/Paris'\nmask_file = '{masks}'")

    def read(**variables):
        (line,) = json_lines(tonewire("label", stdin=NOON, config=config, timezone_file=zone, **variables))
        return line["time"][11:13], line["text"]

    assert read() == ("03", "[CUSTOM]")
    assert read(timezone="UTC") == ("12", "[CUSTOM]")


@pytest.mark.parametrize(("content", "expected"), [(None, "cannot read"), ("\n", "is empty"), ("s3cret", ">= 32")])
def test_a_bad_secret_file_is_named_by_its_variable(content, expected, tmp_path):
    if content:
        (tmp_path / "s3cret").write_text(content)
    result = tonewire("label", id_key_file=tmp_path / "s3cret")
    assert result.returncode == 1
    assert "TONEWIRE_ID_KEY_FILE" in result.stderr and expected in result.stderr
    assert "s3cret" not in result.stderr


def test_help_does_not_show_secrets_from_anywhere(tmp_path):
    (config := tmp_path / "tonewire.toml").write_text("".join(f"{n} = '{value}'\n" for n, value in SECRETS.items()))
    (secret := tmp_path / "secret").write_text("s3cret" * 6)
    for settings in ({"config": config}, SECRETS, {f"{name}_file": secret for name in SECRETS}):
        result = tonewire("doctor", "--help", **settings)
        assert "--id-key" in result.stdout
        assert "s3c" not in result.stdout + result.stderr


def test_no_settings_show_a_secret_when_printed():
    for group in GROUPS:
        own = {name: value for name, value in (SECRETS | {"kafka_user": "me"}).items() if name in group.__annotations__}
        assert "s3c" not in repr(group(**own))


def test_the_manual_lists_every_setting_with_its_default():
    manual = "".join(page.read_text(encoding="utf-8") for page in (Path(__file__).parents[2] / "docs").glob("*.md"))
    for field in (field for group in GROUPS for field in msgspec.structs.fields(group)):
        assert f"| `{field.name}` | {'unset' if field.default is None else f'`{field.default}`'} |" in manual
