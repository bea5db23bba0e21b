"""Keep what aiormq logs about a client's connection from leaking bodies or flooding the host."""

import logging
from contextvars import ContextVar

from aiormq.abc import ChannelFrame, DeliveredMessage

_is_our_task = ContextVar("is_our_task", default=False)


def quieten_aiormq() -> None:
    """In this task and those that it starts, aiormq logs only at debug level.

    It would log a traceback for each attempt to reconnect, though every call raises the cause.
    The host's own use of aiormq keeps its levels.
    """
    _is_our_task.set(True)
    for name in ("aiormq.channel", "aiormq.connection"):
        logging.getLogger(name).addFilter(_withhold_bodies)
        logging.getLogger(name).addFilter(_lower_to_debug)


def _withhold_bodies(record: logging.LogRecord) -> bool:
    if isinstance(record.args, tuple):
        record.args = tuple(
            "<withheld>" if isinstance(argument, ChannelFrame | DeliveredMessage) else argument
            for argument in record.args
        )
    return True


def _lower_to_debug(record: logging.LogRecord) -> bool:
    if _is_our_task.get():
        record.levelno, record.levelname = logging.DEBUG, "DEBUG"
    return logging.getLogger(record.name).isEnabledFor(record.levelno)
