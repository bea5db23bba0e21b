"""What the tests can do to a broker, wherever it runs."""

import signal
import socket
import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TypeVar

import pika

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


class Broker(ABC):
    """`config` is lines of rabbitmq.conf. `tls` holds cacertfile, certfile and keyfile."""

    kind: str

    def __init__(self, config: str = "", tls: dict[str, bytes] | None = None) -> None:
        self.port, self.tls_port = free_port(), free_port()
        self.version = ""
        self._config = config
        self._tls = tls or {}

    @property
    def url(self) -> str:
        return f"amqp://guest:guest@127.0.0.1:{self.port}/"

    def __str__(self) -> str:
        return f"RabbitMQ {self.version}, {self.kind}"

    @abstractmethod
    def launch(self) -> None:
        """Begin to boot, with the data of any earlier run."""

    @abstractmethod
    def stop(self) -> None: ...

    @abstractmethod
    def kill(self) -> None: ...

    @abstractmethod
    def remove(self) -> None: ...

    @abstractmethod
    def ctl(self, *arguments: str) -> str:
        """Run rabbitmqctl."""

    @abstractmethod
    def check_alive(self) -> None:
        """Raise with the broker's last words if it has exited."""

    def start(self) -> None:
        self.launch()
        eventually(self._accepts_connections, "RabbitMQ to boot", timeout=120)

    def _accepts_connections(self) -> bool:
        self.check_alive()
        try:
            with pika.BlockingConnection(pika.URLParameters(self.url)) as connection:
                self.version = connection._impl.server_properties["version"]
        except (pika.exceptions.AMQPError, OSError):
            return False
        return True

    def _conf(self, tls_listener: str, folder: str) -> str:
        lines = [self._config]
        if self._tls:
            lines += [f"ssl_options.{name} = {folder}/{name}" for name in self._tls]
            lines += [
                f"listeners.ssl.default = {tls_listener}",
                "ssl_options.verify = verify_peer",
                "ssl_options.fail_if_no_peer_cert = true",
            ]
        return "\n".join(lines) + "\n"
