"""Send numbered requests while workers, brokers and connections die, and account for each one."""

import argparse
import asyncio
import json
import signal
import sys
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial

import psutil

from benchmarks.ledger import Ledger
from benchmarks.tables import header, row
from harness.base import Broker
from harness.broker import running_broker, running_cluster
from harness.process import WorkerProcess
from worker import config

_WORKERS = 3
_REQUESTS_BETWEEN_FAULTS = 4000
_GIVE_UP_SECONDS = 90
_QUIET_SECONDS = 2


class Fleet:
    """The brokers and workers, and what can be done to them."""

    def __init__(self, brokers: list[Broker], stack: ExitStack) -> None:
        self._brokers = brokers
        self._stack = stack
        self.settings = config.load(config.Settings, amqp_url=",".join(b.url for b in brokers))
        self.workers = [self._start(place) for place in range(_WORKERS)]

    def _start(self, place: int) -> WorkerProcess:
        urls = [broker.url for broker in self._brokers]
        first = place % len(urls)
        worker = WorkerProcess({"amqp_url": ",".join(urls[first:] + urls[:first])})
        self._stack.enter_context(worker).wait_for("worker.ready")
        return worker

    def replace_worker(self, place: int, signum: int) -> None:
        self.workers[place].stop(signum)
        self.workers[place] = self._start(place)

    def kill_leader(self) -> None:
        leader = self._brokers[0]
        if len(self._brokers) > 1:
            queues = json.loads(leader.ctl("list_queues", "name", "leader", "--formatter", "json"))
            name = next(q["leader"] for q in queues if q["name"] == self.settings.queue)
            leader = next(node for node in self._brokers if node.name == name)
        leader.kill()
        leader.start()

    def close_connections(self) -> None:
        for broker in self._brokers:
            broker.ctl("close_all_connections", "chaos")

    def faults(self, rolling: bool) -> list[tuple[str, Callable[[], None]]]:
        def worker(place: int, signum: signal.Signals) -> tuple[str, Callable[[], None]]:
            return f"worker {signum.name}", partial(self.replace_worker, place, signum)

        if rolling:
            return [worker(place, signal.SIGTERM) for place in range(_WORKERS)]
        # The first worker is spared, so that its memory can be followed from start to end.
        return [
            worker(1, signal.SIGKILL),
            ("leader killed", self.kill_leader),
            worker(2, signal.SIGTERM),
            ("connections closed", self.close_connections),
        ]

    def memory(self) -> list[str]:
        def megabytes(worker: WorkerProcess) -> str:
            try:
                return f"{psutil.Process(worker.process.pid).memory_info().rss / 1e6:.1f}"
            except psutil.NoSuchProcess:
                return "-"

        return list(map(megabytes, self.workers))


async def run(fleet: Fleet, total: int, rolling: bool) -> bool:
    ledger, started, done = Ledger(fleet.settings, total), time.monotonic(), Counter()

    async def reaches(settled: int) -> bool:
        while ledger.settled < settled:
            if time.monotonic() - ledger.last_progress > _GIVE_UP_SECONDS:
                return False
            await asyncio.sleep(0.05)
        return True

    async def cause_faults() -> None:
        faults = fleet.faults(rolling)
        gap = min(_REQUESTS_BETWEEN_FAULTS, total // (len(faults) + 1))
        for turn, at in enumerate(range(gap, total, gap)):
            if await reaches(at) and ledger.settled < total:
                name, fault = faults[turn % len(faults)]
                await asyncio.to_thread(fault)
                done[name] += 1

    async def watch_memory() -> None:
        header("Settled", "Seconds", *(f"Worker {place + 1} MB" for place in range(_WORKERS)))
        for tenth in range(1, 11):
            if await reaches(total * tenth // 10):
                row(f"{ledger.settled:,}", f"{time.monotonic() - started:.0f}", *fleet.memory())

    traffic = asyncio.create_task(ledger.run())
    await asyncio.gather(cause_faults(), watch_memory())
    await asyncio.sleep(_QUIET_SECONDS)  # for duplicates still on their way
    traffic.cancel()
    await asyncio.wait([traffic])

    print("\nFaults:", ", ".join(f"{name} {count}" for name, count in done.items()))
    if ledger.unsent:
        sys.exit(f"the run stalled with {ledger.unsent:,} requests not yet sent")
    lost = total - ledger.settled
    print(
        f"{total:,} requests: {lost} lost, {ledger.wrong} wrong, {ledger.duplicated} duplicated,"
        f" {len(ledger.dead)} dead-lettered; longest stall {ledger.longest_stall:.1f} s;"
        f" {ledger.resent} sent again by the caller for want of a confirm"
    )
    return not (lost or ledger.wrong or (rolling and ledger.duplicated))


def main() -> None:
    parser = argparse.ArgumentParser("scripts/benchmark chaos", description=__doc__)
    parser.add_argument("--requests", type=int, default=100_000)
    parser.add_argument("--nodes", type=int, choices=[1, 3], default=3)
    parser.add_argument("--rolling", action="store_true", help="only restart workers, by SIGTERM")
    options = parser.parse_args()
    if options.requests < 100:
        parser.error("--requests must be at least 100")
    with ExitStack() as stack:
        if options.nodes == 1:
            brokers = [stack.enter_context(running_broker())]
        else:
            brokers = stack.enter_context(running_cluster(options.nodes))
        print(f"{options.nodes} x {brokers[0]}; {_WORKERS} workers")
        passed = asyncio.run(run(Fleet(brokers, stack), options.requests, options.rolling))
    sys.exit(not passed)
