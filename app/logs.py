"""Log lines, as text or JSON, without what an exception or a library might quote of a record or a password."""

import logging
import os
import sys
import threading
import traceback
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Literal

import msgspec

from tonewire.transcripts.errors import TonewireError

log = logging.getLogger(__name__)


class LogSettings(msgspec.Struct, frozen=True):
    log_format: Annotated[Literal["text", "json"], msgspec.Meta(description="json writes one object a line.")] = "text"
    log_error_messages: Annotated[
        bool, msgspec.Meta(description="Also log unexpected errors' messages, which may quote customers or secrets.")
    ] = False


class _Lines(logging.Formatter):
    # The variable counts before the settings are read, since reading them may fail.
    settings = LogSettings("json" if os.environ.get("TONEWIRE_LOG_FORMAT") == "json" else "text")
    timestamps = False

    def format(self, record: logging.LogRecord) -> str:
        message = self._message(record)
        error = record.exc_info[1] if record.exc_info else None
        trace = {"error": type(error).__name__, "traceback": self._trace(error)} if error else {}
        if is_json():
            time = datetime.fromtimestamp(record.created, UTC)
            line = {"time": time, "level": record.levelname.lower(), "logger": record.name, "message": message}
            valid = {name: _encodable(value) for name, value in (line | trace).items()}
            return msgspec.json.encode(valid).decode()
        lead = f"{self.formatTime(record)} {record.levelname} {record.name}" if self.timestamps else "tonewire"
        return f"{lead}: {message}" + (f"\n{trace['traceback']}" if trace else "")

    def _message(self, record: logging.LogRecord) -> str:
        """A library's line keeps its words and numbers. The objects in it, and further lines, may be records."""
        if self.settings.log_error_messages:
            return record.getMessage()
        # The name is not enough, since Faust logs under the module of our subclasses.
        module = sys.modules.get(record.name) if record.name.startswith("tonewire.") else None
        ours = module is not None and module.__file__ == record.pathname

        def safe(value: object) -> object:
            if isinstance(value, BaseException):
                return self._error(value)
            return value if ours or isinstance(value, str | int | float | None) else type(value).__name__

        text, given = str(safe(record.msg)), record.args
        if given:
            with suppress(TypeError, ValueError):  # Or logging would print the arguments whole.
                text %= tuple(map(safe, given)) if isinstance(given, tuple) else given if ours else safe(given)
        return text if ours else text.partition("\n")[0]

    def _error(self, error: BaseException) -> str:
        if isinstance(error, TonewireError):
            return str(error)
        shown = self.settings.log_error_messages or (isinstance(error, OSError) and error.errno)
        return f"{type(error).__name__}: {error}" if shown else type(error).__name__

    def _trace(self, error: BaseException | None) -> str:
        chain: list[BaseException] = []
        while error and error not in chain:
            chain.insert(0, error)
            error = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
        return "\nwhich led to:\n".join(
            "".join(traceback.format_tb(each.__traceback__)) + self._error(each) for each in chain
        )


_lines = _Lines()


def configure(settings: LogSettings) -> None:
    _lines.settings = settings
    start(_lines.timestamps)


def current() -> LogSettings:
    return _lines.settings


def is_json() -> bool:
    return _lines.settings.log_format == "json"


def start(timestamps: bool) -> None:
    _lines.timestamps = timestamps
    handler = logging.StreamHandler()
    handler.setFormatter(_lines)
    logging.basicConfig(level=logging.ERROR, handlers=[handler], force=True)
    logging.getLogger("tonewire").setLevel(logging.INFO)
    logging.getLogger("kafka").setLevel(logging.CRITICAL)  # It logs every retry. What fails for good is raised.
    if timestamps or is_json():  # What a service prints is kept, and read by others.
        logging.captureWarnings(True)
        logging.getLogger("py.warnings").setLevel(logging.WARNING)
        sys.excepthook = lambda _, error, __: _crashed(error)
        threading.excepthook = lambda ended: _crashed(ended.exc_value)


def tell(message: object) -> None:
    level = logging.ERROR if isinstance(message, Exception) else logging.INFO
    log.log(level, "%s", message)


def _crashed(error: BaseException | None) -> None:
    if not isinstance(error, SystemExit):
        log.critical("unexpected error", exc_info=error)


def _encodable(value: object) -> object:
    """A file's name may hold bytes that are not UTF-8."""
    return value.encode(errors="replace").decode() if isinstance(value, str) else value
