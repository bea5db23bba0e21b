"""A request that is ready to send, and how its reply is read."""

from dataclasses import dataclass
from typing import Any

from ..amqp.errors import FormatterError
from ..wire.reply import FormatReply
from .errors import RequestRefusedError, read_reply


@dataclass(slots=True, repr=False)
class RpcRequest:
    body: bytes
    timeout: float
    correlation_id: str
    headers: dict[str, Any]

    def reply_from(self, reply_body: bytes) -> FormatReply:
        """Return the reply, or raise the error that it reports. Both carry our correlation id."""
        try:
            reply = read_reply(reply_body)
            if reply.status == "error":
                error = reply.error
                raise RequestRefusedError(error.code, error.message, error.details, reply.metadata)
        except FormatterError as failure:
            failure.correlation_id = self.correlation_id
            raise
        reply._correlation_id = self.correlation_id
        return reply
