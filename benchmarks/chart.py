"""The chart in docs/performance.md."""

import statistics
from pathlib import Path

from matplotlib.figure import Figure

_COLOURS = {"ibex": "#0b6e4f", "aio-pika": "#8a9bb0", "FastStream": "#d9a441"}


def draw(cpu_by_workload: dict[str, dict[str, list[float]]], path: Path) -> None:
    """Bars are relative to ours, since workloads differ a hundredfold; labels are absolute."""
    figure = Figure(figsize=(8, 0.62 * len(cpu_by_workload) + 1), layout="constrained")
    axes = figure.subplots()
    medians = [
        {name: statistics.median(values) for name, values in cpu.items()}
        for cpu in cpu_by_workload.values()
    ]
    for place, (name, colour) in enumerate(_COLOURS.items()):
        rows = [number + (place - 1) * 0.28 for number in range(len(medians))]
        lengths = [cpu[name] / cpu["ibex"] for cpu in medians]
        bars = axes.barh(rows, lengths, height=0.26, color=colour, label=name)
        axes.bar_label(bars, [f"{cpu[name]:,.0f} µs" for cpu in medians], padding=3, fontsize=8)
    axes.set_yticks(range(len(medians)), list(cpu_by_workload))
    axes.invert_yaxis()
    axes.margins(x=0.1, y=0.02)
    axes.set_xlabel("Worker CPU a request, as a multiple of ours (less is better)")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(path, dpi=110)
