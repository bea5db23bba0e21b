"""What tests and benchmarks need of the machine: ports, signals and waiting."""

import signal
import socket
import sys
import time
from collections.abc import Callable
from typing import TypeVar

_T = TypeVar("_T")
_given_ports: set[int] = set()


def clean_up_on_signals() -> None:
    """Brokers and workers run in sessions of their own, so only an orderly exit ends them."""
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda signum, _: sys.exit(128 + signum))


def free_port() -> int:
    while True:
        with socket.create_server(("127.0.0.1", 0)) as server:
            port = server.getsockname()[1]
        if port not in _given_ports:
            _given_ports.add(port)
            return port


def eventually(condition: Callable[[], _T], what: str, timeout: float = 60) -> _T:
    """Wait for a state that announces itself with no event, such as the depth of a queue."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(0.02)
    return result
