"""The FAQ list: a table of questions and answers, as docs/training.md defines it."""

import re
from pathlib import Path

from tonewire.models.knowledge.cutting import tidy
from tonewire.models.knowledge.page import RAISED
from tonewire.models.knowledge.passage import Passage
from tonewire.transcripts.errors import InvalidTurn, TonewireError
from tonewire.transcripts.kinds import read_records
from tonewire.transcripts.labelled import answer_of, entry_of, paraphrases_of
from tonewire.transcripts.mapping import FieldMap
from tonewire.transcripts.markup import plain
from tonewire.transcripts.order import Row
from tonewire.transcripts.turn import Turn
from tonewire.transcripts.values import as_text

MAX_ANSWER_CHARACTERS = 5_000
NO_FAQ_LIST = "it is no FAQ list; head its columns `question` and `answer`, or save it as a Markdown or HTML table"
_STRUCK = re.compile(r"<(del|s|strike)(?: [^<>]*)?>.*?</\1>", re.I | re.S)
_FOOTNOTE = re.compile(r"<sup(?: [^<>]*)?>.*?</sup>", re.I | re.S)


def read_faq(path: Path, file: str) -> tuple[dict[Passage, list[str]], list[str]]:
    """Each entry with its wordings, and what is wrong with the rows that were left out."""
    mapping = FieldMap()
    names: dict[str, str] = {}
    wordings: dict[str, list[str]] = {}
    answers: dict[str, set[str]] = {}
    problems, answered = [], False
    for place, record in read_records(str(path), mapping, "utf-8", lambda _: None):
        try:
            row = _row(record, mapping, place)
            answered |= "answer" in row.fields
            if (name := entry_of(row, row.turn.text, names)) is None:
                raise TonewireError(f"{place}: the `answer` is empty")
            if len(answer := answer_of(row) or "") > MAX_ANSWER_CHARACTERS:
                raise TonewireError(f"{place}: the answer is over {MAX_ANSWER_CHARACTERS:,} characters; shorten it")
            if name:
                wordings.setdefault(name, []).extend([row.turn.text, *map(tidy, paraphrases_of(row))])
                answers.setdefault(name, set()).update(filter(None, [_as_seen(answer)]))
        except InvalidTurn as error:
            problems.append(str(error.at(place)))
        except TonewireError as error:
            problems.append(str(error))
    if not answered:
        raise TonewireError(NO_FAQ_LIST)
    entries = {}
    for name, given in answers.items():
        if len(given) == 1:
            entries[Passage(file, wordings[name][0], given.pop(), tidy(name))] = wordings[name]
        else:
            problems.append(f"the entry {name[:60]!r} has {len(given)} answers; give it one")
    return entries, problems


def _row(record: object, mapping: FieldMap, place: str) -> Row:
    if isinstance(record, InvalidTurn):
        raise record
    if not isinstance(record, dict):
        raise InvalidTurn("not_json", "not a JSON object with a `question`")
    fields = mapping.fields(record, {})
    if not (question := tidy(plain(as_text(fields.get("text") or "", "question")))):
        raise InvalidTurn("missing_field", "the `question` is empty")
    return Row(Turn(None, "customer", question), fields, place)


def _as_seen(answer: str) -> str:
    """Losing only its tags, "<del>$6</del> $4<sup>1</sup>" would be "$6 $41"."""
    answer = _FOOTNOTE.sub(lambda raised: plain(raised[0]).translate(RAISED), _STRUCK.sub("", answer))
    return "\n".join(filter(None, map(tidy, plain(answer).splitlines())))
