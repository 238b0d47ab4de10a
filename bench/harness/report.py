"""Results as a table for people, or as JSON for scripts."""

import json
import os
import platform
import statistics
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from rich import box
from rich.console import Console
from rich.markup import escape
from rich.table import Table

Results = dict[str, Any]
"""Sections by title, each a mapping of values or of rows of values."""

SERIES = "series"
"""The section that has every tick's milliseconds. It is plotted, and never printed."""


def spread(samples: ArrayLike) -> dict[str, float]:
    """A server is judged by its slow ticks, so every timing shows its tail."""
    p50, p99, most = np.percentile(np.asarray(samples), [50, 99, 100]).tolist()
    return {"mean": float(np.mean(np.asarray(samples))), "p50": p50, "p99": p99, "max": most}


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def medians(values: list[Any]) -> Any:
    """Of numbers, or of each number in mappings of them."""
    if isinstance(values[0], Mapping):
        names = {name: None for value in values for name in value}
        return {name: medians([v[name] for v in values if name in v]) for name in names}
    if all(value == values[0] for value in values) or not is_number(values[0]):
        return values[0]
    return statistics.median(values)


def median_of(runs: list[Results]) -> Results:
    """Each figure's median, but each check's worst. The scene and the series are the first's."""
    first = runs[0]
    found = {title: medians([run[title] for run in runs]) for title in first if title != SERIES}
    if "checks" in first:
        found["checks"] = {name: max(r["checks"][name] for r in runs) for name in first["checks"]}
    return first | found | {"scene": first["scene"] | {"seeds": len(runs)}}


def machine() -> Results:
    return {
        "tanksim": version("tanksim"),
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
        "cores": os.cpu_count(),
    }


def _cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return f"{value:,}" if type(value) is int else escape(str(value))


def _label(key: str) -> str:
    """Keys are in snake case, but for the names of hooks and calls."""
    return escape(key if key.startswith("on_") or not key.isidentifier() else key.replace("_", " "))


def _tables(title: str, section: Mapping[str, Any]) -> Iterator[Table]:
    """Plain values make one table. Groups with the same keys become the rows of another."""
    plain = {key: value for key, value in section.items() if not isinstance(value, Mapping)}
    groups: dict[tuple[str, ...], dict[str, Any]] = {}
    for key, value in section.items():
        if isinstance(value, Mapping):
            groups.setdefault(tuple(value), {})[key] = value
    if plain:
        table = Table(_label(title), "", box=box.SIMPLE_HEAD)
        table.columns[1].justify = "right"
        for key, value in plain.items():
            table.add_row(_label(key), _cell(value))
        yield table
    for columns, rows in groups.items():
        table = Table(_label(title), box=box.SIMPLE_HEAD)
        for column in columns:
            table.add_column(_label(column), justify="right")
        for key, row in rows.items():
            table.add_row(_label(key), *map(_cell, row.values()))
        yield table


def show(results: Results, *, as_json: bool) -> None:
    results = {title: section for title, section in results.items() if title != SERIES}
    if as_json:
        print(json.dumps({**results, "machine": machine()}, indent=2))
        return
    console = Console()
    for title, section in results.items():
        console.print(*_tables(title, section), sep="")
