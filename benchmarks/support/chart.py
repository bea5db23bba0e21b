"""The speed benchmark's chart."""

from pathlib import Path
from statistics import median

from matplotlib.figure import Figure

from benchmarks.support.contenders import COMMANDS, times_ours

_COLOURS = ["#0b6e4f", "#8a9bb0", "#d9a441"]


def draw(cpu_by_workload: dict[str, dict[str, list[float]]], path: Path) -> None:
    """Bars are relative to ours, since workloads differ a hundredfold; labels are absolute."""
    figure = Figure(figsize=(8, 0.62 * len(cpu_by_workload) + 1), layout="constrained")
    axes = figure.subplots()
    samples = cpu_by_workload.values()
    for place, (name, colour) in enumerate(zip(COMMANDS, _COLOURS, strict=False)):
        rows = [number + (place - 1) * 0.28 for number in range(len(samples))]
        lengths = [median(times_ours(cpu, name)) for cpu in samples]
        bars = axes.barh(rows, lengths, height=0.26, color=colour, label=name)
        labels = [f"{median(cpu[name]):,.0f} µs" for cpu in samples]
        axes.bar_label(bars, labels, padding=3, fontsize=8)
    axes.set_yticks(range(len(samples)), list(cpu_by_workload))
    axes.invert_yaxis()
    axes.margins(x=0.1, y=0.02)
    axes.set_xlabel("Worker CPU a request, as a multiple of ours (less is better)")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(path, dpi=110)
