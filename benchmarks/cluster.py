"""How many calls fail when one node of three goes bad, under the worker's default settings."""

import argparse
import asyncio
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, AsyncExitStack, contextmanager

from aiormq.abc import DeliveredMessage
from pamqp.commands import Basic

from benchmarks.support.tables import header, row
from harness.cluster import cut_off, is_connected, make_leader, running_cluster
from harness.namespaces import packets_dropped, running_cluster_in_namespaces
from harness.node import Node
from harness.process import WorkerProcess
from ibex_formatter.amqp.connection import BrokerConnection
from ibex_formatter.amqp.publishing import PERSISTENT, publish
from ibex_formatter.client import FormatterClient, FormatterError
from ibex_formatter.config import parse_urls

# Each is given the nodes, of which the first goes bad, and a worker on that one.
Fault = Callable[[list[Node], WorkerProcess], AbstractContextManager[None]]

_CALLS_A_SECOND = 5
_ADVISED_TICKTIME = 10
_SECONDS_AFTERWARDS = 5
_QUEUE, _REPLY_QUEUE = "ibex.context.format", "ibex.context.formatted"


@contextmanager
def each_drained(nodes: list[Node], _: WorkerProcess) -> Iterator[None]:
    for node in nodes:
        node.evaluate("ok = rabbit_maintenance:drain().")
        node.stop()
        node.start()
        node.ctl("await_startup")
    yield


@contextmanager
def frozen_with_its_worker(nodes: list[Node], worker: WorkerProcess) -> Iterator[None]:
    worker.process.send_signal(signal.SIGSTOP)
    with nodes[0].frozen():
        yield
    worker.process.send_signal(signal.SIGCONT)


_FAULTS: dict[str, Fault] = {
    "cut": lambda nodes, _: cut_off(nodes[0], nodes),
    "dropped": lambda nodes, _: packets_dropped(nodes[0], nodes),
    "frozen": lambda nodes, _: nodes[0].frozen(),
    "frozen-with-worker": frozen_with_its_worker,
    "drained": each_drained,
}
_FROZEN_REPLY_QUEUE = "frozen-reply-queue"


class Caller:
    def __init__(self, client: FormatterClient) -> None:
        self._client = client
        self._failed_at: list[float] = []  # when each such call began
        self._slowest = self._calls = 0

    async def call_until(self, is_over: asyncio.Event) -> None:
        async with asyncio.TaskGroup() as calls:
            while not is_over.is_set():
                calls.create_task(self._call())
                await asyncio.sleep(1 / _CALLS_A_SECOND)

    async def _call(self) -> None:
        began = time.monotonic()
        self._calls += 1
        try:
            await self._client.format({"directive": "Be brief."})
            self._slowest = max(self._slowest, time.monotonic() - began)
        except FormatterError:
            self._failed_at.append(began)

    def summary(self, fault_began: float) -> str:
        failed = f"{len(self._failed_at)} of {self._calls} failed"
        if self._failed_at:
            failed += f", the last made at {max(self._failed_at) - fault_began:.0f} s"
        return f"{failed}; slowest answer {self._slowest:.1f} s"


def urls(nodes: list[Node], first: int) -> str:
    return ",".join(node.url for node in nodes[first:] + nodes[:first])


def hold(fault: AbstractContextManager[None], seconds: float, nodes: list[Node]) -> str:
    """Keep up the fault, and say when the first node's peers gave it up."""
    given_up = "never"
    with fault:
        began = time.monotonic()
        while (elapsed := time.monotonic() - began) < seconds:
            if given_up == "never" and not all(is_connected(peer, nodes[0]) for peer in nodes[1:]):
                given_up = f"after {elapsed:.1f} s"
            time.sleep(0.2)
    return given_up


