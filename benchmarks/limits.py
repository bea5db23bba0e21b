"""Time and memory at the limits, and a real worker with a prefetch window full of such requests."""

import argparse
import itertools
import time
import tracemalloc
import urllib.request
from collections.abc import Callable

import pika
import psutil

from benchmarks.support.costly_requests import COSTLY, FLAT, NESTED, as_body
from benchmarks.support.tables import header, row
from harness.base import Broker
from harness.broker import running_broker
from harness.host import free_port
from harness.process import WorkerProcess
from ibex_formatter import config
from ibex_formatter.handler import Handler
from ibex_formatter.limits import MAX_INLINE_BYTES, MAX_REQUEST_BYTES

_JUST_UNDER = MAX_REQUEST_BYTES - 2**16


OVER = {
    "Size": lambda: b" " * (2 * MAX_REQUEST_BYTES - 1),
    "Items": lambda: as_body({"messages": [{}] * (_JUST_UNDER // 3)}),
    "Nesting": lambda: b"[" * _JUST_UNDER,
}
_HANDLER = Handler.from_settings(config.load(config.FormatSettings))


def cpu_seconds(handle: Callable[[bytes], object], body: bytes) -> float:
    """The least of up to five runs, or as many as a second allows."""
    runs: list[float] = []
    while len(runs) < 5 and sum(runs) < 1:
        started = time.process_time()
        handle(body)
        runs.append(time.process_time() - started)
    return min(runs)


class Cost:
    def __init__(self, body: bytes) -> None:
        self.seconds = cpu_seconds(_HANDLER.handle, body)
        tracemalloc.start()
        self.reply = _HANDLER.handle(body).error or "ok"
        self.peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()

    def __str__(self) -> str:
        return f"{self.seconds * 1000:,.0f} ms, {self.peak / 1e6:,.0f} MB, {self.reply}"


def longest_on_the_loop(build: Callable[[int], bytes]) -> str:
    sizes = range(3000, MAX_INLINE_BYTES, 2000)
    return f"{max(cpu_seconds(_HANDLER.handle_if_quick, build(n)) for n in sizes) * 1000:.0f} ms"


def _answered(worker: WorkerProcess) -> list[dict]:
    return worker.events("request.formatted") + worker.events("request.refused")


def full_window(broker: Broker, name: str, bodies: list[bytes]) -> None:
    settings, port = config.load(config.Settings), free_port()
    with WorkerProcess({"amqp_url": broker.url}) as declaring:
        declaring.wait_for("worker.ready")
    with pika.BlockingConnection(pika.URLParameters(f"{broker.url}?heartbeat=0")) as connection:
        channel = connection.channel()
        channel.confirm_delivery()
        for body in itertools.islice(itertools.cycle(bodies), settings.prefetch - 1):
            channel.basic_publish("", settings.queue, body)
        small = pika.BasicProperties(correlation_id="small")
        channel.basic_publish("", settings.queue, b"{}", small)
        with WorkerProcess({"amqp_url": broker.url, "http_port": port}) as worker:
            worker.wait_for("worker.ready")
            process, started = psutil.Process(worker.process.pid), time.monotonic()
            peak = slowest = small_waited = 0
            while len(done := _answered(worker)) < settings.prefetch:
                asked = time.monotonic()
                if all(line["correlation_id"] != "small" for line in done):
                    small_waited = asked - started
                if asked - started > 600:
                    raise SystemExit(f"the window was not answered:\n{worker.output[-2000:]}")
                urllib.request.urlopen(f"http://127.0.0.1:{port}/healthz", timeout=60).close()
                slowest = max(slowest, time.monotonic() - asked)
                peak = max(peak, process.memory_info().rss)
                time.sleep(0.02)
            seconds, lost = time.monotonic() - started, len(worker.events("broker.lost"))
            waits = (f"{wait:.2f}" for wait in (seconds, small_waited, slowest))
            row(name, *waits, f"{peak / 1e6:,.0f}", lost)
            worker.stop()
        channel.queue_purge(settings.reply_queue)


def main() -> None:
    argparse.ArgumentParser("scripts/benchmark limits", description=__doc__).parse_args()
    header("Request", "Longest on the event loop", "A quarter of the limit", "Just under the limit")
    full = {}
    for name, build in COSTLY.items():
        full[name] = Cost(build(_JUST_UNDER))
        row(name, longest_on_the_loop(build), Cost(build(_JUST_UNDER // 4)), full[name])
    nested, flat = full[NESTED], full[FLAT]
    print(
        f"\nNested over flat: {nested.seconds / flat.seconds:.2f} times the CPU,"
        f" {nested.peak / flat.peak:.2f} times the memory."
    )
    header("Over the limit", "Cost")
    for name, build in OVER.items():
        row(name, Cost(build()))
    waits = "All, s", "A small request sent last, s", "Slowest /healthz, s"
    header("A full window", *waits, "Peak MB", "Connections lost")
    with running_broker() as broker:
        largest = COSTLY["One memory, reply near its limit"](_JUST_UNDER)
        full_window(broker, "Largest replies", [largest])
        full_window(broker, "All those kinds", [build(_JUST_UNDER) for build in COSTLY.values()])
