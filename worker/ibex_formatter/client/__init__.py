"""Call the workers from an upstream stage."""

from ..errors import (
    AccessRefusedError,
    ConnectionLostError,
    FormatterError,
    QueueFullError,
    QueueNotFoundError,
    ReplyTimeoutError,
)
from ..wire.reply import FormatReply
from .asynchronous import FormatterClient
from .blocking import BlockingFormatterClient
from .errors import RequestRefusedError
from .view import View

__all__ = [
    "AccessRefusedError",
    "BlockingFormatterClient",
    "ConnectionLostError",
    "FormatReply",
    "FormatterClient",
    "FormatterError",
    "QueueFullError",
    "QueueNotFoundError",
    "ReplyTimeoutError",
    "RequestRefusedError",
    "View",
]
