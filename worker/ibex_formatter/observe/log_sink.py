"""Write log lines only when the log can take them, so that it never holds up the work.

A writer thread would be simpler, but having one costs a worker about 5% more CPU.
"""

import asyncio
import os
import select
import stat
import sys
import threading
import time
from collections import deque

_MAX_WAITING_LINES = 20_000
_RETRY_SECONDS = 0.1
# A pipe that is ready takes this much without blocking, and keeps it in one piece.
_PIPE_BYTES = getattr(select, "PIPE_BUF", 512)
_FILE_BYTES = 2**16


class LogSink:
    def __init__(self, descriptor: int) -> None:
        self.dropped = 0
        self._descriptor = descriptor
        # Windows cannot ask whether a pipe is ready, but runs no worker either.
        self._may_block = sys.platform != "win32" and not stat.S_ISREG(os.fstat(descriptor).st_mode)
        self._lines: deque[bytearray] = deque()
        self._write_is_due = False
        self._writing = threading.Lock()

    def msg(self, line: bytes) -> None:
        if len(self._lines) >= _MAX_WAITING_LINES:
            self.dropped += 1
            return
        self._lines.append(bytearray(line))  # a copy, since orjson's takes 4 kB however short it is
        if not self._write_is_due:
            try:
                asyncio.get_running_loop().call_soon(self._write_on_the_loop)
                self._write_is_due = True
            except RuntimeError:  # another thread, or the loop has ended
                self.flush(timeout=0)

    debug = info = warning = error = critical = msg  # the names that structlog calls

    def is_empty(self) -> bool:
        return not self._lines

    def flush(self, timeout: float) -> None:
        """Write what is waiting, for at most `timeout` seconds. Call it before exiting."""
        deadline = time.monotonic() + timeout
        limit = _PIPE_BYTES if self._may_block else _FILE_BYTES
        with self._writing:
            while self._lines and self._is_ready(deadline):
                chunk = self._lines.popleft()
                while self._lines and len(chunk) + len(self._lines[0]) <= limit:
                    chunk += self._lines.popleft()
                try:
                    del chunk[: os.write(self._descriptor, chunk[:limit])]
                except OSError:  # the reader has gone, or the disk is full
                    self.dropped += chunk.count(b"\n")
                    continue
                if chunk:
                    self._lines.appendleft(chunk)

    def _is_ready(self, deadline: float) -> bool:
        wait = max(0, deadline - time.monotonic())
        return not self._may_block or bool(select.select([], [self._descriptor], [], wait)[1])

    def _write_on_the_loop(self) -> None:
        self.flush(timeout=0)
        self._write_is_due = bool(self._lines)
        if self._write_is_due:
            asyncio.get_running_loop().call_later(_RETRY_SECONDS, self._write_on_the_loop)
