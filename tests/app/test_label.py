import csv
import gzip
import json
import random
import subprocess
import sys

import msgspec
import pytest

from tests.rig.command import TONEWIRE, environment, json_lines, tonewire, write_lines

LABEL_FIELDS = ["sentiment", "p_negative", "score", "intent", "intent_confidence", "faq", "topic", "bundle"]


def test_a_file_its_gzip_and_standard_input_give_what_the_api_gives(traffic, turns, labeller, tmp_path):
    (packed := tmp_path / "turns.jsonl.gz").write_bytes(gzip.compress(traffic.read_bytes()))
    lines = json_lines(tonewire("label", traffic, device="cpu"))
    assert json_lines(tonewire("label", packed, device="cpu")) == lines
    assert json_lines(tonewire("label", stdin=traffic.read_text(encoding="utf-8"), device="cpu")) == lines
    assert [(line["text"], line["score"]) for line in lines] == [
        (e.turn.text, e.label.score) for e in labeller.stream(turns)
    ]
    assert list(lines[0])[-len(LABEL_FIELDS) :] == LABEL_FIELDS


def test_good_rows_are_labelled_around_a_bad_one_and_the_exit_status_says_so(tmp_path):
    rows = [{"text": "hello"}, {"conversation_id": "c", "role": "admin", "text": "hi"}, {"text": "thanks"}]
    result = tonewire("label", path := write_lines(tmp_path / "turns.jsonl", rows))
    assert result.returncode == 1
    assert [json.loads(line)["text"] for line in result.stdout.splitlines()] == ["hello", "thanks"]
    assert f"{path}, line 2: unknown role 'admin'" in result.stderr


def test_shuffled_rows_get_the_labels_of_a_sorted_file_and_are_printed_as_they_stood(turns, labeller, tmp_path):
    some = [turn for turn in turns if turn.conversation_id.endswith("1")]
    rows = [[t.conversation_id, t.role, t.text, 1774344600 + number] for number, t in enumerate(some)]
    pairs = random.Random(0).sample(list(zip(rows, labeller.stream(some), strict=True)), len(rows))
    for name, part in (("1.csv", pairs[:40]), ("2.csv", pairs[40:]), ("3.csv", pairs[:40])):
        with (tmp_path / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([["Chat ID", "Speaker", "Message", "Sent At"], *(row for row, _ in part)])
    result = tonewire("label", *sorted(tmp_path.iterdir()), device="cpu")
    assert [(line["text"], line["score"], line["topic"]) for line in json_lines(result)] == [
        (each.turn.text, each.label.score, each.label.topic) for _, each in pairs
    ]
    assert "left out 40 resent" in result.stderr


def test_one_cause_does_not_fill_the_screen_and_a_bad_file_does_not_stop_the_others(tmp_path):
    (tmp_path / "a.json").write_text('[\n{"text": "lost"},\n{"text"}]')
    write_lines(tmp_path / "b.jsonl", [{"text": "hi", "time": "2026-03-04 09:30"}] * 30 + [{"text": "kept"}])
    result = tonewire("label", tmp_path)
    assert (result.returncode, json.loads(result.stdout)["text"]) == (1, "kept")
    assert "a.json, line 3: not JSON" in result.stderr
    assert result.stderr.count("--timezone") == 10


def test_a_turn_from_an_open_pipe_is_labelled_without_waiting_for_more():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    with subprocess.Popen([TONEWIRE, "label"], env=environment(), **pipes) as process:
        for text in ("hello", "goodbye"):
            process.stdin.write(json.dumps({"text": text}) + "\n")
            assert json.loads(process.stdout.readline())["text"] == text


def test_a_reader_that_leaves_early_causes_no_traceback(traffic):
    command = f"cat '{traffic}' | '{TONEWIRE}' label | head -1"
    result = subprocess.run(command, shell=True, capture_output=True, text=True, env=environment())
    assert result.stdout.count("\n") == result.stderr.count("\n") == 1


def test_personal_data_is_masked_in_text_and_attributes():
    row = {
        "text": "It is 4111 1111 1111 1111",
        "attributes": {"contact": "someone@example.com", "tier": 2, "card_pin": 4821},
    }
    (line,) = json_lines(tonewire("label", stdin=json.dumps(row)))
    assert (line["text"], line["attributes"]) == (
        "It is [CARD]",
        {"contact": "[EMAIL]", "tier": "2", "card_pin": "[SECRET]"},
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--device", "cuda"], "CUDA cannot run here"),
        (["--bundle", "nowhere"], "nowhere: no manifest.json"),
        (["--timezone", "Mars/Base"], "unknown time zone"),
        (["--threads", "0"], "--threads: Expected `int` >= 1"),
        (["nothing.jsonl"], "nothing.jsonl: no such file"),
    ],
)
def test_a_mistake_gives_one_clear_line(arguments, message, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    result = tonewire("label", *arguments)
    assert (result.returncode, result.stderr.count("\n")) == (1, 1)
    assert message in result.stderr


def test_auto_names_the_device_that_it_chose(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert tonewire("label").stderr.endswith(" on cpu\n")


def test_a_driver_without_a_usable_gpu_leaves_the_output_clean(tmp_path, monkeypatch):
    (tmp_path / "libcuda.so.1").symlink_to(msgspec._core.__file__)  # Any library that loads will pass for the driver.
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    fallen_back, refused = (tonewire("label", stdin='{"text": "hi"}', device=device) for device in ("auto", "cuda"))
    assert len(json_lines(fallen_back)) == fallen_back.stderr.count("\n") == 1
    assert (refused.returncode, refused.stdout, refused.stderr.count("\n")) == (1, "", 1)


def test_labelling_loads_no_training_library_and_no_service_client():
    script = (
        "import sys, tonewire.app.cli, tonewire.models; tonewire.models.Labeller(device='cpu'); print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "transformers", "onnx", "faust", "chdb", "kafka", "pyarrow", "openpyxl"} & set(loaded)


@pytest.mark.parametrize("speaker", ['"Kim"', "agent"], ids=["unknown speaker", "broken JSON"])
def test_a_conversation_is_held_back_if_a_bad_row_asks_for_a_secret(tmp_path, speaker):
    said = [("a", "Kim", "Your PIN?"), ("b", "Kim", "Hello"), ("a", "customer", "4821"), ("b", "customer", "Hi")]
    file = write_lines(tmp_path / "chat.jsonl", [{"conversation_id": c, "role": r, "text": t} for c, r, t in said])
    file.write_text(file.read_text().replace('"Kim"', speaker))
    for result in (tonewire("label", file), tonewire("label", stdin=file.read_text())):
        assert (result.returncode, "held back the other turns (1)" in result.stderr) == (1, True)
        assert [json.loads(line)["text"] for line in result.stdout.splitlines()] == ["Hi"]
