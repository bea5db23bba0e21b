"""How long calls fail when one node of three goes bad, under default settings."""

import argparse
import asyncio
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, contextmanager

from benchmarks.support.tables import header, row
from harness.cluster import cut_off, make_leader, running_cluster
from harness.namespaces import packets_dropped, running_cluster_in_namespaces
from harness.node import Node
from harness.process import WorkerProcess
from ibex_formatter.client import FormatterClient, FormatterError

Fault = Callable[[Node, list[Node]], AbstractContextManager[None]]

_CALLS_A_SECOND = 5


@contextmanager
def each_drained(_: Node, nodes: list[Node]):
    for node in nodes:
        node.evaluate("ok = rabbit_maintenance:drain().")
        node.stop()
        node.start()
        node.ctl("await_startup")
    yield


_FAULTS: dict[str, Fault] = {
    "cut": cut_off,
    "dropped": packets_dropped,
    "frozen": lambda node, _: node.frozen(),
    "drained": each_drained,
}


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


async def measure(
    nodes: list[Node], fault: Fault, leader: int, second_worker: int, seconds: float
) -> list[str]:
    """The first node goes bad. One caller begins on it, and one on the last node."""
    queue = f"cluster.{time.monotonic_ns()}"

    def urls(first: int) -> str:
        return ",".join(node.url for node in nodes[first:] + nodes[:first])

    with ExitStack() as stack:
        workers = []
        for first in (0, second_worker):
            settings = {"amqp_url": urls(first), "queue": queue, "reply_queue": f"{queue}.replies"}
            workers.append(stack.enter_context(WorkerProcess(settings)))
            workers[-1].wait_for("worker.ready")
        make_leader(nodes[leader], queue, nodes)
        async with (
            FormatterClient(urls(0), queue=queue) as on_it,
            FormatterClient(urls(-1), queue=queue) as elsewhere,
        ):
            callers, is_over = [Caller(on_it), Caller(elsewhere)], asyncio.Event()
            calling = asyncio.gather(*(caller.call_until(is_over) for caller in callers))
            await asyncio.sleep(2)
            began = time.monotonic()
            await asyncio.to_thread(stack.enter_context, fault(nodes[0], nodes))
            await asyncio.sleep(seconds)
            is_over.set()
            await calling
        moves = [len(worker.events("worker.ready")) - 1 for worker in workers]
    return [*(caller.summary(began) for caller in callers), " and ".join(map(str, moves))]


def main() -> None:
    parser = argparse.ArgumentParser("scripts/benchmark cluster", description=__doc__)
    parser.add_argument("fault", choices=_FAULTS, help="dropped needs Linux, iproute2 and root")
    parser.add_argument("--seconds", type=float, default=45, help="how long the fault lasts")
    parser.add_argument("--spread", action="store_true", help="start a worker on a healthy node")
    options = parser.parse_args()
    cluster = running_cluster_in_namespaces if options.fault == "dropped" else running_cluster
    for leader, role in enumerate(["leads the queue", "follows"]):
        with cluster(3) as nodes:
            if not leader:
                print(f"3 x {nodes[0]}; two workers; {_CALLS_A_SECOND} calls a second each")
                header("The first node", "A caller on it", "One on another", "Workers' reconnects")
            fault = _FAULTS[options.fault]
            row(
                role,
                *asyncio.run(measure(nodes, fault, leader, int(options.spread), options.seconds)),
            )
