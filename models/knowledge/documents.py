"""From one file of the knowledge folder to its passages."""

from pathlib import Path, PurePosixPath
from typing import NamedTuple

from selectolax.lexbor import LexborHTMLParser

from tonewire.models.knowledge.cutting import Block, Heading, cut
from tonewire.models.knowledge.faq_list import NO_FAQ_LIST, read_faq
from tonewire.models.knowledge.markdown import markdown_blocks
from tonewire.models.knowledge.page import page_blocks
from tonewire.models.knowledge.passage import Passage
from tonewire.models.knowledge.plain_text import text_blocks
from tonewire.transcripts.errors import TonewireError
from tonewire.transcripts.kinds.records import no_header
from tonewire.transcripts.kinds.text import not_encoded
from tonewire.transcripts.paths import name_of

MAX_FILE_BYTES = 10_000_000

MARKDOWN, TEXT, PAGES = (".md", ".markdown"), (".txt", ".text"), (".html", ".htm", ".xhtml")
_TABLES = (".csv", ".tsv", ".xlsx", ".jsonl", ".ndjson")
_OTHER_DOCUMENTS = (
    *(".pdf", ".doc", ".docx", ".odt", ".rtf", ".pages", ".hwp", ".hwpx", ".ppt", ".pptx", ".xls", ".ods", ".numbers"),
    *(".mht", ".mhtml", ".webarchive", ".epub", ".eml", ".rst", ".adoc", ".mdx", ".json", ".zip"),
)
SUFFIXES = frozenset([*MARKDOWN, *TEXT, *PAGES, *_TABLES, *_OTHER_DOCUMENTS])
"""Of the files that somebody may expect to be read. Any other, such as an image, is passed over in silence."""
_NOT_UTF8 = "not UTF-8; save it as UTF-8"


class Document(NamedTuple):
    passages: list[Passage]
    wordings: dict[Passage, list[str]]
    """The questions of its FAQ entries."""
    problems: list[str]
    """Of rows that were left out."""


def read_document(path: Path, file: str) -> Document:
    """`file` is the name that passages cite. Raises `TonewireError` with the cause alone, or `OSError`."""
    suffix = PurePosixPath(file).suffix.lower()
    if suffix in _OTHER_DOCUMENTS:
        raise TonewireError(f"{suffix} files are not read; save it as HTML, Markdown or text, or a FAQ list as CSV")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise TonewireError(f"over the limit of {MAX_FILE_BYTES // 10**6} MB; split it, or save it without images")
    if suffix in _TABLES:
        return _faq_list(path, file)
    if not (passages := passages_of(file, path.read_bytes())):
        raise TonewireError("it holds no text to quote")
    return Document(passages, {}, [])


def passages_of(file: str, content: bytes) -> list[Passage]:
    """The suffix of `file` says whether it is HTML, Markdown or text."""
    name = PurePosixPath(file)
    try:
        blocks = _blocks(name.suffix.lower(), content)
    except UnicodeDecodeError:
        raise TonewireError(_NOT_UTF8) from None
    except RecursionError:
        raise TonewireError("its elements are nested too deeply; close its tags") from None
    titled = blocks and isinstance(blocks[0], Heading) and blocks[0].level == 0
    return cut(file, blocks if titled else [Heading(1, name.stem.replace("_", " ").replace("-", " ")), *blocks])


def _blocks(suffix: str, content: bytes) -> list[Block]:
    if suffix in PAGES:
        blocks = page_blocks(LexborHTMLParser(content, encoding=True))
        if "\ufffd".encode() not in content and any("\ufffd" in block.text for block in blocks):
            raise TonewireError("not in the encoding that it declares, or else UTF-8; save it as UTF-8")
        return blocks
    if "\0" in (text := content.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")):
        raise TonewireError(_NOT_UTF8)
    return markdown_blocks(text) if suffix in MARKDOWN else list(text_blocks(text))


def _faq_list(path: Path, file: str) -> Document:
    try:
        wordings, problems = read_faq(path, file)
    except TonewireError as error:  # The readers of transcripts advise options that a knowledge folder does not have.
        cause = str(error).removeprefix(name_of(str(path))).lstrip(":, ")
        cause = cause.replace(not_encoded("utf-8"), _NOT_UTF8).replace(str(no_header()), NO_FAQ_LIST)
        raise TonewireError(cause) from None
    return Document(list(wordings), wordings, problems)
