"""Measure one worker on one workload. Every reply is checked, so a fast wrong worker fails."""

import asyncio
import signal
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass

import orjson
import psutil
from aiormq import Channel
from pamqp.commands import Basic

from harness.base import free_port
from harness.process import FORMATTER, environment
from worker import config
from worker.broker.caller import Caller
from worker.broker.link import Link
from worker.broker.publisher import PERSISTENT, publish
from worker.broker.topology import prepare_queues, queue_arguments

COMMANDS = {
    "ibex": (*FORMATTER, "run"),
    "aio-pika": (sys.executable, "-m", "benchmarks.peers", "obvious"),
    "FastStream": (sys.executable, "-m", "benchmarks.peers", "faststream"),
}
_TIME_LIMIT = 180
_WARM_UP_SHARE = 0.15


class Workload:
    def __init__(self, bodies: Sequence[bytes]) -> None:
        self.bodies = bodies
        self.mean_size = sum(map(len, bodies)) // len(bodies)
        handler = config.load(config.Settings).handler()
        self._expected = [_without_nonce(handler.handle(body).body) for body in bodies]

    def body(self, number: int) -> bytes:
        return self.bodies[number % len(self.bodies)]

    def check(self, number: int, reply: bytes) -> None:
        if _without_nonce(reply) != self._expected[number % len(self.bodies)]:
            raise SystemExit(f"the reply to request {number} is wrong")


def _without_nonce(reply: bytes) -> bytes:
    return reply.replace(orjson.loads(reply)["nonce"].encode(), b"")


class Contender:
    """A worker process that logs to a file, which costs the driver nothing until it looks."""

    def __init__(self, name: str, settings: dict[str, object]) -> None:
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115
        variables = environment(settings | {"http_port": free_port()})
        with open(self._log.name, "ab") as output:  # noqa: PTH123
            self._child = subprocess.Popen(COMMANDS[name], env=variables, stderr=output)
        self.process = psutil.Process(self._child.pid)
        self._lines = 0

    def lines(self) -> int:
        if self._child.poll() is not None:
            raise SystemExit(f"a worker exited: {self._log.read()[-2000:]!r}")
        self._lines += self._log.read().count(b"\n")
        return self._lines

    def cpu_seconds(self) -> float:
        return sum(self.process.cpu_times()[:2])

    def close(self) -> None:
        self._child.send_signal(signal.SIGKILL)
        self._child.wait()
        self._log.close()


@dataclass
class Bench:
    """Fresh queues for one measurement."""

    values: dict[str, object]
    settings: config.Settings
    channel: Channel
    workers: list[Contender]

    def start(self, name: str) -> None:
        self.workers.append(Contender(name, self.values))

    async def until_logged(self, lines: int) -> tuple[int, float, float]:
        """Lines logged, the time, and CPU seconds used, once every worker is under way."""
        while sum(counts := [w.lines() for w in self.workers]) < lines or not all(counts):  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        return sum(counts), time.perf_counter(), sum(w.cpu_seconds() for w in self.workers)


@asynccontextmanager
async def _bench(values: dict[str, object]) -> AsyncIterator[Bench]:
    name = f"bench.{uuid.uuid4().hex[:8]}"
    values = values | {"queue": name, "reply_queue": f"{name}.replies"}
    settings = config.load(config.Settings, **values)
    async with await Link.open(settings.urls, "benchmark") as link, asyncio.timeout(_TIME_LIMIT):
        bench = Bench(values, settings, await link.channel(), [])
        await prepare_queues(bench.channel, settings)
        try:
            yield bench
        finally:
            for worker in bench.workers:
                worker.close()
        for queue in queue_arguments(settings):
            await bench.channel.queue_delete(queue)


async def throughput(
    name: str, values: dict[str, object], workload: Workload, count: int, workers: int = 1
) -> dict[str, float]:
    """Drain a queue that was filled beforehand, so that the driver takes no core meanwhile."""
    async with _bench(values) as bench:

        async def fill(numbers: range) -> None:
            for number in numbers:
                properties = Basic.Properties(correlation_id=str(number), delivery_mode=PERSISTENT)
                await publish(
                    bench.channel, bench.settings.queue, workload.body(number), properties
                )

        await asyncio.gather(*(fill(range(first, count, 100)) for first in range(100)))
        for _ in range(workers):
            bench.start(name)
        start = await bench.until_logged(int(count * _WARM_UP_SHARE))
        memory, end = 0, start
        while end[0] < count:
            end = await bench.until_logged(min(count, end[0] + count // 20))
            memory = max(memory, *(w.process.memory_info().rss for w in bench.workers))
        await _check_replies(bench, workload, count)
    done, seconds, cpu = (after - before for before, after in zip(start, end, strict=True))
    return {"per_second": done / seconds, "cpu_us": cpu / done * 1e6, "memory_mb": memory / 1e6}


async def _check_replies(bench: Bench, workload: Workload, count: int) -> None:
    replies = asyncio.Queue()
    await bench.channel.basic_qos(prefetch_count=200)
    consumer = await bench.channel.basic_consume(bench.settings.reply_queue, replies.put)
    missing = set(range(count))
    while missing:
        reply = await replies.get()
        number = int(reply.header.properties.correlation_id)
        workload.check(number, reply.body)
        if reply.header.properties.delivery_mode != PERSISTENT:
            raise SystemExit("a reply is not persistent")
        missing.remove(number)
        if len(missing) % 50 == 0:
            await bench.channel.basic_ack(reply.delivery_tag, multiple=True)
    await bench.channel.basic_cancel(consumer.consumer_tag)


async def latency(
    name: str, values: dict[str, object], workload: Workload, rate: int, seconds: int
) -> dict[str, float]:
    """Open loop: a round trip counts from when its request was due, however late it left."""
    async with _bench(values) as bench:
        bench.start(name)
        await bench.until_logged(1)
        caller = Caller(bench.settings.urls, bench.settings.queue)
        await caller.open()

        async def round_trip(number: int, due: float) -> tuple[float, bytes]:
            reply = await caller.call(workload.body(number), 30, {})
            return (time.perf_counter() - due) * 1000, reply

        began, calls = time.perf_counter(), []
        for number in range(rate * (seconds + 1)):
            due = began + number / rate
            await asyncio.sleep(due - time.perf_counter())
            calls.append(asyncio.create_task(round_trip(number, due)))
        await calls[-1]
        results = [await call for call in calls]
        await caller.close()
    for number, (_, reply) in enumerate(results):
        workload.check(number, reply)
    percentiles = statistics.quantiles([took for took, _ in results[rate:]], n=100)
    return {"p50_ms": percentiles[49], "p99_ms": percentiles[98]}
