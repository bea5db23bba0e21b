"""The workers under comparison, as real processes on queues of their own."""

import asyncio
import sys
import tempfile
import time
import uuid
from collections.abc import AsyncIterator, Iterator
from contextlib import ExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

import psutil
from aiormq import Channel

from harness.host import free_port
from harness.process import FORMATTER, environment
from ibex_formatter import config
from ibex_formatter.amqp.connection import BrokerConnection
from ibex_formatter.amqp.topology import prepare_queues, queue_arguments

OURS = "ibex"
COMMANDS = {
    OURS: (*FORMATTER, "run"),
    "aio-pika": (sys.executable, "-m", "benchmarks.support.peers", "obvious"),
    "FastStream": (sys.executable, "-m", "benchmarks.support.peers", "faststream"),
}
TIME_LIMIT = 120
_POLL_SECONDS = 0.01


def compare_with_checkout(folder: Path) -> None:
    """Replace the peers with the worker in another checkout of this project."""
    # Up to 0.4.0, the package was the folder `worker` itself.
    is_nested = (folder / "worker" / "ibex_formatter").is_dir()
    root, package = (folder / "worker", "ibex_formatter") if is_nested else (folder, "worker")
    run = f"import sys; sys.path.insert(0, {str(root)!r}); import {package}.__main__"
    for peer in COMMANDS.keys() - {OURS}:
        del COMMANDS[peer]
    COMMANDS[folder.name] = (sys.executable, "-c", run, "run")


def times_ours(values: dict[str, list[float]], name: str) -> list[float]:
    """A contender's figure over ours, round by round, so that the machine's drift cancels."""
    return [theirs / ours for theirs, ours in zip(values[name], values[OURS], strict=True)]


@dataclass
class Contender:
    """Workers of one kind. They log to a file, which costs the driver nothing until it looks."""

    name: str
    settings: config.Settings
    channel: Channel
    processes: list[psutil.Popen]
    log: BinaryIO
    peak_memory: int = 0

    async def until_logged(self, event: str, times: int) -> None:
        """Wait for this many more events whose names start with `event`."""
        marker, logged, deadline = f'"event":"{event}'.encode(), b"", time.monotonic() + TIME_LIMIT
        while times > 0:
            await asyncio.sleep(_POLL_SECONDS)
            exited = any(process.poll() is not None for process in self.processes)
            unread = self.log.read()
            times -= (logged[1 - len(marker) :] + unread).count(marker)  # a read may split a line
            logged = (logged + unread)[-2000:]
            if exited or b"broker.lost" in unread or time.monotonic() > deadline:
                raise SystemExit(f"{self.name} failed:\n{logged.decode(errors='replace')}")
            for process in self.processes:
                self.peak_memory = max(self.peak_memory, process.memory_info().rss)

    def cpu_seconds(self) -> float:
        return sum(sum(process.cpu_times()[:2]) for process in self.processes)

    def signal(self, signum: int) -> None:
        for process in self.processes:
            process.send_signal(signum)


@asynccontextmanager
async def lineup(values: dict[str, object], workers: int = 1) -> AsyncIterator[list[Contender]]:
    """Every contender, ready and idle, with these settings."""
    urls = config.load(config.Settings, **values).urls
    async with await BrokerConnection.open(urls, "benchmark") as connection:
        channel, contenders = await connection.channel(), []
        with ExitStack() as stack:
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            for name, command in COMMANDS.items():
                queue = f"bench.{uuid.uuid4().hex[:8]}"
                own = values | {"queue": queue, "reply_queue": f"{queue}.replies"}
                settings = config.load(config.Settings, **own)
                await prepare_queues(channel, settings)
                processes = [
                    stack.enter_context(_running(command, own, folder / name))
                    for _ in range(workers)
                ]
                log = stack.enter_context((folder / name).open("rb"))
                contenders.append(Contender(name, settings, channel, processes, log))
            for contender in contenders:
                await contender.until_logged("worker.ready", workers)
            yield contenders
        for contender in contenders:
            for queue in queue_arguments(contender.settings):
                await channel.queue_delete(queue)


@contextmanager
def _running(
    command: tuple[str, ...], values: dict[str, object], log: Path
) -> Iterator[psutil.Popen]:
    variables = environment(values | {"http_port": free_port()})
    with log.open("ab") as output:
        process = psutil.Popen(command, env=variables, stderr=output)
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            process.kill()
        process.wait()
