"""Pictures of results. The file's suffix chooses the format."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from tanksim._util.validation import error_context
from tanksim.bench.harness.report import SERIES, Results


def _save(figure: Figure, path: Path) -> None:
    with error_context(path):
        figure.savefig(path)


def _figure() -> Figure:
    return Figure(figsize=(11, 4), layout="constrained")


def ticks(results: Results, path: Path) -> None:
    """Each tick in turn, which shows what recurs, and sorted, which shows the tail."""
    figure = _figure()
    in_turn, in_order = figure.subplots(1, 2, sharey=True, width_ratios=[2, 1])
    for name, milliseconds in results[SERIES].items():
        in_turn.plot(milliseconds, linewidth=0.6, label=name)
        in_order.plot(np.linspace(0, 100, len(milliseconds)), np.sort(milliseconds))
    in_turn.set(xlabel="tick", ylabel="milliseconds", ylim=(0, None))
    in_order.set(xlabel="percentile")
    in_turn.legend()
    _save(figure, path)


def scaling(rows: Results, path: Path, size: str, costs: dict[str, str]) -> None:
    """A chart for each of `costs`, which maps a column of the rows to its label."""
    figure = _figure()
    ordered = sorted(rows.values(), key=lambda row: row[size])
    for chart, (column, label) in zip(figure.subplots(1, len(costs)), costs.items(), strict=True):
        chart.plot([row[size] for row in ordered], [row[column] for row in ordered], marker="o")
        chart.set(xlabel=size, ylabel=label, xscale="log", ylim=(0, None))
        chart.grid(alpha=0.3)
    _save(figure, path)
