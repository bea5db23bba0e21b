"""What the tests can do to a broker, wherever it runs."""

import base64
from abc import ABC, abstractmethod
from pathlib import Path

import pika

from harness.host import eventually, free_port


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

    def save_new_queues(self) -> None:
        """RabbitMQ saves a new quorum queue's name after a delay. A kill before that loses it."""
        self.ctl("eval", "[dets:sync(Table) || Table <- dets:all()].")

    def import_definitions(self, file: Path) -> None:
        """By content, since a container cannot see our files."""
        encoded = base64.b64encode(file.read_bytes()).decode()
        self.ctl("eval", f'ok = rabbit_definitions:import_raw(base64:decode("{encoded}")).')

    def suspend_queue(self, name: str, suspended: bool = True) -> None:
        """Freeze a queue's process, so that it confirms nothing, as if it had lost its quorum."""
        resource = f'rabbit_misc:r(<<"/">>, queue, <<"{name}">>)'
        act = f"sys:{'suspend' if suspended else 'resume'}(amqqueue:get_pid(Q))"
        self.ctl("eval", f"{{ok, Q}} = rabbit_amqqueue:lookup({resource}), {act}.")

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