async def measure_calls(
    nodes: list[Node], fault: Fault, leader: int, workers_on_it: int, seconds: float
) -> list[str]:
    async with AsyncExitStack() as stack:
        workers = []
        for first in [*[0] * workers_on_it, 1, 2][:2]:
            workers.append(stack.enter_context(WorkerProcess({"amqp_url": urls(nodes, first)})))
            workers[-1].wait_for("worker.ready")
        make_leader(nodes[leader], _QUEUE, nodes)
        callers = [
            Caller(await stack.enter_async_context(FormatterClient(url)))
            for url in (urls(nodes, 0), nodes[0].url, urls(nodes, -1), nodes[-1].url)
        ]
        is_over = asyncio.Event()
        calling = asyncio.gather(*(caller.call_until(is_over) for caller in callers))
        await asyncio.sleep(2)
        began = time.monotonic()
        given_up = await asyncio.to_thread(hold, fault(nodes, workers[0]), seconds, nodes)
        await asyncio.sleep(_SECONDS_AFTERWARDS)
        is_over.set()
        await calling
        moves = [len(worker.events("worker.ready")) - 1 for worker in workers]
    return [*(caller.summary(began) for caller in callers), " and ".join(map(str, moves)), given_up]


async def measure_replies(nodes: list[Node], seconds: float) -> list[object]:
    """The worker has not yet replied to anything when the reply queue's leader freezes."""
    sent_at: list[float] = []
    waits: dict[int, float] = {}
    replies = 0

    async def on_reply(reply: DeliveredMessage) -> None:
        nonlocal replies
        replies += 1
        number = int(reply.header.properties.correlation_id)
        waits.setdefault(number, time.monotonic() - sent_at[number])

    with WorkerProcess({"amqp_url": urls(nodes, 1)}) as worker:
        worker.wait_for("worker.ready")
        make_leader(nodes[0], _REPLY_QUEUE, nodes)
        async with await BrokerConnection.open(parse_urls(nodes[2].url), "benchmark") as caller:
            channel = await caller.channel()
            await channel.basic_consume(_REPLY_QUEUE, on_reply, no_ack=True)
            with nodes[0].frozen():
                for number in range(int(seconds * _CALLS_A_SECOND)):
                    sent_at.append(time.monotonic())
                    sent = Basic.Properties(correlation_id=str(number), delivery_mode=PERSISTENT)
                    await publish(channel, _QUEUE, b"{}", sent)
                    await asyncio.sleep(
                        sent_at[0] + len(sent_at) / _CALLS_A_SECOND - time.monotonic()
                    )
            await asyncio.sleep(_SECONDS_AFTERWARDS)
        dead = len(worker.events("request.dead_lettered"))
    slowest = max(waits.values(), default=0)
    return [f"{len(waits)} of {len(sent_at)}", f"{slowest:.1f} s", replies - len(waits), dead]


def main() -> None:
    parser = argparse.ArgumentParser("scripts/benchmark cluster", description=__doc__)
    parser.add_argument(
        "fault",
        choices=[*_FAULTS, _FROZEN_REPLY_QUEUE],
        help="dropped needs Linux, iproute2 and root",
    )
    parser.add_argument("--seconds", type=float, default=45, help="how long the fault lasts")
    parser.add_argument(
        "--workers-on-it", type=int, choices=range(3), default=1, help="of two, at the start"
    )
    parser.add_argument(
        "--ticktime", type=int, default=_ADVISED_TICKTIME, help="net_ticktime; RabbitMQ's is 60"
    )
    options = parser.parse_args()
    config = f"net_ticktime = {options.ticktime}"
    print(f"Three nodes with {config}; each caller makes {_CALLS_A_SECOND} calls a second")
    if options.fault == _FROZEN_REPLY_QUEUE:
        header("Answered", "Slowest reply", "Duplicates", "Dead letters")
        with running_cluster(3, config) as nodes:
            row(*asyncio.run(measure_replies(nodes, options.seconds)))
        return

    header(
        *("The first node", "A caller on it, with all URLs", "With one"),
        *("A caller on another, with all URLs", "With one"),
        *("Workers' reconnects", "Its peers gave it up"),
    )
    cluster = running_cluster_in_namespaces if options.fault == "dropped" else running_cluster
    fault, on_it = _FAULTS[options.fault], options.workers_on_it
    for leader, role in enumerate(["leads the queue", "follows"]):
        with cluster(3, config) as nodes:
            cells = asyncio.run(measure_calls(nodes, fault, leader, on_it, options.seconds))
            row(role, *cells)
