"""Compare our `run` process with FastStream and with the obvious aio-pika worker."""

import argparse
import asyncio
import gc
import platform
import statistics
import sys
import timeit
from collections import defaultdict
from collections.abc import Awaitable, Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path

import psutil

from benchmarks import rig
from benchmarks.chart import draw
from benchmarks.tables import header, row
from benchmarks.workloads import WORKLOADS, generate
from harness.broker import running_broker
from worker import config

Samples = dict[str, dict[str, list[float]]]  # by contender, then by figure

_LATENCY_RATE, _LATENCY_SECONDS = 500, 10


def interleave(rounds: int, measure: Callable[[str], Awaitable[dict[str, float]]]) -> Samples:
    """Take turns, in a different order each round, so that drift favours nobody."""
    names = list(rig.COMMANDS)
    samples: Samples = {name: defaultdict(list) for name in names}
    for turn in range(rounds):
        for name in names[turn % len(names) :] + names[: turn % len(names)]:
            gc.collect()
            for figure, value in asyncio.run(measure(name)).items():
                samples[name][figure].append(value)
    return samples


def spread(values: list[float], digits: int = 0) -> str:
    """The median, and half the range as a share of it."""
    median = statistics.median(values)
    return f"{median:,.{digits}f} ±{(max(values) - min(values)) / 2 / median:.0%}"


def handler_microseconds(workload: rig.Workload) -> float:
    handle = config.load(config.Settings).handler().handle
    runs = timeit.repeat(lambda: [handle(body) for body in workload.bodies], number=5, repeat=9)
    return statistics.median(runs) / 5 / len(workload.bodies) * 1e6


def throughput_row(label: str, workload: rig.Workload, samples: Samples) -> None:
    cpu = {name: statistics.median(figures["cpu_us"]) for name, figures in samples.items()}
    row(
        label,
        f"{workload.mean_size / 1000:.1f}",
        f"{handler_microseconds(workload):,.0f}",
        " / ".join(spread(figures["cpu_us"]) for figures in samples.values()),
        " / ".join(f"{cpu[peer] / cpu['ibex']:.2f}" for peer in ("aio-pika", "FastStream")),
        " / ".join(spread(figures["per_second"]) for figures in samples.values()),
        " / ".join(f"{max(figures['memory_mb']):.0f}" for figures in samples.values()),
    )


def compare(url: str, workloads: dict[str, rig.Workload], options: argparse.Namespace) -> None:
    values = {"amqp_url": url} | ({"prefetch": options.prefetch} if options.prefetch else {})
    main = "typical/ascii" if "typical/ascii" in workloads else next(iter(workloads))
    runs = [(label, queue, 1) for queue in options.queue_types for label in workloads]
    charted = {}
    print(f"As {' / '.join(rig.COMMANDS)}. Medians of {options.rounds} rounds; x3 for {main}.")
    header(
        "Workload", "kB", "Handler µs", "CPU µs", "Peers' CPU over ours", "Requests/s", "Peak MB"
    )
    for label, queue, workers in [*runs, (main, options.queue_types[0], 2)]:
        workload = workloads[label]
        measure = partial(
            rig.throughput,
            values=values | {"queue_type": queue},
            workload=workload,
            count=max(500, min(8000, 60_000_000 // workload.mean_size)) * workers,
            workers=workers,
        )
        headline = (label, queue, workers) == (main, options.queue_types[0], 1)
        samples = interleave(options.rounds * (3 if headline else 1), measure)
        throughput_row(f"{label}, {queue}{', two workers' * (workers - 1)}", workload, samples)
        if (queue, workers) == (options.queue_types[0], 1):
            charted[label] = {name: figures["cpu_us"] for name, figures in samples.items()}

    header(f"Round trip at {_LATENCY_RATE}/s", "p50 ms", "p99 ms")
    for queue in options.queue_types:
        measure = partial(
            rig.latency,
            values=values | {"queue_type": queue},
            workload=workloads[main],
            rate=_LATENCY_RATE,
            seconds=_LATENCY_SECONDS,
        )
        samples = interleave(options.rounds, measure).values()
        cells = [
            " / ".join(spread(s[figure], 2) for s in samples) for figure in ("p50_ms", "p99_ms")
        ]
        row(f"{main}, {queue}", *cells)
    if options.chart:
        draw(charted, options.chart)


def main() -> None:
    parser = argparse.ArgumentParser("scripts/benchmark speed", description=__doc__)
    parser.add_argument("--workloads", nargs="*", choices=WORKLOADS, default=WORKLOADS)
    parser.add_argument("--requests", type=Path, metavar="FILE", help="JSON Lines, run as well")
    types = ["quorum", "classic"]
    parser.add_argument("--queue-types", nargs="+", choices=types, default=types)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--prefetch", type=int, help="for all three; default: the worker's")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw the CPU figures")
    options = parser.parse_args()

    workloads = {name: rig.Workload(generate(name)) for name in options.workloads}
    if options.requests:
        lines = options.requests.read_bytes().splitlines()
        workloads[options.requests.name] = rig.Workload([line for line in lines if line.strip()])
    if not workloads:
        sys.exit("nothing to run: name a workload, or give --requests")
    gc.disable()  # a pause in the driver would count as the worker's latency
    with running_broker() as broker:
        print(f"{broker}; {psutil.cpu_count()} cores; Python {platform.python_version()};", end=" ")
        print(", ".join(f"{name} {version(name)}" for name in ("aio-pika", "faststream")))
        compare(broker.url, workloads, options)
