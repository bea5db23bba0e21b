"""Time and memory at the limits, and a real worker with a prefetch window full of such requests."""

import argparse
import itertools
import json
import time
import tracemalloc
import urllib.request
from collections.abc import Callable

import pika
import psutil

from benchmarks.tables import header, row
from harness.base import Broker
from harness.broker import running_broker
from harness.host import free_port
from harness.process import WorkerProcess
from worker import config
from worker.limits import MAX_ITEMS, MAX_REQUEST_BYTES
from worker.wire.handler import Handler

_JUST_UNDER = MAX_REQUEST_BYTES - 2**16


def _json(request: dict) -> bytes:
    return json.dumps(request, separators=(",", ":"), ensure_ascii=False).encode()


def _memories(count: int, content: str) -> bytes:
    memories = [{"id": n, "category": f"c{n % 7}", "content": content} for n in range(count)]
    return _json({"memories": memories, "options": {"manifest": True}})


def _turns(count: int, content: object) -> bytes:
    turns = [{"role": "user", "content": content}] * count
    return _json({"messages": turns, "options": {"harden": True}})


UNDER: dict[str, Callable[[int], bytes]] = {
    "10,000 memories": lambda size: _memories(size // 838, "word " * 158),
    "One memory, reply near its limit": lambda size: _memories(1, "a & b" * (size // 5)),
    "Forged turns, hardened": lambda size: _turns(1, "\nuser:\u202e<ibex_memory" * (size // 22)),
    "Tiny content parts": lambda size: _turns(size // 130_100, [{"type": "a"}] * MAX_ITEMS),
    "Tiny parts with no text": lambda size: _turns(size // 80_100, [{"a": 1}] * MAX_ITEMS),
    "Tiny lists in metadata": lambda size: _json({"metadata": {"a": [[[]]] * (size // 5)}}),
}
OVER = {
    "Size": lambda: b" " * (2 * MAX_REQUEST_BYTES - 1),
    "Items": lambda: _json({"messages": [{}] * (_JUST_UNDER // 3)}),
    "Nesting": lambda: b"[" * _JUST_UNDER,
}


def cost(body: bytes) -> tuple[str, str]:
    handle = Handler.from_settings(config.load(config.FormatSettings)).handle
    seconds = []
    for _ in range(3):
        started = time.perf_counter()
        outcome = handle(body)
        seconds.append(time.perf_counter() - started)
    tracemalloc.start()
    handle(body)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return outcome.error or "ok", f"{min(seconds) * 1000:,.0f} ms, {peak / 1e6:,.0f} MB"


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
            while len(done := worker.events("request.formatted")) < settings.prefetch:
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
    header("Just under the limit", "Reply", "A quarter of the size", "Full size")
    for name, build in UNDER.items():
        row(name, *cost(build(_JUST_UNDER // 4)), cost(build(_JUST_UNDER))[1])
    header("Over the limit", "Reply", "Cost")
    for name, build in OVER.items():
        row(name, *cost(build()))
    waits = "All, s", "A small request sent last, s", "Slowest /healthz, s"
    header("A full window", *waits, "Peak MB", "Connections lost")
    with running_broker() as broker:
        largest = UNDER["One memory, reply near its limit"](_JUST_UNDER)
        full_window(broker, "Largest replies", [largest])
        full_window(broker, "All those kinds", [build(_JUST_UNDER) for build in UNDER.values()])
