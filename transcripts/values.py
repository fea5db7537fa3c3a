"""Single values, as JSON, spreadsheets and Parquet hold them."""

import json
import math
import re
from collections.abc import Sequence
from contextlib import suppress

from tonewire.transcripts.errors import InvalidTurn
from tonewire.transcripts.limits import MAX_DEPTH
from tonewire.transcripts.names import bare

Fields = dict[str, object]

_BLANKS = frozenset(["", "null", "NULL", "\\N", "None", "nan", "NaN", "NaT", "n/a", "N/A", "#N/A"])
_OFFSET = re.compile(r"(?:(\d{1,4}):)?(\d{1,4}):(\d\d(?:[.,]\d{1,9})?)")
TOO_DEEP = f"the JSON is nested over the limit of {MAX_DEPTH} levels"


def parse_json(text: str) -> object:
    """Raises `InvalidTurn`."""
    try:
        value = json.loads(text)
    except json.JSONDecodeError as error:
        raise InvalidTurn("not_json", json_fault(error)) from None
    except ValueError:
        raise InvalidTurn("too_large", "a number has thousands of digits") from None
    except RecursionError:
        raise InvalidTurn("too_large", TOO_DEEP) from None
    if text.count("{") + text.count("[") > MAX_DEPTH and too_deep(value):
        raise InvalidTurn("too_large", TOO_DEEP)
    return value


def json_fault(error: json.JSONDecodeError) -> str:
    """Without the text around the fault, which may be a customer's."""
    if error.doc.startswith(("//", "#", "```"), error.pos):
        return "not JSON: remove the comment or code fence"
    if error.doc.startswith("}", error.pos) and error.msg.startswith("Expecting property"):
        return "not JSON: remove the comma before the closing brace"
    return f"not JSON: {error.msg.removesuffix(' at')}"


def too_deep(value: object) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        if not (holders := [each for each in level if isinstance(each, dict | list)]):
            return False
        level = [inner for each in holders for inner in (each.values() if isinstance(each, dict) else each)]
    return True


def opened(value: object) -> object:
    """The list or object that a string spells in JSON, as a table's cell must. Any other value as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        with suppress(InvalidTurn):
            return parse_json(value)
    return value


def inside(value: object, path: Sequence[str]) -> object:
    """What lies at the end of a path of names, in any spelling, and list positions. None if it leads nowhere."""
    for step in path:
        value = opened(value)
        if isinstance(value, dict):
            name = step if step in value else next((name for name in value if bare(str(name)) == bare(step)), None)
            value = value.get(name)
        elif isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            value = value[int(step)]
        else:
            return None
    return value


def is_blank(value: object) -> bool:
    if isinstance(value, str):
        return value.strip() in _BLANKS
    return value is None or (isinstance(value, float) and math.isnan(value))


def as_text(value: object, field: str) -> str:
    """Spreadsheets turn what looks like a number or a date into one, and Parquet may hold text as bytes."""
    if isinstance(value, str):
        return value
    if isinstance(value, dict | list):
        raise InvalidTurn(
            "invalid_field", f"`{field}` is a list or an object; name the value inside it with --map {field}=NAME.INNER"
        )
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, float) and not math.isfinite(value):
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def as_number(value: object) -> float | None:
    try:
        number = float(str(value))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def as_sequence(value: object) -> float | None:
    """A number, or an offset into a call as seconds. Raises `InvalidTurn`."""
    if (number := as_number(value)) is not None or is_blank(value):
        return number
    if not (offset := _OFFSET.fullmatch(str(value).strip())):
        raise InvalidTurn(
            "invalid_field", "`sequence` is neither a number nor [h:]mm:ss; to leave it out, use --map sequence="
        )
    return int(offset[1] or 0) * 3600 + int(offset[2]) * 60 + float(offset[3].replace(",", "."))
