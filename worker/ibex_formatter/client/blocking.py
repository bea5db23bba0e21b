"""The client for programs with no event loop. Its connection lives on a thread of its own."""

import asyncio
import concurrent.futures
import os
import threading
import weakref
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Self
from uuid import UUID

from ..errors import ConnectionLostError
from ..wire.reply import FormatReply
from .base import BaseClient, Request, RequestId
from .hidden_loop import HiddenLoop
from .rpc_request import RpcRequest
from .view import M, View, view_in, view_request

if TYPE_CHECKING:
    from .reconnecting_rpc import ReconnectingRpc


class BlockingFormatterClient(BaseClient):
    """`FormatterClient` with no event loop to manage.

    It connects on first use, so it can be a module's global, and threads and forked processes may
    share it. Closing it is optional.
    """

    def format(
        self,
        request: Request,
        *,
        timeout: float | None = None,
        trace_context: Mapping[str, str] | None = None,
        request_id: RequestId | None = None,
    ) -> FormatReply:
        """As `FormatterClient.format`."""
        prepared = self._prepare(request, timeout, trace_context, request_id)
        if self._local:
            return prepared.reply_from(self._local.handle(prepared.body).body)
        process = os.getpid()
        thread = self._threads.get(process) or self._threads.setdefault(
            process, _LoopThread(self._new_rpc)
        )
        return prepared.reply_from(thread.send(prepared))

    def view(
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
        """As `FormatterClient.view`."""
        request = view_request(locals())
        reply = self.format(
            request, timeout=timeout, trace_context=trace_context, request_id=request_id
        )
        return view_in(reply)

    def close(self) -> None:
        """Calls in flight raise `ConnectionLostError`. A later call connects again."""
        _stop_own_thread(self._threads)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _set_up(self) -> None:
        # Keyed by process id, since a forked child must never touch its parent's thread or locks.
        self._threads: dict[int, _LoopThread] = {}
        weakref.finalize(self, _stop_own_thread, self._threads)


def _stop_own_thread(threads: "dict[int, _LoopThread]") -> None:
    if thread := threads.get(os.getpid()):
        thread.stop()


class _LoopThread:
    """An event loop that holds a connection. It runs from the first call until it is stopped."""

    def __init__(self, new_rpc: "Callable[[], ReconnectingRpc]") -> None:
        self._new_rpc = new_rpc
        self._lock = threading.Lock()
        self._running: tuple[threading.Thread, asyncio.Future[None], ReconnectingRpc] | None = None

    def send(self, request: RpcRequest) -> bytes:
        with self._lock:  # so that no call is handed to a loop that has been told to stop
            _, stop, rpc = self._running = self._running or self._start()
            reply = asyncio.run_coroutine_threadsafe(rpc.send(request), stop.get_loop())
        try:
            return reply.result()
        except concurrent.futures.CancelledError:
            raise ConnectionLostError("the client was closed") from None
        finally:
            reply.cancel()  # in case Ctrl-C or a task runner's time limit ended the wait

    def stop(self) -> None:
        with self._lock:
            running, self._running = self._running, None
        if running:
            thread, stop, _ = running
            stop.get_loop().call_soon_threadsafe(stop.set_result, None)
            # Garbage collection can call this on the loop's own thread, which cannot join itself.
            if thread is not threading.current_thread():
                thread.join()

    def _start(self) -> "tuple[threading.Thread, asyncio.Future[None], ReconnectingRpc]":
        loop, rpc = HiddenLoop(), self._new_rpc()
        stop: asyncio.Future[None] = loop.create_future()

        async def until_stopped() -> None:
            await stop
            await rpc.close()

        def run() -> None:
            loop.run_and_close(until_stopped())

        thread = threading.Thread(target=run, name="ibex-formatter client", daemon=True)
        try:
            thread.start()
        except RuntimeError as error:  # as at exit, from Python 3.12
            loop.close()
            raise ConnectionLostError(f"the client needs a thread to connect: {error}") from None
        return thread, stop, rpc
