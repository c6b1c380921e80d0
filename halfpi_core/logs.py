"""The one set-up of logging for Mind, the Hand and the web Face. A record is always one line on stderr.

Give ids as fields, with `extra={"event": "run.ended", "run": id}`. Never log a secret, or what somebody wrote.
"""

import json
import logging
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from datetime import UTC, datetime
from enum import StrEnum, auto
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from gateway_core import GatewayError
from halfpi_core._errors import HalfPiError
from halfpi_core._limits import LOG_FRAMES, LOG_TEXT_CHARS
from halfpi_core.console import printable

__all__ = ["Format", "FormatOption", "Level", "LevelOption", "logging_as"]

_OURS = ("gateway_core", "halfpi_core", "halfpi_mind", "halfpi_hand", "halfpi_face")
_NO_FIELDS = {*vars(logging.makeLogRecord({})), "message", "asctime", "color_message"}
_ABOUT_CODE = (AttributeError, ImportError, NameError, TypeError)


class Format(StrEnum):
    TEXT = auto()
    JSON = auto()


class Level(StrEnum):
    DEBUG = auto()
    INFO = auto()
    WARNING = auto()
    ERROR = auto()


FormatOption = Annotated[Format | None, typer.Option(help="Default: $HALFPI_LOG_FORMAT, or text.")]
LevelOption = Annotated[Level | None, typer.Option(help="Default: $HALFPI_LOG_LEVEL, or info.")]
W = TypeVar("W", bound=StrEnum)


@contextmanager
def logging_as(
    program: str, format: Format | None, level: Level | None, within: AbstractContextManager[None]
) -> Iterator[None]:
    """Set logging up for the rest of the process. In JSON, an error that ends the block is a record too.

    `within` is entered first, since it may load a service's variables, and it has the first say on an error.
    """
    try:
        with within:
            format = format or _from_variable("HALFPI_LOG_FORMAT", Format.TEXT)
            formatter = _Json(program) if format is Format.JSON else _Text()
            _configure(formatter, level or _from_variable("HALFPI_LOG_LEVEL", Level.INFO))
            yield
    except Exception as error:
        if not any(isinstance(handler.formatter, _Json) for handler in logging.root.handlers):
            raise
        known = isinstance(error, HalfPiError | GatewayError | OSError)
        said = f"{error} {getattr(error, 'advice', '')}".strip() if known else "It broke."
        logging.getLogger(__name__).error("%s", said, exc_info=not known, extra={"event": "failed"})
        sys.exit(1)


def _from_variable(name: str, default: W) -> W:
    try:
        return type(default)(os.environ.get(name, "").strip().lower() or default)
    except ValueError:
        raise HalfPiError(f"{name} should be one of: {', '.join(type(default))}.", "Change it, or unset it.") from None


def _configure(formatter: logging.Formatter, level: Level) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(formatter)
    logging.raiseExceptions = False  # a full disk or a closed pipe must not print what was being logged
    libraries = logging.ERROR if level is Level.ERROR else logging.WARNING  # below that, they log URLs and bodies
    logging.basicConfig(level=libraries, handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("uvicorn").setLevel(logging.ERROR)  # its warnings let any stranger fill the log
    for name in _OURS:
        logging.getLogger(name).setLevel(level.upper())


class _Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = _fields(record)
        fields.pop("event", None)
        pairs = (f" {name}={_word(value)}" for name, value in fields.items())
        line = f"{self.formatTime(record, '%Y-%m-%d %H:%M:%S')} {record.levelname} {_message(record)}{''.join(pairs)}"
        return line if line.isascii() and line.isprintable() else printable(line, one_line=True)


class _Json(logging.Formatter):
    def __init__(self, program: str) -> None:
        super().__init__()
        self._program = program

    def format(self, record: logging.LogRecord) -> str:
        own = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "program": self._program,
            "logger": record.name,
            "message": _message(record),
        }
        return json.dumps(own | _fields(record) | own)


def _message(record: logging.LogRecord) -> str:
    message = record.getMessage()
    if record.name == "asyncio":  # its further lines are the reprs of tasks, with their results
        message = message.partition("\n")[0]
    return _bounded(message)


def _fields(record: logging.LogRecord) -> dict[str, str | int | float]:
    fields = {
        name: value if isinstance(value, int | float) else _bounded(str(value))
        for name, value in vars(record).items()
        if name not in _NO_FIELDS and value is not None
    }
    if record.exc_info and (error := record.exc_info[1]):
        fields["error"] = _bounded(f"Traceback: {_described(error)}", 4 * LOG_TEXT_CHARS)
    return fields


def _word(value: str | int | float) -> str:
    text = str(value)
    return json.dumps(text, ensure_ascii=False) if not text or " " in text or '"' in text or "=" in text else text


def _bounded(text: str, most: int = LOG_TEXT_CHARS) -> str:
    return text if len(text) <= most else f"{text[:most]}…"


def _described(error: BaseException, depth: int = 3) -> str:
    """Its class and where it was raised, innermost first; and likewise for what lies behind it."""
    frames = list(traceback.walk_tb(error.__traceback__))[: -LOG_FRAMES - 1 : -1]
    places = (
        f"{'/'.join(Path(frame.f_code.co_filename).parts[-3:])}:{line} {frame.f_code.co_name}" for frame, line in frames
    )
    text = f"{type(error).__name__}{_quotable(error)} at {' < '.join(places) or 'no frame'}"
    cause = error.__cause__ or (None if error.__suppress_context__ else error.__context__)
    behind = error.exceptions[:2] if isinstance(error, BaseExceptionGroup) else filter(None, [cause])
    return "; from ".join([text, *(_described(each, depth - 1) for each in behind if depth)])


def _quotable(error: BaseException) -> str:
    """Most errors quote the value that they choked on, which may be a message or a key."""
    if isinstance(error, OSError):
        return f" ({error.strerror})" if error.strerror else ""
    is_ours = type(error).__module__.startswith(_OURS)
    return f" ({_bounded(str(error), 300)})" if is_ours or isinstance(error, _ABOUT_CODE) else ""
