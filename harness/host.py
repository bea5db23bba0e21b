"""What tests and benchmarks need of the machine: ports, signals and waiting."""

import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from typing import TypeVar

_T = TypeVar("_T")
_PORTS_IN_A_BLOCK = 100
_PORTS = range(10_000, 32_000)  # below those that the kernel hands out by itself


def clean_up_on_signals() -> None:
    """Brokers and workers run in sessions of their own, so only an orderly exit ends them."""
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, lambda signum, _: sys.exit(128 + signum))


def _claim_ports() -> Iterator[int]:
    """Each process claims blocks of ports for itself, by holding the first port of each open."""
    with ExitStack() as claims:
        for first in _PORTS[::_PORTS_IN_A_BLOCK]:
            with suppress(OSError):
                claims.enter_context(socket.create_server(("127.0.0.1", first)))
                yield from filter(_is_free, range(first + 1, first + _PORTS_IN_A_BLOCK))


def _is_free(port: int) -> bool:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError:
        return False
    return True


_own_ports, _own_ports_lock = _claim_ports(), threading.Lock()


def free_port() -> int:
    """A port that no other test or run will take, even while nothing listens on it."""
    with _own_ports_lock:
        return next(_own_ports)


def eventually(condition: Callable[[], _T], what: str, timeout: float = 60) -> _T:
    """Wait for a state that announces itself with no event, such as the depth of a queue."""
    deadline = time.monotonic() + timeout
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {timeout} s for {what}")
        time.sleep(0.02)
    return result
