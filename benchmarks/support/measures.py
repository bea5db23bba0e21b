"""One round: a short turn for each contender. Replies are checked, so a fast wrong one fails."""

import asyncio
import signal
import statistics
import time

from pamqp.commands import Basic

from benchmarks.support.contenders import TIME_LIMIT, Contender
from benchmarks.support.workloads import Workload
from ibex_formatter.amqp.publishing import PERSISTENT, publish
from ibex_formatter.client.reconnecting_rpc import ReconnectingRpc
from ibex_formatter.client.rpc_request import RpcRequest
from ibex_formatter.wire.correlation import new_correlation_id

Figures = dict[str, float]

_DRIVER_WINDOW = 100


async def throughput(order: list[Contender], workload: Workload, count: int) -> list[Figures]:
    """Fill every queue first, so that the turns are close in time and the driver is idle."""
    async with asyncio.timeout(TIME_LIMIT):
        for contender in order:
            contender.signal(signal.SIGSTOP)
            await _fill(contender, workload, count)
        alone = {"alone_us": workload.microseconds_alone()}
        figures = [await _drain(contender, count) | alone for contender in order]
        for contender in order:
            await _check_replies(contender, workload, count)
    return figures


async def _drain(contender: Contender, count: int) -> Figures:
    began, cpu_before = time.perf_counter(), contender.cpu_seconds()
    contender.signal(signal.SIGCONT)
    await contender.until_logged("request.", count)
    seconds, cpu = time.perf_counter() - began, contender.cpu_seconds() - cpu_before
    return {"per_second": count / seconds, "cpu_us": cpu / count * 1e6}


async def _fill(contender: Contender, workload: Workload, count: int) -> None:
    numbers = iter(range(count))

    async def send() -> None:
        for number in numbers:
            properties = Basic.Properties(correlation_id=str(number), delivery_mode=PERSISTENT)
            await publish(
                contender.channel, contender.settings.queue, workload.body(number), properties
            )

    await asyncio.gather(*(send() for _ in range(_DRIVER_WINDOW)))


async def _check_replies(contender: Contender, workload: Workload, count: int) -> None:
    channel, replies = contender.channel, asyncio.Queue()
    await channel.basic_qos(prefetch_count=_DRIVER_WINDOW * 2)
    consumer = await channel.basic_consume(contender.settings.reply_queue, replies.put)
    missing = set(range(count))
    while missing:
        reply = await replies.get()
        number = int(reply.header.properties.correlation_id)
        workload.check(number, reply.body)
        if reply.header.properties.delivery_mode != PERSISTENT:
            raise SystemExit("a reply is not persistent")
        missing.remove(number)
        if len(missing) % _DRIVER_WINDOW == 0:
            await channel.basic_ack(reply.delivery_tag, multiple=True)
    await channel.basic_cancel(consumer.consumer_tag)


async def latency(
    order: list[Contender], workload: Workload, count: int, rate: int
) -> list[Figures]:
    return [await _round_trips(contender, workload, count, rate) for contender in order]


async def _round_trips(contender: Contender, workload: Workload, count: int, rate: int) -> Figures:
    """Open loop: a round trip counts from when its request was due, however late it left."""
    rpc = ReconnectingRpc(contender.settings)
    await rpc.connect()

    async def call(number: int, due: float) -> tuple[float, bytes]:
        request = RpcRequest(workload.body(number), TIME_LIMIT, new_correlation_id(), {})
        reply = await rpc.send(request)
        return (time.perf_counter() - due) * 1000, reply

    began, calls = time.perf_counter(), []
    for number in range(count):
        due = began + number / rate
        await asyncio.sleep(due - time.perf_counter())
        due = min(due, time.perf_counter())  # timers count whole milliseconds, and may be early
        calls.append(asyncio.create_task(call(number, due)))
    await calls[-1]  # gathering them all would hold up the last replies
    times, replies = zip(*await asyncio.gather(*calls), strict=True)
    await rpc.close()
    for number, reply in enumerate(replies):
        workload.check(number, reply)
    percentiles = statistics.quantiles(times, n=100)
    return {"p50_ms": percentiles[49], "p99_ms": percentiles[98]}
