"""RabbitMQ in a testcontainer."""

import docker
from testcontainers.community.rabbitmq import RabbitMqContainer

from harness.base import Broker
from harness.install import IMAGE


def engine_answers() -> bool:
    try:
        return bool(docker.from_env(timeout=5).ping())
    except (docker.errors.DockerException, OSError):
        return False


class Container(Broker):
    kind = f"a testcontainer of {IMAGE}"

    def __init__(self, config: str = "", tls: dict[str, bytes] | None = None) -> None:
        super().__init__(config, tls)
        self._running = None
        self._container = container = RabbitMqContainer(IMAGE, port=5672)
        # Fixed host ports, or a restart would move them.
        container.ports = {"5672": ("127.0.0.1", self.port), "5671": ("127.0.0.1", self.tls_port)}
        conf = self._conf("5671", "/etc/rabbitmq").encode()
        for name, content in {"conf.d/90-harness.conf": conf, **self._tls}.items():
            container.with_copy_into_container(content, f"/etc/rabbitmq/{name}")

    def launch(self) -> None:
        if self._running is None:
            self._running = self._container.start().get_wrapped_container()
        else:
            self._running.start()

    def check_alive(self) -> None:
        self._running.reload()
        if self._running.status == "exited":
            raise RuntimeError(f"RabbitMQ exited:\n{self._running.logs(tail=50).decode()}")

    def stop(self) -> None:
        self._running.stop(timeout=30)

    def kill(self) -> None:
        self._running.kill()
        self._running.wait()

    def remove(self) -> None:
        self._container.stop()

    def ctl(self, *arguments: str) -> str:
        code, output = self._running.exec_run(["rabbitmqctl", "--quiet", *arguments])
        if code:
            raise RuntimeError(f"rabbitmqctl {arguments}: {output.decode()}")
        return output.decode()
