"""An event loop that the rest of the program cannot see, even under gevent or eventlet.

There a thread is a greenlet, and all greenlets share what Python keeps for the one real thread,
such as its running loop. Django refuses to query while it sees a running loop, and asyncio refuses
to start another. Other greenlets run only while this loop waits for its sockets, so for each wait
it puts back what the thread had before.
"""

import asyncio
import os
import selectors
import sys
import threading
from collections.abc import Coroutine
from typing import Any, NamedTuple


class _ThreadState(NamedTuple):
    loop: asyncio.AbstractEventLoop | None = None
    task: asyncio.Task[Any] | None = None  # kept for each thread from Python 3.14
    generator_hooks: Any = (None, None)


class HiddenLoop(asyncio.SelectorEventLoop):
    def __init__(self) -> None:
        selector = selectors.DefaultSelector()
        self._wait_for_sockets = selector.select
        selector.select = self._wait_unseen  # type: ignore[method-assign]
        super().__init__(selector)
        self._process = os.getpid()
        self._swapped_out = _ThreadState()

    def run_and_close(self, work: Coroutine[Any, Any, None]) -> None:
        self._swap()
        try:
            with asyncio.Runner(loop_factory=lambda: self) as runner:
                runner.run(work)
        finally:
            self._swap()

    def _wait_unseen(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        self._swap()
        try:
            ready = self._wait_for_sockets(timeout)
            if os.getpid() != self._process:
                # A greenlet survives a fork. This copy must not read what is meant for the parent.
                threading.Event().wait()
            return ready
        finally:
            self._swap()

    def _swap(self) -> None:
        """Exchange this loop's state in the thread for the rest of the program's, or back."""
        incoming, self._swapped_out = self._swapped_out, _leave_state()
        _enter_state(incoming)


def _leave_state() -> _ThreadState:
    loop = asyncio._get_running_loop()
    task = asyncio.current_task() if loop else None
    if loop and task:
        asyncio._leave_task(loop, task)
    return _ThreadState(loop, task, sys.get_asyncgen_hooks())


def _enter_state(state: _ThreadState) -> None:
    asyncio._set_running_loop(state.loop)
    sys.set_asyncgen_hooks(*state.generator_hooks)
    if state.loop and state.task:
        asyncio._enter_task(state.loop, state.task)
