"""A request that is ready to send, and how its reply is read."""

import json
from dataclasses import dataclass
from typing import Any

from ..amqp.errors import FormatterError
from ..wire.reply import FormatReply
from ..wire.shape import history_key
from .decoding import with_changes
from .errors import RequestRefusedError, read_reply


@dataclass(slots=True, repr=False)
class RpcRequest:
    body: bytes
    timeout: float
    correlation_id: str
    headers: dict[str, Any]
    history: Any = None  # the caller's own objects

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
        if reply.chat and isinstance(self.history, list):
            sent, messages = json.loads(self.body), reply.chat.messages
            messages[:] = with_changes(self.history, sent[history_key(sent)], messages)
        return reply
