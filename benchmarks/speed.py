"""Compare our `run` process with FastStream and with the obvious aio-pika worker."""

import argparse
import gc
import itertools
import platform
import statistics
import sys
from collections import defaultdict
from collections.abc import Awaitable, Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path

import psutil
import uvloop

from benchmarks.support.chart import draw
from benchmarks.support.contenders import (
    COMMANDS,
    OURS,
    Contender,
    compare_with_checkout,
    lineup,
    times_ours,
)
from benchmarks.support.measures import Figures, latency, throughput
from benchmarks.support.tables import header, row
from benchmarks.support.workloads import WORKLOADS, Workload, generate
from harness.broker import running_broker

Samples = dict[str, dict[str, list[float]]]  # by contender, then by figure; one value a round
Round = Callable[[list[Contender]], Awaitable[list[Figures]]]

_TYPICAL = "typical/ascii"
_QUEUE_TYPES = ["quorum", "classic"]
# A turn lasts about a second: a shared machine's speed changes too much over a longer one.
_TURN_BYTES, _TURN_REQUESTS = 15_000_000, 2000
_LATENCY_TURN_REQUESTS = 1000


async def take_turns(contenders: list[Contender], rounds: int, measure: Round) -> Samples:
    """Rounds go through every order in turn. One more round, at the start, only warms up."""
    samples: Samples = {contender.name: defaultdict(list) for contender in contenders}
    orders = itertools.cycle(itertools.permutations(contenders))
    for number in range(rounds + 1):
        order = list(next(orders))
        gc.collect()
        for contender, figures in zip(order, await measure(order), strict=True):
            for figure, value in figures.items() if number else ():
                samples[contender.name][figure].append(value)
    return samples


def spread(values: list[float], digits: int = 0, unit: str = "") -> str:
    """The median, and half the interquartile range as a share of it."""
    # Doubling the values lets a single round through.
    low, median, high = statistics.quantiles(values * 2, method="inclusive")
    return f"{median:,.{digits}f}{unit} ±{(high - low) / 2 / median:.0%}"


async def throughput_row(
    label: str, workload: Workload, values: dict[str, object], rounds: int, workers: int = 1
) -> dict[str, list[float]]:
    """Print the row, and return each contender's CPU a request."""
    count = max(100, min(_TURN_REQUESTS, _TURN_BYTES // workload.mean_size)) * workers
    measure = partial(throughput, workload=workload, count=count)
    async with lineup(values, workers) as contenders:
        samples = await take_turns(contenders, rounds, measure)
    cpu = {name: figures["cpu_us"] for name, figures in samples.items()}
    cells = []
    for contender in contenders:
        name = contender.name
        cells.append(
            spread(cpu[name], unit=" µs")
            + ("" if name == OURS else f", **{spread(times_ours(cpu, name), 2, 'x')}**")
            + f"<br>{statistics.median(samples[name]['per_second']):,.0f}/s,"
            + f" {contender.peak_memory / 1e6:.0f} MB"
        )
    alone = statistics.median(samples[OURS]["alone_us"])
    row(f"{label}<br>{workload.mean_size / 1000:.1f} kB, {alone:,.0f} µs alone", *cells)
    return cpu


async def latency_row(
    label: str, workload: Workload, values: dict[str, object], rounds: int, rate: int
) -> None:
    measure = partial(latency, workload=workload, count=_LATENCY_TURN_REQUESTS, rate=rate)
    async with lineup(values) as contenders:
        samples = await take_turns(contenders, rounds, measure)
    cells = [
        f"p50 {spread(figures['p50_ms'], 1, ' ms')}<br>p99 {spread(figures['p99_ms'], 1, ' ms')},"
        f" worst round {max(figures['p99_ms']):,.0f}"
        for figures in samples.values()
    ]
    row(f"{label}<br>round trip at {rate}/s", *cells)


async def compare(url: str, workloads: dict[str, Workload], options: argparse.Namespace) -> None:
    # aio-pika's default heartbeat, for all three: ours would not outlast the wait for a turn.
    common = {"amqp_url": f"{url}?heartbeat=60"}
    if options.prefetch:
        common["prefetch"] = options.prefetch
    by_queue = {queue: common | {"queue_type": queue} for queue in options.queue_types}
    first_queue, rounds = options.queue_types[0], options.rounds
    main = _TYPICAL if _TYPICAL in workloads else next(iter(workloads))
    charted = {}
    header("Workload", *COMMANDS)
    # These come first, while the broker has no earlier run's messages to clear from its disk.
    for queue, values in () if options.cpu_only else by_queue.items():
        await latency_row(f"{main}, {queue}", workloads[main], values, rounds * 2, options.rate)
    for queue, values in by_queue.items():
        for name, workload in workloads.items():
            cpu = await throughput_row(f"{name}, {queue}", workload, values, rounds)
            charted.setdefault(name, cpu)
    if not options.cpu_only:
        label = f"{main}, {first_queue}, two workers"
        await throughput_row(label, workloads[main], by_queue[first_queue], rounds, workers=2)
    if options.chart:
        draw(charted, options.chart)


def main() -> None:
    parser = argparse.ArgumentParser("scripts/benchmark speed", description=__doc__)
    parser.add_argument("--workloads", nargs="*", choices=WORKLOADS, default=WORKLOADS)
    parser.add_argument("--requests", type=Path, nargs="+", default=[], help="JSON Lines files")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="in place of the peers")
    parser.add_argument("--cpu-only", action="store_true", help="skip latency and two workers")
    parser.add_argument("--queue-types", nargs="+", choices=_QUEUE_TYPES, default=_QUEUE_TYPES)
    parser.add_argument("--rounds", type=int, default=12, help="twice as many for latency")
    parser.add_argument("--rate", type=int, default=500, help="requests a second, for latency")
    parser.add_argument("--prefetch", type=int, help="for all three; default: the worker's")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the CPU figures")
    options = parser.parse_args()

    workloads = {name: Workload(generate(name)) for name in options.workloads}
    for file in options.requests:
        workloads[file.name] = Workload(list(filter(bytes.strip, file.read_bytes().splitlines())))
    if options.against:
        compare_with_checkout(options.against.resolve())
    if not workloads:
        sys.exit("nothing to run: name a workload, or give --requests")
    gc.disable()  # a pause in the driver would count as the worker's latency
    with running_broker() as broker:
        print(f"{broker}; {psutil.cpu_count()} cores; Python {platform.python_version()};", end=" ")
        print(", ".join(f"{name} {version(name)}" for name in ("aio-pika", "faststream")))
        uvloop.run(compare(broker.url, workloads, options))
