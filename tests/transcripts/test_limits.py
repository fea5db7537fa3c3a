import json

import pytest

from tests.transcripts.oversized import OVERSIZED
from tests.transcripts.reading import read, refusals
from tonewire.transcripts import TonewireError
from tonewire.transcripts.kinds import json_text


@pytest.mark.parametrize("name", OVERSIZED)
def test_input_past_a_limit_is_refused_and_the_limit_is_named(tmp_path, name):
    with pytest.raises(TonewireError, match=r"over the limit of|unpacks to over"):
        refusals(tmp_path, OVERSIZED[name]())


@pytest.mark.parametrize("chunk", range(1, 40, 6))
def test_a_wrapped_list_longer_than_any_one_value_may_be_is_streamed(tmp_path, monkeypatch, chunk):
    monkeypatch.setattr(json_text, "MAX_ROW_CHARACTERS", 200)
    monkeypatch.setattr(json_text, "_CHUNK_CHARACTERS", chunk)
    rows = [{"text": f"안녕 {number}", "borrowed": False, "queue": None} for number in range(50)]
    content = json.dumps({"count": 50, "data": rows, "next": None}, indent=1)
    assert [turn.text for turn in read(tmp_path, content)] == [row["text"] for row in rows]
