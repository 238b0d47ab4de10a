"""Results as a table for people, or as JSON for scripts."""

import json
import os
import platform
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


def spread(samples: ArrayLike) -> dict[str, float]:
    """A server is judged by its slow ticks, so every timing shows its tail."""
    p50, p99, most = np.percentile(np.asarray(samples), [50, 99, 100]).tolist()
    return {"mean": float(np.mean(np.asarray(samples))), "p50": p50, "p99": p99, "max": most}


def machine() -> Results:
    return {
        "tanksim": version("tanksim"),
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
        "cores": os.cpu_count(),
    }


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return f"{value:,}" if type(value) is int else escape(str(value))


def _label(key: str) -> str:
    return escape(key.replace("_", " "))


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
    """Print sections of results, each a mapping of values or of rows of values."""
    if as_json:
        print(json.dumps({**results, "machine": machine()}, indent=2))
        return
    console = Console()
    for title, section in results.items():
        console.print(*_tables(title, section), sep="")
