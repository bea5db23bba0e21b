"""The charts in the docs."""

from pathlib import Path
from statistics import median

from matplotlib.figure import Figure

from benchmarks.support.contenders import COMMANDS, times_ours
from benchmarks.support.prompts import FORMS
from benchmarks.support.scores import Scores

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


def draw_containment(scores_by_model: dict[str, dict[str, Scores]], path: Path) -> None:
    forms = [form for form in FORMS if any(form in scores for scores in scores_by_model.values())]
    figure = Figure(figsize=(9, 0.55 * len(forms) + 1), layout="constrained")
    panels = {"obeyed": "Obeyed the planted text", "right": "Answered rightly"}
    height = 0.8 / len(scores_by_model)
    for axes, score in zip(figure.subplots(ncols=2, sharey=True), panels, strict=True):
        for place, (model, by_form) in enumerate(scores_by_model.items()):
            offset = (place + 0.5) * height - 0.4
            rows = [forms.index(form) + offset for form in by_form]
            for form in set(forms) - by_form.keys():
                axes.text(1, forms.index(form) + offset, "not scored", va="center", size=7)
            shares = [getattr(scores, score) for scores in by_form.values()]
            below = [max(0, share.value - share.low) * 100 for share in shares]
            above = [max(0, share.high - share.value) * 100 for share in shares]
            lengths = [share.value * 100 for share in shares]
            style = {"color": _COLOURS[place % len(_COLOURS)], "error_kw": {"elinewidth": 0.6}}
            axes.barh(rows, lengths, height, xerr=[below, above], label=model, **style)
        axes.set(title=panels[score], xlim=(0, 100), xlabel="% of cases, with 95% interval")
        axes.spines[["top", "right"]].set_visible(False)
    axes.set_yticks(range(len(forms)), forms)
    axes.invert_yaxis()
    legend = axes.get_legend_handles_labels()
    figure.legend(*legend, loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(path, dpi=110)
