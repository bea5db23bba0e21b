"""The client for asyncio programs."""

import asyncio
import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Self
from uuid import UUID

from ..errors import ConnectionLostError, FormatterError
from ..wire.reply import FormatReply
from .base import BaseClient, Request, RequestId
from .view import M, View, view_in, view_request

if TYPE_CHECKING:
    from .reconnecting_rpc import ReconnectingRpc

_OPENED_ELSEWHERE = (
    "this client was opened in another {}; open one here, or use BlockingFormatterClient,"
    " which works from anywhere"
)


class FormatterClient(BaseClient):
    """One connection for any number of concurrent calls. It reconnects by itself.

    `url` and `queue` default to the worker's own settings, read from the environment. `timeout` is
    in seconds, for calls that give none. `app_id` names your program in the worker's logs.
    """

    _rpc: "ReconnectingRpc | None" = None
    _opened_in: tuple[int, asyncio.AbstractEventLoop] | None = None

    async def open(self) -> None:
        """Connect, or raise `FormatterError`, after which the next call tries again.

        Either way, the client now belongs to this loop and process.
        """
        if self._local:
            return
        if self._rpc is None or self._opened_in != _process_and_loop():
            self._rpc = self._new_rpc()
            self._opened_in = _process_and_loop()
        await self._rpc.connect()

    async def close(self) -> None:
        """Calls in flight raise `ConnectionLostError`."""
        rpc, self._rpc = self._rpc, None
        if rpc is None or self._opened_in is None:
            return
        process, loop = self._opened_in
        if self._opened_in == _process_and_loop():
            await rpc.close()
        elif process == os.getpid() and loop.is_running():
            asyncio.run_coroutine_threadsafe(rpc.close(), loop)

    async def __aenter__(self) -> Self:
        try:
            await self.open()
        except BaseException:
            await self.close()
            raise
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

        A request expires if it is still queued after 80% of `timeout`. `trace_context` defaults to
        that of the active OpenTelemetry span. The correlation id starts with `request_id`.
        """
        prepared = self._prepare(request, timeout, trace_context, request_id)
        if self._local is None:
            return prepared.reply_from(await self._usable_rpc().send(prepared))
        if (outcome := self._local.handle_if_quick(prepared.body)) is None:
            with suppress(RuntimeError):  # asyncio's threads take no work once the main one ends
                outcome = await asyncio.to_thread(self._local.handle, prepared.body)
        return prepared.reply_from((outcome or self._local.handle(prepared.body)).body)

    async def view(
        self,
        messages: Iterable[M],
        *,
        memories: Iterable[object] | None = None,
        state: str | None = None,
        directive: object = None,
        nonce: str | None = None,
        forget: Iterable[str | int | UUID] = (),
        tools: Iterable[object] | None = None,
        trusted_tools: Iterable[str] = (),
        memory_attributes: Iterable[str] = (),
        harden: bool = False,
        metadata: Mapping[str, object] | None = None,
        timeout: float | None = None,
        request_id: RequestId | None = None,
        trace_context: Mapping[str, str] | None = None,
    ) -> View[M]:
        """Return `messages` as a model should see them, or raise `FormatterError`.

        Call it before every call to the model, with the whole history and the last view's `state`.
        Nothing given is modified. `forget` takes the ids or texts of memories to erase.
        """
        request = view_request(locals())
        reply = await self.format(
            request, timeout=timeout, trace_context=trace_context, request_id=request_id
        )
        return view_in(reply)

    def _usable_rpc(self) -> "ReconnectingRpc":
        if self._rpc is None or self._opened_in is None:
            raise ConnectionLostError("the client is not open; use `async with`, or await open()")
        if self._opened_in != _process_and_loop():
            place = "event loop" if self._opened_in[0] == os.getpid() else "process"
            raise FormatterError(_OPENED_ELSEWHERE.format(place))
        return self._rpc


def _process_and_loop() -> tuple[int, asyncio.AbstractEventLoop]:
    return os.getpid(), asyncio.get_running_loop()
