"""The client for asyncio programs."""

import asyncio
import os
from collections.abc import Mapping
from typing import Self

from ..amqp.errors import ConnectionLostError, FormatterError
from ..limits import MAX_INLINE_BYTES
from ..wire.reply import FormatReply
from .call import BaseClient, Request, RequestId
from .caller import Caller

_OPENED_ELSEWHERE = (
    "this client was opened in another {}; open one here, or use BlockingFormatterClient,"
    " which works from anywhere"
)


class FormatterClient(BaseClient):
    """One connection for any number of concurrent calls. It reconnects by itself.

    `url` and `queue` default to the worker's own settings, read from the environment. `timeout` is
    in seconds, for calls that give none.
    """

    _caller: Caller | None = None
    _opened_in: tuple[int, asyncio.AbstractEventLoop] | None = None

    async def open(self) -> None:
        """Connect, or raise `FormatterError`. The client then belongs to this loop and process."""
        if self._handle_locally or (self._caller and self._opened_in == _here()):
            return
        self._caller, self._opened_in = (caller := Caller(self._settings)), _here()
        try:
            await caller.connect()
        except BaseException:
            await self.close()
            raise

    async def close(self) -> None:
        """Calls in flight raise `ConnectionLostError`."""
        caller, self._caller = self._caller, None
        if caller is None or self._opened_in is None:
            return
        process, loop = self._opened_in
        if self._opened_in == _here():
            await caller.close()
        elif process == os.getpid() and loop.is_running():
            asyncio.run_coroutine_threadsafe(caller.close(), loop)

    async def __aenter__(self) -> Self:
        await self.open()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def format(
        self,
        request: Request,
        *,
        timeout: float | None = None,
        trace_context: Mapping[str, str] | None = None,
        request_id: RequestId | None = None,
    ) -> FormatReply:
        """Send one request, and return its reply or raise `FormatterError`.

        A request still queued after `timeout` expires. `trace_context` defaults to that of the
        active OpenTelemetry span. The request's correlation id starts with `request_id`.
        """
        call = self._call(request, timeout, trace_context, request_id)
        if self._handle_locally is None:
            return call.reply(await self._own_caller().call(call))
        if len(call.body) > MAX_INLINE_BYTES:
            return call.reply(await asyncio.to_thread(self._handle_locally, call.body))
        return call.reply(self._handle_locally(call.body))

    def _own_caller(self) -> Caller:
        if self._caller is None or self._opened_in is None:
            raise ConnectionLostError("the client is not open; use `async with`, or await open()")
        if self._opened_in != _here():
            place = "event loop" if self._opened_in[0] == os.getpid() else "process"
            raise FormatterError(_OPENED_ELSEWHERE.format(place))
        return self._caller


def _here() -> tuple[int, asyncio.AbstractEventLoop]:
    return os.getpid(), asyncio.get_running_loop()
