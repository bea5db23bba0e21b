"""Call the workers from an upstream stage."""

from ..amqp.errors import (
    AccessRefusedError,
    ConnectionLostError,
    FormatterError,
    QueueFullError,
    QueueNotFoundError,
    ReplyTimeoutError,
)
from ..wire.reply import FormatReply
from .asynchronous import FormatterClient
from .errors import RequestRefusedError

__all__ = [
    "AccessRefusedError",
    "ConnectionLostError",
    "FormatReply",
    "FormatterClient",
    "FormatterError",
    "QueueFullError",
    "QueueNotFoundError",
    "ReplyTimeoutError",
    "RequestRefusedError",
]
