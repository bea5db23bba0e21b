"""What the tests can do to a broker, wherever it runs."""

import base64
import json
import re
from abc import ABC, abstractmethod
from pathlib import Path

import pika

from harness.host import eventually, free_port


def _binary(text: str) -> str:
    """An Erlang expression for any text, with nothing in it to escape."""
    return f'base64:decode("{base64.b64encode(text.encode()).decode()}")'


class Broker(ABC):
    """`config` is lines of rabbitmq.conf. `tls` holds cacertfile, certfile and keyfile."""

    kind: str
    host = "127.0.0.1"

    def __init__(self, config: str = "", tls: dict[str, bytes] | None = None) -> None:
        self.port, self.tls_port = free_port(), free_port()
        self.version = ""
        self._config = config
        self._tls = tls or {}

    @property
    def url(self) -> str:
        return f"amqp://guest:guest@{self.host}:{self.port}/"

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
        """Run rabbitmqctl. It takes over a second to start, so prefer `evaluate`."""

    @abstractmethod
    def check_alive(self) -> None:
        """Raise with the broker's last words if it has exited."""

    def evaluate(self, expressions: str) -> str:
        """Run Erlang on the broker, and return the last value as text."""
        return self.ctl("eval", expressions)

    def add_user(self, name: str, password: str) -> None:
        self._administer("rabbit_auth_backend_internal:add_user", name, password)

    def change_password(self, user: str, password: str) -> None:
        self._administer("rabbit_auth_backend_internal:change_password", user, password)

    def set_permissions(self, user: str, configure: str, write: str, read: str) -> None:
        function = "rabbit_auth_backend_internal:set_permissions"
        self._administer(function, user, "/", configure, write, read)

    def set_policy(self, queue: str, definition: dict[str, object]) -> None:
        pattern, priority = f"^{re.escape(queue)}$", "0"
        policy = (queue, pattern, json.dumps(definition), priority, "all")
        self._administer("rabbit_policy:parse_set", "/", *policy)

    def _administer(self, function: str, *arguments: str) -> None:
        """Call what rabbitmqctl would. Each such function takes the acting user's name last."""
        self.evaluate(f"ok = {function}({', '.join(map(_binary, [*arguments, 'harness']))}).")

    def close_connections(self) -> None:
        self.evaluate('ok = rabbit_networking:close_all_connections("a test").')

    def save_new_queues(self) -> None:
        """RabbitMQ saves a new quorum queue's name after a delay. A kill before that loses it."""
        self.evaluate("[dets:sync(Table) || Table <- dets:all()].")

    def import_definitions(self, file: Path) -> None:
        """By content, since a container cannot see our files."""
        self.evaluate(f"ok = rabbit_definitions:import_raw({_binary(file.read_text())}).")

    def suspend_queue(self, name: str, suspended: bool = True) -> None:
        """Freeze a queue's process, so that it confirms nothing, as if it had lost its quorum."""
        resource = f'rabbit_misc:r(<<"/">>, queue, <<"{name}">>)'
        act = f"sys:{'suspend' if suspended else 'resume'}(amqqueue:get_pid(Q))"
        self.evaluate(f"{{ok, Q}} = rabbit_amqqueue:lookup({resource}), {act}.")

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
