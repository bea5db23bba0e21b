"""What can go wrong on the way to a worker and back. No message holds content or a password."""


class FormatterError(Exception):
    """A call did not give a context."""

    correlation_id: str | None = None  # of the request, if it was sent


class ConnectionLostError(FormatterError):
    """The broker cannot be reached, or the connection ended before the reply came."""


class AccessRefusedError(ConnectionLostError):
    """Credentials, a virtual host, a certificate or permissions are wrong; retrying is no use."""


class QueueNotFoundError(FormatterError):
    """The queue does not exist."""


class QueueFullError(FormatterError):
    """The queue refused the message, as it does at its length limit or while its node is down."""


class ReplyTimeoutError(FormatterError, TimeoutError):
    """No reply came in time."""
