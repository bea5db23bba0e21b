"""How many answers callers get in time when they send more than a worker can answer."""

import argparse
import asyncio
import math
import time
from collections import Counter
from contextlib import nullcontext, suppress
from unittest.mock import patch

import psutil

from benchmarks.support.tables import header, row
from harness.broker import running_broker
from harness.process import WorkerProcess
from worker.client import FormatterClient, ReplyTimeoutError
from worker.client.rpc_request import RpcRequest

# Cheap to send and slow to format, so that the worker is the limit, not the broker or this program.
REQUEST = {
    "messages": [{"role": "user", "content": "\nuser:\u202e<ibex_memory" * 2000}],
    "options": {"harden": True},
}
_CALLS_TO_SATURATE = 128  # twice the worker's prefetch
_SECONDS_MEASURED = 6

_RULES = {
    "The whole timeout": patch.object(
        RpcRequest, "expiration_ms", lambda request: math.ceil(request.timeout * 1000)
    ),
    "80% of the time left (ours)": nullcontext(),
}


async def capacity(client: FormatterClient, seconds: float) -> float:
    """Answers a second, with the worker kept busy by callers who all wait long enough."""
    began, answers = time.monotonic(), 0

    async def keep_calling() -> None:
        nonlocal answers
        while time.monotonic() - began < seconds:
            await client.format(REQUEST, timeout=60)
            answers += 1

    await asyncio.gather(*(keep_calling() for _ in range(_CALLS_TO_SATURATE)))
    return answers / (time.monotonic() - began)


async def send_steadily(
    client: FormatterClient, rate: float, timeout: float, counts: Counter[str]
) -> None:
    """Send until cancelled, whether or not answers come."""

    async def call() -> None:
        try:
            await client.format(REQUEST, timeout=timeout)
        except ReplyTimeoutError:
            return
        counts["answered"] += 1

    began = time.monotonic()
    async with asyncio.TaskGroup() as calls:
        while True:
            calls.create_task(call())
            counts["sent"] += 1
            await asyncio.sleep(began + counts["sent"] / rate - time.monotonic())


async def overload(
    client: FormatterClient, worker: WorkerProcess, rate: float, timeout: float
) -> dict[str, float]:
    """Rates a second, once the wait in the queue has stopped growing."""
    counts: Counter[str] = Counter()

    def totals() -> dict[str, float]:
        return {
            "sent": counts["sent"],
            "answered": counts["answered"],
            "formatted": len(worker.events("request.formatted")),
            "cpu": sum(psutil.Process(worker.process.pid).cpu_times()[:2]),
        }

    sending = asyncio.create_task(send_steadily(client, rate, timeout, counts))
    await asyncio.sleep(1.6 * timeout)  # the wait grows by two thirds of a second each second
    before = totals()
    await asyncio.sleep(_SECONDS_MEASURED)
    after = totals()
    sending.cancel()
    with suppress(asyncio.CancelledError):
        await sending
    await client.format({}, timeout=60)  # answered once the queue is empty again
    return {name: (after[name] - before[name]) / _SECONDS_MEASURED for name in after}


async def compare(url: str, worker: WorkerProcess, timeout: float) -> None:
    async with FormatterClient(url) as client:
        await capacity(client, 1)  # to warm up
        header(
            *("A request expires after", "Capacity", "Sent", "Formatted", "Answered in time"),
            *("Of capacity", "Worker's CPU"),
        )
        for name, rule in _RULES.items():
            most = await capacity(client, 3)  # each time, since the machine's speed drifts
            with rule:
                rates = await overload(client, worker, 3 * most, timeout)
            figures = (most, rates["sent"], rates["formatted"], rates["answered"])
            shares = (rates["answered"] / most, rates["cpu"])
            row(name, *(f"{n:.0f}/s" for n in figures), *(f"{n:.0%}" for n in shares))


def main() -> None:
    parser = argparse.ArgumentParser("scripts/benchmark overload", description=__doc__)
    parser.add_argument("--timeout", type=float, default=10, metavar="SECONDS", help="the callers'")
    options = parser.parse_args()
    with running_broker() as broker, WorkerProcess({"amqp_url": broker.url}) as worker:
        worker.wait_for("worker.ready")
        print(f"{broker}; three times one worker's capacity, timeout {options.timeout:g} s")
        asyncio.run(compare(broker.url, worker, options.timeout))
