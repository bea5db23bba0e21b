"""The client for asyncio programs."""

import json
from collections.abc import Mapping
from typing import Any, Self

from pydantic import BaseModel

from .. import config
from ..limits import MAX_TIMEOUT_SECONDS
from ..observe.tracing import current_trace_context
from ..wire.errors import too_large
from ..wire.reply import ErrorReply, FormatReply
from .caller import Caller
from .errors import RequestRefusedError, read_reply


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
        reply = read_reply(answer)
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
