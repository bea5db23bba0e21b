"""From the AMQP library's errors to our own."""

import asyncio
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Final

from aiormq.exceptions import AMQPError, ChannelAccessRefused, ChannelInvalidStateError

from ..errors import AccessRefusedError, ConnectionLostError, FormatterError
from ..observe.redaction import printable


class QueueSilentError(FormatterError):
    """The queue does not answer a worker through its node. Another node may serve it."""

    def __init__(self, queue: str, node: str) -> None:
        super().__init__(f"the node at {node} does not serve {queue}: {SILENT_NODE}")
        self.node = node


class TooLargeError(FormatterError):
    """The broker closed the channel over a message's size. Callers never see this one."""

    def __init__(self, limit: int) -> None:
        super().__init__(f"the broker takes no message over {limit:,} bytes")
        self.limit = limit


ALARM: Final = "the broker blocks publishing: it has a memory or disk alarm"
SILENT_NODE: Final = "it may be frozen, or cut from its peers"
_SIZE_LIMIT = re.compile(r"is larger than (?:configured )?max size (\d+)")

TRANSPORT_ERRORS: Final = (AMQPError, ChannelInvalidStateError, OSError)


def translate(error: BaseException | None) -> FormatterError:
    """Our own error for the reason that aiormq gives when a channel or connection ends."""
    if isinstance(error, FormatterError):
        return error
    if not isinstance(error, AMQPError | OSError):
        return ConnectionLostError("the connection was closed, or the broker went silent")
    # Only text arguments are kept: the others may be whole messages.
    said = [printable(part) for part in error.args if isinstance(part, str)]
    if limit := _SIZE_LIMIT.search(" ".join(said)):
        return TooLargeError(int(limit[1]))
    kind = AccessRefusedError if isinstance(error, ChannelAccessRefused) else ConnectionLostError
    return kind(" ".join(said) or "the connection was closed")


@contextmanager
def translated_errors() -> Iterator[None]:
    """Raise only our own errors. aiormq also reports a lost connection as a CancelledError."""
    try:
        yield
    except FormatterError:
        raise
    except TRANSPORT_ERRORS as error:
        raise translate(error) from None
    except asyncio.CancelledError:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        raise translate(None) from None
