"""What the blocking client adds to a call, and whether it outlasts an idle spell."""

import argparse
import asyncio
import json
import statistics
import time

from benchmarks.support.tables import header, row
from benchmarks.support.workloads import generate
from harness.broker import running_broker
from harness.process import WorkerProcess
from ibex_formatter.client import BlockingFormatterClient, FormatterClient

_ROUNDS, _CALLS = 20, 100


async def compare(url: str, request: dict, idle_seconds: float) -> None:
    """One call at a time. The clients take turns, so that the machine's drift cancels."""
    medians: dict[str, list[float]] = {"Async": [], "Blocking": [], "Local": []}
    with BlockingFormatterClient(url) as blocking:
        async with FormatterClient(url) as asynchronous:
            clients = dict(zip(medians, (asynchronous, blocking, blocking.local()), strict=True))
            for _ in range(_ROUNDS):
                for name, client in clients.items():
                    times = []
                    for _ in range(_CALLS):
                        began = time.perf_counter()
                        if asyncio.iscoroutine(reply := client.format(request)):
                            await reply
                        times.append((time.perf_counter() - began) * 1000)
                    medians[name].append(statistics.median(times))
        medians["Blocking less async"] = [
            slower - faster
            for slower, faster in zip(medians["Blocking"], medians["Async"], strict=True)
        ]
        header("Client", "Median ms a call")
        for name, values in medians.items():
            row(name, f"{statistics.median(values):.2f}")
        await asyncio.sleep(idle_seconds)
        print(f"\nAfter {idle_seconds:g} idle seconds: {blocking.format(request).status}")


def main() -> None:
    parser = argparse.ArgumentParser("scripts/benchmark clients", description=__doc__)
    parser.add_argument("--idle", type=float, default=120, metavar="SECONDS")
    options = parser.parse_args()
    with running_broker() as broker, WorkerProcess({"amqp_url": broker.url}) as worker:
        worker.wait_for("worker.ready")
        asyncio.run(compare(broker.url, json.loads(generate("typical/ascii")[0]), options.idle))
