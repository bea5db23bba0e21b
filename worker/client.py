"""Call the workers from an upstream stage.

async with FormatterClient("amqp://guest:guest@127.0.0.1/") as client:
    reply = await client.format({"directive": "Be brief."})
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Self

from pydantic import BaseModel, ValidationError

from worker import config
from worker.broker.caller import Caller
from worker.broker.errors import (
    AccessRefusedError,
    ConnectionLostError,
    FormatterError,
    QueueFullError,
    QueueNotFoundError,
    ReplyTimeoutError,
)
from worker.formatting.types import Problem
from worker.observe.tracing import current_trace_context
from worker.wire.errors import too_large
from worker.wire.limits import MAX_TIMEOUT_SECONDS
from worker.wire.reply import REPLY, ErrorReply, FormatReply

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


class RequestRefusedError(FormatterError):
    """The reply was an error. `details` gives the path of each field to change."""

    def __init__(
        self,
        code: str,
        message: str,
        details: Sequence[Problem] = (),
        metadata: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.details = tuple(details)
        self.metadata = dict(metadata or {})

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


class FormatterClient:
    """One connection for any number of concurrent calls. It reconnects by itself.

    `url` and `queue` default to the worker's own settings, read from the environment. `timeout` is
    in seconds, for calls that give none.
    """

    def __init__(
        self, url: str | None = None, *, queue: str | None = None, timeout: float = 10
    ) -> None:
        given: dict[str, object] = {"amqp_url": url, "amqp_url_file": None} if url else {}
        settings = config.load(
            config.BrokerSettings, **given, **({"queue": queue} if queue else {})
        )
        self._caller = Caller(settings.urls, settings.queue)
        self._max_request_bytes = settings.max_request_bytes
        self._timeout = _checked(timeout)

    async def __aenter__(self) -> Self:
        await self._caller.open()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._caller.close()

    async def format(
        self,
        request: Mapping[str, Any],
        *,
        timeout: float | None = None,
        trace_context: Mapping[str, str] | None = None,
    ) -> FormatReply:
        """Send one request, shaped as on the wire, and return its reply or raise `FormatterError`.

        A request still queued after `timeout` expires. `trace_context` holds `traceparent` and
        `tracestate`, and defaults to those of the active OpenTelemetry span.
        """
        body = json.dumps(dict(request), ensure_ascii=False, default=_as_json).encode(
            errors="backslashreplace"  # half a surrogate pair travels as its JSON escape
        )
        # Refused here, since the broker would close the channel that the other calls share.
        if len(body) > self._max_request_bytes:
            refusal = too_large("the request", len(body), self._max_request_bytes)
            raise RequestRefusedError(refusal.code, refusal.message)
        answer = await self._caller.call(
            body,
            self._timeout if timeout is None else _checked(timeout),
            current_trace_context() if trace_context is None else trace_context,
        )
        try:
            reply = REPLY.validate_json(answer)
        except ValidationError:
            raise FormatterError("the reply is not a formatter's; check the queue name") from None
        if isinstance(reply, ErrorReply):
            error = reply.error
            raise RequestRefusedError(error.code, error.message, error.details, reply.metadata)
        return reply


def _checked(timeout: float) -> float:
    if not 0 < timeout <= MAX_TIMEOUT_SECONDS:
        raise ValueError(f"timeout must be above 0 and at most {MAX_TIMEOUT_SECONDS} seconds")
    return timeout


def _as_json(value: object) -> object:
    # The providers' SDKs return their turns as pydantic models.
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", exclude_none=True)
    raise TypeError(f"a request cannot hold a {type(value).__name__}; use JSON types")
