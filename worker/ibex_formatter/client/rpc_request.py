"""A request that is ready to send, and how its reply is read."""

import math
import time
from dataclasses import dataclass, field
from typing import Any

from ..errors import FormatterError
from ..wire.media import with_media
from ..wire.reply import FormatReply
from .encoded_request import EncodedRequest
from .errors import RequestRefusedError, read_reply

# Under overload, each request leaves the queue just before it would expire. The rest of the
# caller's time is kept for the worker to answer in, or every reply would come too late.
_SHARE_OF_TIME_IN_QUEUE = 0.8


@dataclass(slots=True, repr=False)
class RpcRequest:
    body: bytes
    timeout: float
    correlation_id: str
    headers: dict[str, Any]
    encoded: EncodedRequest | None = None
    app_id: str | None = None
    made_at: float = field(default_factory=time.monotonic)

    def expiration_ms(self) -> int:
        """How long the request may stay in the queue, if it is published now."""
        seconds_left = self.made_at + self.timeout - time.monotonic()
        return max(1, math.ceil(seconds_left * _SHARE_OF_TIME_IN_QUEUE * 1000))

    def reply_from(self, reply_body: bytes) -> FormatReply:
        """Return the reply, or raise the error that it reports. Both carry our correlation id."""
        try:
            reply = read_reply(with_media(reply_body, self.encoded.media if self.encoded else {}))
            if reply.status == "error":
                error = reply.error
                raise RequestRefusedError(error.code, error.message, error.details, reply.metadata)
        except FormatterError as failure:
            failure.correlation_id = self.correlation_id
            raise
        reply._correlation_id = self.correlation_id
        if self.encoded and reply.view:
            reply.view.messages[:] = self.encoded.restored(reply.view.messages)
        return reply
