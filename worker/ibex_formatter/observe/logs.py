"""Set up logging for a command, and close every route by which a library could print a secret."""

import logging
import sys
import threading
from datetime import UTC, datetime
from functools import cache
from typing import Any

import orjson
import structlog

from .log_sink import LogSink
from .redaction import describe_bug

log: structlog.typing.FilteringBoundLogger = structlog.get_logger()

_AMQP_LIBRARIES = ("aiormq", "aio_pika", "pamqp")
_CONSOLE = structlog.dev.ConsoleRenderer(sort_keys=False)


@cache
def sink() -> LogSink:
    return LogSink(sys.stderr.fileno())


def configure_logging(level: str) -> None:
    structlog.configure(
        processors=[_render_readably if sys.stderr.isatty() else _render_json],
        wrapper_class=structlog.make_filtering_bound_logger(level),
        logger_factory=sink,
        cache_logger_on_first_use=True,
    )
    logging.basicConfig(level=logging.WARNING, handlers=[_LibraryRecords()], force=True)
    logging.captureWarnings(True)
    sys.excepthook = lambda _type, error, _traceback: _log_uncaught(error)
    threading.excepthook = lambda uncaught: _log_uncaught(uncaught.exc_value)
    sys.unraisablehook = lambda uncaught: _log_uncaught(uncaught.exc_value)


def _render_json(_logger: Any, level: str, event: structlog.typing.EventDict) -> bytes:
    event["level"], event["timestamp"] = level, datetime.now(UTC)
    return orjson.dumps(event, option=orjson.OPT_UTC_Z | orjson.OPT_APPEND_NEWLINE)


def _render_readably(logger: Any, level: str, event: structlog.typing.EventDict) -> bytes:
    event["level"], event["timestamp"] = level, f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"
    return f"{_CONSOLE(logger, level, event)}\n".encode(errors="backslashreplace")


def _log_uncaught(error: BaseException | None) -> None:
    log.error("process.uncaught_exception", **(describe_bug(error) if error else {}))


class _LibraryRecords(logging.Handler):
    """Pass on that a library logged, but never its arguments: those include bodies and URLs."""

    def emit(self, record: logging.LogRecord) -> None:
        library = record.name.partition(".")[0]
        fields: dict[str, object] = {
            "logger": record.name,
            "at": f"{record.module}:{record.lineno}",
        }
        # These log constant templates. Others, asyncio among them, build reprs into the message.
        if library in (*_AMQP_LIBRARIES, "opentelemetry") and isinstance(record.msg, str):
            fields["template"] = record.msg
        if record.exc_info and record.exc_info[1]:
            fields |= describe_bug(record.exc_info[1])
        # The session loop already reports each broker fault, with its cause.
        emit = log.debug if library in _AMQP_LIBRARIES else log.warning
        emit("library.logged", **fields)
