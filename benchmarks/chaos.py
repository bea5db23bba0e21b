"""Send numbered requests while workers, brokers and connections die, and account for each one."""

import argparse
import asyncio
import sys
import time
from collections import Counter
from contextlib import ExitStack

from benchmarks.support.fleet import WORKERS, Fleet
from benchmarks.support.ledger import Ledger
from benchmarks.support.tables import header, row
from harness.broker import running_broker
from harness.cluster import running_cluster

_REQUESTS_BETWEEN_FAULTS = 4000
_GIVE_UP_SECONDS = 90
_QUIET_SECONDS = 2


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
        if not rolling:
            await reaches(total // 100)
            await asyncio.to_thread(fleet.kill_with_a_request, ledger.unhealthy.__contains__)
            fleet.block_a_log()
            await asyncio.to_thread(fleet.send_to_a_stuck_queue, ledger.unhealthy.__contains__)
            done.update(["request that kills workers", "blocked log", "stuck reply queue"])
        ledger.is_slow = False
        gap = max(1, min(_REQUESTS_BETWEEN_FAULTS, (total - ledger.settled) // (len(faults) + 1)))
        for turn, at in enumerate(range(ledger.settled + gap, total, gap)):
            if await reaches(at) and ledger.settled < total:
                name, fault = faults[turn % len(faults)]
                await asyncio.to_thread(fault)
                done[name] += 1

    async def watch_memory() -> None:
        header("Settled", "Seconds", *(f"Worker {place + 1} MB" for place in range(WORKERS)))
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
        f" {len(ledger.dead)} dead-lettered (and {len(ledger.unhealthy)} that caused faults);"
        f" longest stall {ledger.longest_stall:.1f} s;"
        f" {ledger.resent} sent again by the caller for want of a confirm"
    )
    return not (lost or ledger.wrong or ledger.dead or (rolling and ledger.duplicated))


def main() -> None:
    parser = argparse.ArgumentParser("scripts/benchmark chaos", description=__doc__)
    parser.add_argument("--requests", type=int, default=100_000)
    parser.add_argument("--nodes", type=int, choices=[1, 3], default=3)
    parser.add_argument("--rolling", action="store_true", help="only restart workers, by SIGTERM")
    options = parser.parse_args()
    if options.requests < 1000:
        parser.error("--requests must be at least 1000")
    with ExitStack() as stack:
        if options.nodes == 1:
            brokers = [stack.enter_context(running_broker())]
        else:
            brokers = stack.enter_context(running_cluster(options.nodes))
        print(f"{options.nodes} x {brokers[0]}; {WORKERS} workers")
        passed = asyncio.run(run(Fleet(brokers, stack), options.requests, options.rolling))
    sys.exit(not passed)
