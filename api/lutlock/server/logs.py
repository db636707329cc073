"""The server's own log, on standard error. Requests are in the audit log, not here.

An event is one line, whatever text it quotes. An exception's message may quote a secret, so only
its type and its frames are written.
"""

import json
import logging
import sys
import threading
import traceback
from datetime import UTC, datetime
from enum import StrEnum, auto
from typing import Any

logger = logging.getLogger(__name__)


class Format(StrEnum):
    JSON = auto()
    TEXT = auto()


def start(log_format: Format) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_Json() if log_format is Format.JSON else _Text())
    logging.basicConfig(handlers=[handler])
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # Its report of a failure to log would quote the arguments.
    for package in ("lutlock", "lutlock_service"):
        logging.getLogger(package).setLevel(logging.INFO)
    sys.excepthook = lambda *error: logger.critical("The process failed", exc_info=error)
    threading.excepthook = lambda hook: logger.error("A thread failed", exc_info=hook.exc_value)


def watch_loop() -> None:
    """asyncio's own report would show a failed task's exception and a callback's arguments."""
    import asyncio

    asyncio.get_running_loop().set_exception_handler(
        lambda _, context: logger.error(
            "%s", context["message"].partition("(")[0], exc_info=context.get("exception")
        )
    )


class _Json(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return json.dumps(_fields(record))


class _Text(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = _fields(record)
        line = "{time} {level} [{pid}] {message}".format_map(fields)
        for error in fields.get("exceptions", ()):
            line += f"; {error['type']} at {', '.join(error['frames'])}"
        return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in line)


def _fields(record: logging.LogRecord) -> dict[str, Any]:
    time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
    fields: dict[str, Any] = {
        "time": time.replace("+00:00", "Z"),
        "level": record.levelname,
        "pid": record.process,
        "logger": record.name,
        "message": record.getMessage().rstrip(),
    }
    if record.exc_info and record.exc_info[1]:
        fields["exceptions"] = _describe(record.exc_info[1])
    return fields


def _describe(error: BaseException) -> list[dict[str, Any]]:
    if isinstance(error, BaseExceptionGroup):
        return [found for each in error.exceptions for found in _describe(each)]
    frames = traceback.extract_tb(error.__traceback__)
    places = [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames]
    return [{"type": type(error).__name__, "frames": places}]
