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
from typing import Any


class HiddenLoop(asyncio.SelectorEventLoop):
    def __init__(self) -> None:
        selector = selectors.DefaultSelector()
        self._wait_for_sockets = selector.select
        selector.select = self._wait_unseen  # type: ignore[method-assign]
        super().__init__(selector)
        self._process = os.getpid()
        self._swapped_out: tuple[asyncio.AbstractEventLoop | None, Any] = (None, (None, None))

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
        loop, generator_hooks = self._swapped_out
        self._swapped_out = asyncio._get_running_loop(), sys.get_asyncgen_hooks()
        asyncio._set_running_loop(loop)
        sys.set_asyncgen_hooks(*generator_hooks)
