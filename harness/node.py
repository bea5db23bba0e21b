"""A private, throwaway RabbitMQ node on loopback. It shares nothing with one that is installed."""

import os
import secrets
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from harness.base import Broker
from harness.host import free_port

# Idle schedulers would otherwise spin on the cores that the workers need.
_NO_SPINNING = "+sbwt none +sbwtdcpu none +sbwtdio none"


@dataclass
class Erlang:
    """What the nodes of one cluster share."""

    scripts: Path
    environment: dict[str, str]

    @property
    def erl_call(self) -> Path:
        """Erlang ships it beside epmd, but not every package links it into PATH."""
        epmd = shutil.which("epmd", path=self.environment["PATH"])
        return Path(epmd).resolve().with_name("erl_call")


@contextmanager
def private_erlang(scripts: Path) -> Iterator[Erlang]:
    """Run a port mapper of our own: the one a node would start outlives it."""
    with tempfile.TemporaryDirectory(prefix="ibex-erlang-") as home:
        cookie = Path(home, ".erlang.cookie")
        cookie.write_text(secrets.token_hex(16))
        cookie.chmod(0o400)
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("RABBITMQ_", "ERL_"))}
        environment = inherited | {
            "PATH": f"{scripts}{os.pathsep}{os.environ['PATH']}",
            "HOME": home,
            "LANG": "C.UTF-8",
            "ERL_EPMD_ADDRESS": "127.0.0.1",
            "ERL_EPMD_PORT": str(free_port()),
        }
        with subprocess.Popen(["epmd"], env=environment, start_new_session=True) as mapper:
            try:
                yield Erlang(scripts, environment)
            finally:
                mapper.kill()


class Node(Broker):
    kind = "a private node on loopback"

    def __init__(
        self,
        erlang: Erlang,
        config: str = "",
        tls: dict[str, bytes] | None = None,
        *,
        host: str = Broker.host,
        inside: tuple[str, ...] = (),
    ):
        """Off loopback, `inside` is the command that runs a program where `host` is."""
        super().__init__(config, tls)
        self.host, self._inside = host, inside
        self.name = f"ibex{self.port}@{host if inside else 'localhost'}"
        self._scripts, self._erl_call = erlang.scripts, erlang.erl_call
        self._folder = folder = Path(tempfile.mkdtemp(prefix="ibex-rabbitmq-"))
        self._process: subprocess.Popen[bytes] | None = None
        for name, pem in self._tls.items():
            (folder / name).write_bytes(pem)
        (folder / "enabled_plugins").write_text("[].\n")
        (folder / "rabbitmq.conf").write_text(
            f"listeners.tcp.default = {host}:{self.port}\n"
            + self._conf(f"{host}:{self.tls_port}", str(folder))
        )
        self._environment = erlang.environment | {
            "RABBITMQ_NODENAME": self.name,
            "RABBITMQ_USE_LONGNAME": str(bool(inside)).lower(),
            "RABBITMQ_DIST_PORT": str(free_port()),
            "RABBITMQ_CONFIG_FILE": str(folder / "rabbitmq.conf"),
            "RABBITMQ_CONFIG_FILES": str(folder / "conf.d"),
            "RABBITMQ_CONF_ENV_FILE": str(folder / "rabbitmq-env.conf"),
            "RABBITMQ_ADVANCED_CONFIG_FILE": str(folder / "advanced.config"),
            "RABBITMQ_ENABLED_PLUGINS_FILE": str(folder / "enabled_plugins"),
            "RABBITMQ_MNESIA_BASE": str(folder / "data"),
            "RABBITMQ_LOG_BASE": str(folder),
            "RABBITMQ_LOGS": "-",
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": _NO_SPINNING
            + f" -kernel inet_dist_use_interface {{{host.replace('.', ',')}}}",
            "RABBITMQ_CTL_ERL_ARGS": f"{_NO_SPINNING} +S 1",
        }

    def set_peers(self, nodes: list["Node"]) -> None:
        """The nodes that it forms a cluster with at its first boot."""
        lines = ["cluster_formation.peer_discovery_backend = classic_config\n"]
        for number, node in enumerate(nodes, 1):
            lines.append(f"cluster_formation.classic_config.nodes.{number} = {node.name}\n")
        with (self._folder / "rabbitmq.conf").open("a") as conf:
            conf.writelines(lines)

    def launch(self) -> None:
        with (self._folder / "output.log").open("ab") as output:
            self._process = subprocess.Popen(
                [*self._inside, self._scripts / "rabbitmq-server"],
                env=self._environment,
                cwd=self._folder,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def check_alive(self) -> None:
        if self._process is None or self._process.poll() is not None:
            output = (self._folder / "output.log").read_text(errors="replace")
            raise RuntimeError(f"RabbitMQ exited:\n{output[-3000:]}")

    def stop(self) -> None:
        self._signal(signal.SIGTERM)

    def kill(self) -> None:
        self._signal(signal.SIGKILL)

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """Its sockets stay open and say nothing, as when its machine is paused."""
        os.killpg(self._process.pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.killpg(self._process.pid, signal.SIGCONT)

    def _signal(self, signum: int) -> None:
        if process := self._process:
            # The start script forwards SIGTERM as an orderly stop, but cannot forward SIGKILL.
            with suppress(ProcessLookupError):
                (os.killpg if signum == signal.SIGKILL else os.kill)(process.pid, signum)
            process.wait(60)
            self._process = None

    def remove(self) -> None:
        self.kill()
        shutil.rmtree(self._folder, ignore_errors=True)

    def ctl(self, *arguments: str) -> str:
        command = [self._scripts / "rabbitmqctl", "--node", self.name, "--quiet", *arguments]
        done = subprocess.run(
            [*self._inside, *command], env=self._environment, capture_output=True, text=True
        )
        if done.returncode:
            raise RuntimeError(f"rabbitmqctl {arguments}: {done.stdout}{done.stderr}")
        return done.stdout

    def evaluate(self, expressions: str) -> str:
        """By erl_call, which takes milliseconds since it boots no Erlang VM."""
        address = f"{self.host}:{self._environment['RABBITMQ_DIST_PORT']}"
        command = [self._erl_call, "-address", address, "-R", "-e"]
        line = f"{expressions}\n"
        done = subprocess.run(
            command, input=line, env=self._environment, capture_output=True, text=True
        )
        if not done.stdout.startswith("{ok, "):
            raise RuntimeError(f"erl_call {expressions}: {done.stdout}{done.stderr}")
        return done.stdout.removeprefix("{ok, ").removesuffix("}")
