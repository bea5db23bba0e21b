"""Start a Python program as a fork of `warm_parent.py`, which spares it most of a second."""

import atexit
import functools
import json
import os
import signal
import socket
import subprocess
import sys
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from subprocess import PIPE
from typing import Self


@functools.cache
def _warm_parent() -> socket.socket:
    """The socket on which it takes requests. It exits when that closes, as it does if we die."""
    ours, theirs = socket.socketpair()
    with theirs:
        # Python sets up its streams at start, by their kind. These are pipes, as a child's will be.
        parent = subprocess.Popen(
            [sys.executable, "-m", "harness.warm_parent", str(theirs.fileno())],
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            pass_fds=[theirs.fileno()],
            start_new_session=True,
        )

    @atexit.register
    def end() -> None:
        ours.close()
        sys.stderr.write(parent.communicate()[1].decode())

    return ours


class WarmProcess:
    """What the tests use of `Popen`, for `python -m` or `python -c` with pipes for its streams.

    Leaving a `with` block kills it. `PYTHON*` variables have no effect, since Python has started.
    """

    def __init__(
        self, command: Sequence[str], env: Mapping[str, str], merge_stderr: bool = False
    ) -> None:
        self.args = command
        self.returncode: int | None = None
        stdin, stdout, stderr = os.pipe(), os.pipe(), os.pipe()
        self.stdin = os.fdopen(stdin[1], "wb")
        self.stdout, self.stderr = os.fdopen(stdout[0], "rb"), os.fdopen(stderr[0], "rb")

        ours, theirs = socket.socketpair()
        streams = [stdin[0], stdout[1], stdout[1] if merge_stderr else stderr[1]]
        socket.send_fds(_warm_parent(), [b"."], [theirs.fileno(), *streams])
        for descriptor in (theirs.detach(), stdin[0], stdout[1], stderr[1]):
            os.close(descriptor)
        with ours:
            ours.sendall(json.dumps([command[1:], env]).encode() + b"\n")
            self._reports = ours.makefile()
        self.pid = int(self._reports.readline())
        self._exited = threading.Event()
        threading.Thread(target=self._read_exit_code, daemon=True).start()

    def _read_exit_code(self) -> None:
        with self._reports:
            self.returncode = int(self._reports.readline())
        self._exited.set()

    def poll(self) -> int | None:
        return self.returncode

    def wait(self, timeout: float | None = None) -> int:
        if not self._exited.wait(timeout):
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def send_signal(self, signum: int) -> None:
        if self.returncode is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, signum)

    def terminate(self) -> None:
        self.send_signal(signal.SIGTERM)

    def kill(self) -> None:
        self.send_signal(signal.SIGKILL)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()
        self.wait()
        for stream in (self.stdin, self.stdout, self.stderr):
            stream.close()


def run_warm(
    command: Sequence[str], env: Mapping[str, str], stdin: bytes = b"", timeout: float = 120
) -> subprocess.CompletedProcess[bytes]:
    """As `subprocess.run` does, with the output captured."""

    def feed() -> None:
        with suppress(BrokenPipeError), process.stdin:
            process.stdin.write(stdin)

    with WarmProcess(command, env) as process, ThreadPoolExecutor(3) as pool:
        pool.submit(feed)
        stdout, stderr = pool.submit(process.stdout.read), pool.submit(process.stderr.read)
        try:
            code = process.wait(timeout)
        finally:
            process.kill()
    return subprocess.CompletedProcess(command, code, stdout.result(), stderr.result())
